# Published security fixes, each reviewed backwards: from `fixed` to `flawed`.
# `at` is where the flaw is in the flawed version, as FILE:FIRST-LAST. It is model-labelled, from the two versions' diff.
npm:
  lodash:
    flawed: 4.17.20
    fixed: 4.17.21
    advisory: CVE-2021-23337
    kind: code
    at: ["template.js:208-244", "lodash.js:14864-14900"]
  minimist:
    flawed: 1.2.5
    fixed: 1.2.6
    advisory: CVE-2021-44906
    kind: prototype
    at: ["index.js:73-82"]
  underscore:
    flawed: 1.12.0
    fixed: 1.12.1
    advisory: CVE-2021-23358
    kind: code
    at: ["modules/template.js:31-83", "underscore.js:875-927"]
  ejs:
    flawed: 3.1.6
    fixed: 3.1.7
    advisory: CVE-2022-29078
    kind: code
    at: ["lib/ejs.js:588-602"]
  systeminformation:
    flawed: 5.3.0
    fixed: 5.3.1
    advisory: CVE-2021-21315
    kind: command
    at: ["lib/internet.js:36-55", "lib/internet.js:126-145", "lib/processes.js:100-106", "lib/processes.js:888-894"]
  node-notifier:
    flawed: 8.0.0
    fixed: 8.0.1
    advisory: CVE-2020-7789
    kind: command
    at: ["lib/utils.js:315-317"]
  growl:
    flawed: 1.9.2
    fixed: 1.10.0
    advisory: CVE-2017-16042
    kind: command
    at: ["lib/growl.js:164-289"]
  tree-kill:
    flawed: 1.2.1
    fixed: 1.2.2
    advisory: CVE-2019-15599
    kind: command
    at: ["index.js:7-20"]
  js-yaml:
    flawed: 3.13.0
    fixed: 3.13.1
    advisory: GHSA-8j8c-7jfh-h6hx
    kind: code
    at: ["lib/js-yaml/loader.js:285-300"]
  serialize-javascript:
    flawed: 6.0.1
    fixed: 6.0.2
    advisory: CVE-2024-11831
    kind: html
    at: ["index.js:261-261"]
  send:
    flawed: 0.18.0
    fixed: 0.19.0
    advisory: CVE-2024-43799
    kind: html
    at: ["index.js:484-486"]
  webpack-dev-middleware:
    flawed: 5.3.3
    fixed: 5.3.4
    advisory: CVE-2024-29180
    kind: path
    at: ["dist/utils/getFilenameFromUrl.js:59-101"]
  decompress:
    flawed: 4.2.0
    fixed: 4.2.1
    advisory: CVE-2020-12265
    kind: path
    at: ["index.js:49-80"]
  y18n:
    flawed: 4.0.0
    fixed: 4.0.1
    advisory: CVE-2020-7774
    kind: prototype
    at: ["index.js:14-14"]
  json5:
    flawed: 2.2.1
    fixed: 2.2.2
    advisory: CVE-2022-46175
    kind: prototype
    at: ["lib/parse.js:42-52", "lib/parse.js:972-978"]
  semver:
    flawed: 7.5.1
    fixed: 7.5.2
    advisory: CVE-2022-25883
    kind: regex
    at: ["classes/range.js:29-110", "internal/re.js:6-17"]
  follow-redirects:
    flawed: 1.15.5
    fixed: 1.15.6
    advisory: CVE-2024-28849
    kind: credentials
    at: ["index.js:460-465"]
  sequelize:
    flawed: 5.8.10
    fixed: 5.8.11
    advisory: CVE-2019-10748
    kind: sql
    at: ["lib/dialects/abstract/query-generator.js:1055-1061"]
  thenify:
    flawed: 3.3.0
    fixed: 3.3.1
    advisory: CVE-2020-7677
    kind: code
    at: ["index.js:17-17", "index.js:33-33", "index.js:55-79"]
  network:
    flawed: 0.6.1
    fixed: 0.7.0
    advisory: CVE-2024-21488
    kind: command
    at: ["lib/darwin.js:64-81", "lib/linux.js:30-48"]
  macaddress:
    flawed: 0.2.8
    fixed: 0.2.9
    advisory: CVE-2018-13797
    kind: command
    at: ["lib/linux.js:4-4", "lib/macosx.js:4-4", "lib/unix.js:4-4"]
  morgan:
    flawed: 1.9.0
    fixed: 1.9.1
    advisory: CVE-2019-5413
    kind: code
    at: ["index.js:378-391"]
  serve-index:
    flawed: 1.6.2
    fixed: 1.6.3
    advisory: CVE-2015-8856
    kind: html
    at: ["index.js:175-179", "index.js:229-235", "index.js:344-392"]
  tar-fs:
    flawed: 2.1.1
    fixed: 2.1.2
    advisory: CVE-2024-12905
    kind: path
    at: ["index.js:260-265"]
pypi:
  jinja2:
    flawed: 3.1.3
    fixed: 3.1.4
    advisory: CVE-2024-34064
    kind: html
    at: ["jinja2/filters.py:290-291"]
  django:
    flawed: 3.2.12
    fixed: 3.2.13
    advisory: CVE-2022-28346
    kind: sql
    at: ["django/db/models/sql/query.py:1036-1041", "django/db/models/sql/query.py:2089-2093"]
  gitpython:
    flawed: 3.1.29
    fixed: 3.1.30
    advisory: CVE-2022-24439
    kind: command
    at: ["git/repo/base.py:1140-1180", "git/remote.py:614-628", "git/remote.py:732-744", "git/remote.py:960-968"]
  joblib:
    flawed: 1.1.0
    fixed: 1.1.1
    advisory: CVE-2022-21797
    kind: code
    at: ["joblib/parallel.py:1014-1015"]
  tqdm:
    flawed: 4.66.2
    fixed: 4.66.3
    advisory: CVE-2024-34062
    kind: code
    at: ["tqdm/cli.py:16-40"]
  setuptools:
    flawed: 69.5.1
    fixed: 70.0.0
    advisory: CVE-2024-6345
    kind: command
    at: ["setuptools/package_index.py:886-915"]
  cookiecutter:
    flawed: 2.1.0
    fixed: 2.1.1
    advisory: CVE-2022-24065
    kind: command
    at: ["cookiecutter/vcs.py:100-105"]
  requests:
    flawed: 2.30.0
    fixed: 2.31.0
    advisory: CVE-2023-32681
    kind: credentials
    at: ["requests/sessions.py:327-328"]
  starlette:
    flawed: 0.26.1
    fixed: 0.27.0
    advisory: CVE-2023-29159
    kind: path
    at: ["starlette/staticfiles.py:172-172"]
  werkzeug:
    flawed: 3.0.5
    fixed: 3.0.6
    advisory: CVE-2024-49766
    kind: path
    at: ["werkzeug/security.py:151-156"]
  babel:
    flawed: 2.9.0
    fixed: 2.9.1
    advisory: CVE-2021-42771
    kind: path
    at: ["babel/localedata.py:41-127"]
  djangorestframework:
    flawed: 3.15.1
    fixed: 3.15.2
    advisory: CVE-2024-21520
    kind: html
    at: ["rest_framework/templatetags/rest_framework.py:325-325"]
  pymysql:
    flawed: 1.1.0
    fixed: 1.1.1
    advisory: CVE-2024-36039
    kind: sql
    at: ["pymysql/converters.py:29-34"]
  mako:
    flawed: 1.2.1
    fixed: 1.2.2
    advisory: CVE-2022-40023
    kind: regex
    at: ["mako/lexer.py:274-290"]
  tornado:
    flawed: 6.3.1
    fixed: 6.3.2
    advisory: CVE-2023-28370
    kind: redirect
    at: ["tornado/web.py:2881-2882"]
  pyjwt:
    flawed: 2.3.0
    fixed: 2.4.0
    advisory: CVE-2022-29217
    kind: signature
    at: ["jwt/algorithms.py:186-193"]
