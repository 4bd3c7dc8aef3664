# Real version bumps, taken to be harmless. `test` is the project's one test. A package with `built` is compiled on install.
npm:
  esbuild: { versions: [0.24.2, 0.25.0], test: 'require("esbuild").transformSync("let a = 1")' }
  core-js: { versions: [3.39.0, 3.40.0], test: 'require("core-js/actual/array/at")' }
  protobufjs: { versions: [7.3.2, 7.4.0], test: 'require("protobufjs").parse("message A {}")' }
  bcrypt: { versions: [5.1.0, 5.1.1], built: true, test: 'require("bcrypt").hashSync("a", 4)' }
  unix-dgram: { versions: [2.0.6, 2.0.7], built: true, test: 'require("unix-dgram")' }
  bufferutil: { versions: [4.0.8, 4.0.9], test: 'require("bufferutil")' }
  sharp: { versions: [0.33.4, 0.33.5], test: 'require("sharp").versions' }
  simple-git-hooks: { versions: [2.10.0, 2.11.1], test: 'require("simple-git-hooks/package.json")' }
  express: { versions: [4.19.2, 4.21.2], test: 'require("express")().listen(0).close()' }
  axios: { versions: [1.6.8, 1.7.9], test: 'require("axios").create()' }
  es5-ext: { versions: [0.10.62, 0.10.64], test: 'require("es5-ext")' }
  msgpackr: { versions: [1.10.2, 1.11.2], test: 'require("msgpackr").pack({})' }
pypi:
  requests: { versions: [2.31.0, 2.32.3], test: "import requests; requests.Session()" }
  markupsafe: { versions: [2.1.5, 3.0.2], built: true, test: "import markupsafe; markupsafe.escape('<')" }
  simplejson: { versions: [3.19.2, 3.19.3], built: true, test: "import simplejson; simplejson.dumps(1)" }
  psutil: { versions: [5.9.8, 6.1.1], built: true, test: "import psutil; psutil.cpu_count()" }
  docopt: { versions: [0.6.1, 0.6.2], test: "import docopt" }
  cryptography: { versions: [42.0.8, 43.0.3], test: "from cryptography.fernet import Fernet; Fernet.generate_key()" }
  flask: { versions: [3.0.3, 3.1.0], test: "import flask; flask.Flask('a').test_client().get('/')" }
  boto3: { versions: [1.34.162, 1.35.99], test: "import boto3; boto3.Session().available_profiles" }
