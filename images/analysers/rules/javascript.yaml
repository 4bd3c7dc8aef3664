# JavaScript and TypeScript: Express, Koa, Fastify, Hono, NestJS, Next.js, AWS Lambda and the browser.
# The first rule defines what the others share: where outside input comes from, and what makes it harmless.
rules:
  - id: js-sql
    message: Outside input becomes part of an SQL statement. Pass it as a bound parameter.
    severity: ERROR
    languages: &languages [javascript, typescript]
    mode: taint
    options: &options
      taint_assume_safe_indexes: true
      taint_assume_safe_booleans: true
      taint_assume_safe_numbers: true
    # Rules of this mode run only on files that fit this, so every source in this file must.
    metadata:
      input: '\b(_?req|request|ctx)\b|\bevent\s*\??\.\s*(query|path|body|headers)|@(Query|Param|Body|Headers|Args)|\b(location|referrer|router)\b|[hes]Params\b|\{\s*(query|body|params)\b'
    pattern-sources: &input
      - patterns:
          - pattern: $REQUEST.$PART
          - metavariable-regex:
              metavariable: $REQUEST
              regex: '^(_?req|request|ctx|(ctx|context|c|this)\.req(uest)?)$'
          - metavariable-regex:
              metavariable: $PART
              regex: ^(query|queries|body|params?|payload|headers?|cookies|files?|url|originalUrl|path|nextUrl|json|text|formData|parseBody|get)$
      - patterns:
          - pattern: event.$PART
          - metavariable-regex: { metavariable: $PART, regex: ^(queryStringParameters|pathParameters|body|headers)$ }
      - patterns:
          - pattern-inside: function $F(..., @$FROM(...) $VALUE, ...) { ... }
          - metavariable-regex: { metavariable: $FROM, regex: ^(Query|Param|Body|Headers|Args)$ }
          - pattern: $VALUE
      - patterns:
          - pattern: $PAGE.$PART
          - metavariable-regex: { metavariable: $PAGE, regex: '^((window|document)\.)?location$' }
          - metavariable-regex: { metavariable: $PART, regex: ^(search|hash)$ }
      - patterns:
          - pattern-inside: |
              function ({ $PART }, $RESPONSE) { ... }
          - metavariable-regex: { metavariable: $PART, regex: ^(query|body|params)$ }
          - pattern: $PART
      - pattern-either:
          - pattern: searchParams
          - pattern: $URL.searchParams.get(...)
          - pattern: useSearchParams()
          - pattern: useParams()
          - pattern: router.query
          - pattern: document.referrer
    pattern-sanitizers:
      - &converted
        patterns:
          - pattern: $F(...)
          - metavariable-regex:
              metavariable: $F
              regex: (?is)^(Number|BigInt|Boolean|Math\.\w+|(.*\.)?(parse(Int|Float)|digest|find(One|By|Unique|First)\w*|\w*(escape|saniti[sz]|safe|valid|slug|quote)(?<!unsafe|unescape)\w*))$
      - &chosen
        pattern-either:
          - patterns:
              - pattern: "$CONDITION ? $VALUE : $DEFAULT"
              - metavariable-regex:
                  {
                    metavariable: $CONDITION,
                    regex: '(?s).*\.(has|includes|test|hasOwn)\(|is(Valid|Safe|Allowed|Local)',
                  }
          - patterns:
              - pattern: $TABLE.get(...)
              - metavariable-regex: { metavariable: $TABLE, regex: "^[A-Z_]{3,}$" }
          - pattern: $LIST.length
          - pattern: $LIST.map(() => $MARK)
          - pattern: $LIST.map((_, $INDEX) => $MARK)
      - &checked
        by-side-effect: true
        patterns:
          - pattern: $CHECK($VALUE, ...)
          - metavariable-regex:
              metavariable: $CHECK
              regex: (?s)^(.*\.(has|includes|test|isInteger)|(.*\.)?(is(Valid|Safe|Allowed|Inside|Within|Public|Private|UUID|IP)|validate|assert|ensure|check)\w*)$
          - focus-metavariable: $VALUE
      # A check on the right of "or" is on only one path, so the one above misses it.
      - &guarded
        patterns:
          - pattern-either:
              - pattern-inside: |
                  if ($FIRST || !$CHECK($VALUE, ...)) { ... }
                  ...
              - pattern-inside: |
                  if ($FIRST || !$VALUE.$CHECK(...)) { ... }
                  ...
          - metavariable-regex:
              { metavariable: $CHECK, regex: '(.*\.)?(has|includes|test|match|startsWith|is[A-Z]\w*)$' }
          - pattern: $VALUE
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: $DB.$RUN($SQL, ...)
              - pattern: "$DB.$RUN({ ..., text: $SQL, ... }, ...)"
              - pattern: "$DB.$RUN({ ..., sql: $SQL, ... }, ...)"
          - pattern-not: $DB.$RUN({ ... }, ...)
          - metavariable-regex:
              metavariable: $RUN
              regex: '^(query|execute|prepare|raw|\w+Raw|literal|unsafe|.*RawUnsafe)$'
          - metavariable-regex: { metavariable: $RUN, regex: '^(?!\$(query|execute)Raw$)' }
          - metavariable-regex:
              metavariable: $DB
              regex: '(?is)^(?!(c\.)?req$|.*(service|usecase|command|handler|bus)$)'
          - focus-metavariable: $SQL
      - patterns:
          - pattern: $DB.$RUN($SQL, ...)
          - metavariable-regex: { metavariable: $DB, regex: '(?i)^(this\.)?(db|database|sqlite|conn|connection)$' }
          - metavariable-regex: { metavariable: $RUN, regex: ^(all|get|run|each|exec|any|one|many|none|oneOrNone)$ }
          - focus-metavariable: $SQL
      - patterns:
          - pattern: $BUILDER.$CLAUSE($SQL, ...)
          - metavariable-regex: { metavariable: $CLAUSE, regex: ^(where|andWhere|orWhere|having)$ }
          - metavariable-regex: { metavariable: $SQL, regex: '^(`|["''].*\+)' }
          - focus-metavariable: $SQL
      - pattern: "({ $where: $CODE })"

  - id: js-shell
    message: Outside input becomes part of a shell command. Pass it in a list of arguments, with no shell.
    severity: ERROR
    languages: *languages
    mode: taint
    options: *options
    pattern-sources: *input
    pattern-sanitizers: [*converted, *chosen, *checked, *guarded]
    pattern-sinks:
      - patterns:
          - pattern: $RUN($COMMAND, ...)
          - metavariable-regex:
              metavariable: $RUN
              regex: '^((cp|child_?[pP]rocess|shell(js)?|require\(.*child_process.\))\.)?(exec(Sync|Async|Promise|File|FileSync)?|execaCommand|spawn(Sync)?)$|promisify\(.*exec\)$'
          - focus-metavariable: $COMMAND
      - patterns:
          - pattern-either:
              - pattern: "$RUN($PROGRAM, $ARGUMENTS, { ..., shell: true, ... }, ...)"
              - pattern: $RUN($SHELL, ["-c", $ARGUMENTS, ...], ...)
          - focus-metavariable: $ARGUMENTS

  - id: js-path
    message: Outside input chooses a file's path, and "../" leads anywhere. Resolve the path, and check that it stays in its folder.
    severity: ERROR
    languages: *languages
    mode: taint
    options: *options
    pattern-sources: *input
    pattern-sanitizers: &path-made-safe
      - *converted
      - *chosen
      - *checked
      - *guarded
      - pattern-either:
          - pattern: $PATH.basename(...)
          - pattern: basename(...)
          - pattern: $PATH.extname(...)
          - pattern: req.file.path
      - by-side-effect: true
        patterns:
          - pattern-either:
              - pattern: $VALUE.startsWith(...)
              - pattern: $VALUE.includes("..")
              - pattern: $PATH.relative($ROOT, $VALUE)
              - pattern: $PATH.dirname($VALUE) !== $ROOT
          - focus-metavariable: $VALUE
    pattern-sinks:
      - patterns: &file-use
          - pattern: $USE($FILE, ...)
          - pattern-not: "$USE($FILE, { ..., root: $ROOT, ... }, ...)"
          - metavariable-regex:
              metavariable: $USE
              regex: ^((fs\w*(\.promises)?\.)?((read|write|append|copy)File|create(Read|Write)Stream|readdir|unlink|rm|rmdir)(Sync)?|res(ponse)?\.(sendFile|download)|Bun\.file)$
          - focus-metavariable: $FILE

  - id: js-url
    message: Outside input chooses where the server sends a request. Check the host against a list.
    severity: ERROR
    languages: *languages
    mode: taint
    options: *options
    pattern-sources: *input
    pattern-sanitizers:
      - *converted
      - *chosen
      - *checked
      - *guarded
      - &encoded { pattern: encodeURIComponent(...) }
      # What follows a fixed host, or a fixed path, cannot change the host.
      - &fixed-host
        pattern-either:
          - pattern-regex: '`(https?://[\w.:-]+[/?]|/\w|\$\{[\w.]*([A-Z_]{3}|[bB]ase\w*)\}/)[^`\n]*`'
          - patterns:
              - pattern: $START + $REST
              - metavariable-regex:
                  metavariable: $START
                  regex: '["''](https?://[\w.:-]+[/?]|/\w)|[A-Z_]{3,} \+ ["'']/'
    pattern-sinks:
      - patterns:
          - pattern-either: [{ pattern: "$SEND($URL, ...)" }, { pattern: "$SEND({ ..., url: $URL, ... }, ...)" }]
          - pattern-not: $SEND({ ... }, ...)
          - metavariable-regex:
              metavariable: $SEND
              regex: ^(fetch|page\.goto|(axios|got|needle|superagent|https?|undici|ky|this\.http\w*)(\.(get|post|put|patch|delete|head|request|stream))?)$
          - &host-not-checked
            pattern-not-inside: |
              if (<... $PARSED.hostname ...>) { ... }
              ...
          - pattern-not-inside: |
              if (<... $HOSTS.$HAS(hostname) ...>) { ... }
              ...
          - &origin-not-checked
            pattern-not-inside: |
              if (<... $PARSED.origin ...>) { ... }
              ...
          - focus-metavariable: $URL

  - id: js-redirect
    message: Outside input chooses where the user is sent. Allow only paths of this site, or hosts on a list.
    severity: ERROR
    languages: *languages
    mode: taint
    options: *options
    pattern-sources: *input
    pattern-sanitizers:
      - *converted
      - *chosen
      - *checked
      - *guarded
      - *encoded
      - *fixed-host
      - pattern-either: [{ pattern: $REQUEST.originalUrl }, { pattern: $REQUEST.url }, { pattern: $REQUEST.path }]
      - by-side-effect: true
        patterns: [{ pattern: $VALUE.startsWith(...) }, { focus-metavariable: $VALUE }]
    pattern-sinks:
      - patterns:
          - pattern: $RESPONSE.redirect(..., $URL)
          - *host-not-checked
          - *origin-not-checked
          - focus-metavariable: $URL

  - id: js-html
    message: Outside input is written into HTML unescaped. Escape it, or set it as text.
    severity: ERROR
    languages: *languages
    mode: taint
    options: *options
    pattern-sources: *input
    pattern-sanitizers:
      - *converted
      - *chosen
      - *checked
      - *guarded
      - *encoded
      - patterns:
          - pattern: $F(...)
          - metavariable-regex:
              metavariable: $F
              regex: '^(esc|xss|he\.encode|encode\w*|html|\w+\.(query|execute))$'
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: $NODE.innerHTML = $HTML
              - pattern: $NODE.innerHTML += $HTML
              - pattern: $NODE.outerHTML = $HTML
              - pattern: $NODE.insertAdjacentHTML($WHERE, $HTML)
              - pattern: document.write($HTML)
              - pattern: $NODE.html($HTML)
              - pattern: $SANITISER.bypassSecurityTrustHtml($HTML)
              - pattern: "<$TAG dangerouslySetInnerHTML={{ __html: $HTML }} />"
          - focus-metavariable: $HTML
      - patterns:
          - pattern: "`...${$VALUE}...`"
          - pattern-regex: '`[^`]*</?(html|body|h\d|p|div|span|a|b|li|td|title|script|input|img|strong|em|pre)\b[^`]*`'
          - pattern-not-inside: html`...`
          - focus-metavariable: $VALUE
      - patterns:
          - pattern: $START + $VALUE
          - metavariable-regex:
              metavariable: $START
              regex: '(?s).*</?(html|body|h\d|p|div|span|a|b|li|td|title|script|input|img|strong|em|pre)\b'
          - focus-metavariable: $VALUE

  - id: js-eval
    message: Outside input is run as code, as a template, or through a deserialiser that can run code. Parse it as data.
    severity: ERROR
    languages: *languages
    mode: taint
    options: *options
    pattern-sources: *input
    pattern-sanitizers: [*converted, *chosen, *checked, *guarded]
    pattern-sinks:
      - pattern-either: [{ pattern: new Function(...) }, { pattern: new vm.Script(...) }]
      - patterns:
          - pattern: $RUN($CODE, ...)
          - metavariable-regex:
              metavariable: $RUN
              regex: ^(eval|Function|require|vm\.run\w+|(\w+\.)?unserialize|(ejs|pug|[hH]andlebars|nunjucks|_)\.(render|compile|renderString|template))$
          - focus-metavariable: $CODE

  # In a library, the outside input is a function's argument.
  - id: js-built-shell-command
    message: A shell command is built from a function's argument. Pass it in a list of arguments, with no shell.
    severity: ERROR
    languages: *languages
    paths: &not-tests { exclude: [test, tests, __tests__, spec, "*.test.*", "*.spec.*"] }
    mode: taint
    options: *options
    metadata:
      input: 'child_process|shelljs|execa|\bexec(Sync|Async)\b|(?<![\w.])exec\('
    pattern-sources:
      - &argument
        label: ARGUMENT
        patterns:
          - pattern-either:
              - pattern: "function $F(..., $VALUE, ...) { ... }"
              - pattern: "function $F(..., { $VALUE }, ...) { ... }"
              - pattern: "$OWNER.$F = function (..., $VALUE, ...) { ... }"
              - pattern: "({ ..., $F: function (..., $VALUE, ...) { ... }, ... })"
              - pattern: "export default function (..., $VALUE, ...) { ... }"
          # The rules above follow a request.
          - metavariable-regex: { metavariable: $VALUE, regex: ^(?!(_?req|request|ctx)$) }
          - pattern-not: "function $F(..., @$FROM(...) $VALUE, ...) { ... }"
          - focus-metavariable: $VALUE
      - &built
        label: BUILT
        requires: ARGUMENT
        pattern-either:
          - pattern: "`...${$VALUE}...`"
          - pattern: $START + $VALUE
          - pattern: $PARTS.join(...)
          - pattern: $TEXT.replace(...)
          - pattern: util.format(...)
    pattern-propagators: &gathered
      - { pattern: "$LIST.push(..., $VALUE, ...)", from: $VALUE, to: $LIST }
    pattern-sanitizers: [*converted, *chosen, *checked, *guarded]
    pattern-sinks:
      - requires: BUILT
        patterns:
          - pattern-either:
              - patterns:
                  - pattern: $RUN($COMMAND, ...)
                  - metavariable-regex:
                      metavariable: $RUN
                      regex: '^((cp|proc|\w*[cC]hild\w*|shell(js)?|require\(.*child_process.\))\.)?(exec(Sync|Async|Promise|P)?|execaCommand(Sync)?)$|^\(0, \w*child_process\w*\.exec(Sync)?\)$|promisify\(.*exec\)$'
              - pattern: $RUN($SHELL, ["-c", $COMMAND, ...], ...)
              - pattern: "$RUN($COMMAND, ..., { ..., shell: true, ... }, ...)"
              - pattern: "$RUN($PROGRAM, $COMMAND, { ..., shell: true, ... }, ...)"
          - focus-metavariable: $COMMAND

  - id: js-argument-as-code
    message: A function's argument is run as code. Parse it as data, or look it up in a table.
    severity: ERROR
    languages: *languages
    paths: *not-tests
    mode: taint
    options: *options
    metadata:
      input: '(?<![\w.])(eval|Function)\(|\brunIn\w*Context\b|\bvm\.'
    pattern-sources: [*argument]
    pattern-propagators: *gathered
    pattern-sanitizers: [*converted, *chosen, *checked, *guarded, { pattern: JSON.stringify(...) }]
    pattern-sinks:
      - requires: ARGUMENT
        patterns:
          - pattern-either:
              - pattern: eval($CODE)
              - pattern: new Function(..., $CODE, ...)
              - pattern: Function(..., $CODE, ...)
              - pattern: new vm.Script($CODE, ...)
              - patterns:
                  - pattern: $RUN($CODE, ...)
                  - metavariable-regex: { metavariable: $RUN, regex: '^(vm\.)?(runIn\w*Context|compileFunction)$' }
          - focus-metavariable: $CODE

  - id: js-built-sql
    message: An SQL statement is built from a function's argument. Pass it as a bound parameter.
    severity: ERROR
    languages: *languages
    paths: *not-tests
    mode: taint
    options: *options
    metadata:
      input: '\b(WHERE|VALUES|ORDER BY|LIKE)\b'
    pattern-sources:
      - *argument
      # A table's name cannot be bound, and is seldom a user's to choose. A value is.
      - label: BUILT
        requires: ARGUMENT
        patterns:
          - pattern-either: [{ pattern: "`...${$VALUE}...`" }, { pattern: $START + $VALUE }]
          - pattern-regex: '(?s)["''`][^`;]*\b(WHERE|AND|OR|SET|VALUES|ORDER)\b[^`;]*([=<>]|LIKE|IN \(|VALUES ?\(|BY)\s*''?%?(\$\{(?!\w*(?i:placeholder|mark|column))|["'']\s*\+)[^`;]*`?'
    pattern-sanitizers: [*converted, *chosen, *checked, *guarded]
    pattern-sinks:
      - requires: BUILT
        patterns:
          - pattern: $DB.$RUN($SQL, ...)
          - pattern-not: $DB.$RUN`...`
          - metavariable-regex:
              { metavariable: $RUN, regex: "^(query|execute|exec|prepare|raw|all|get|run|unsafe|.*RawUnsafe)$" }
          - focus-metavariable: $SQL

  - id: js-argument-as-path
    message: A function's argument chooses a file in a fixed folder, and "../" leads anywhere. Resolve the path, and check that it stays in the folder.
    severity: ERROR
    languages: *languages
    paths: *not-tests
    mode: taint
    options: *options
    metadata:
      input: '\b(join|resolve)\(\s*([\w.]*(_DIR|_PATH|_FOLDER|ROOT|[rR]oot|[bB]ase|[uU]pload|[sS]tatic|[pP]ublic|[sS]torage)\w*|DIR|BASE|__dirname|["'']\.?/?\w)'
    pattern-sources:
      - *argument
      - label: JOINED
        requires: ARGUMENT
        patterns:
          - pattern: $JOIN($FOLDER, ..., $NAME)
          - metavariable-regex: { metavariable: $JOIN, regex: '^(path\.)?(join|resolve)$' }
          - metavariable-regex:
              metavariable: $FOLDER
              regex: '^([A-Z_]*(DIR|PATH|FOLDER|ROOT|BASE|UPLOADS?)[A-Z_]*|__dirname|["''].*|this\.(root|base)(Dir|Path)?|[\w.]*(?i:upload|static|public|storage)\w*)$'
          - metavariable-regex: { metavariable: $NAME, regex: '^(?!["''][^"'']*["'']$)' }
    pattern-sanitizers: *path-made-safe
    pattern-sinks:
      - requires: JOINED
        patterns: *file-use

  - id: js-query-operator
    message: A credential from the request goes into a query as it is, and an object such as {"$ne":""} matches anything. Make it a string.
    severity: ERROR
    languages: *languages
    patterns:
      - pattern-either:
          - pattern: "$MODEL.findOne({ ..., $FIELD: req.$PART.$NAME, ... })"
          - patterns:
              - pattern-inside: |
                  const { $NAME } = req.body;
                  ...
              - pattern: "$MODEL.findOne({ ..., $FIELD: $NAME, ... })"
              - pattern-not-inside: |
                  if (<... typeof $NAME ...>) { ... }
                  ...
      - metavariable-regex: { metavariable: $FIELD, regex: "(?i).*(password|token|key)$" }

  - id: js-mass-assignment
    message: The whole body of a request is stored, so a caller can set any field, such as a role. Pick the fields.
    severity: ERROR
    languages: *languages
    patterns:
      - pattern-either:
          - pattern: Object.assign($MODEL, req.body)
          - pattern: $MODEL.findByIdAndUpdate($ID, req.body, ...)
          - pattern: $MODEL.update(req.body, ...)
          - pattern: "$MODEL.update({ ..., data: req.body, ... })"
      - metavariable-regex: { metavariable: $MODEL, regex: "(?i).*(user|account|profile|member)" }

  - id: js-templates-unescaped
    message: Escaping is turned off for these templates, so any value in them can run script in the page.
    severity: ERROR
    languages: *languages
    paths: *not-tests
    pattern-either:
      - pattern: "({ ..., autoescape: false, ... })"
      - pattern: "$ENGINE.compile(..., { ..., noEscape: true, ... })"

  - id: js-unverified-token
    message: A token's claims are used, and its signature is not verified.
    severity: ERROR
    languages: *languages
    paths: *not-tests
    pattern-either:
      - patterns:
          - pattern: jwt.decode($TOKEN)
          - pattern-not-inside: function $F(...) { ... jwt.verify(...); ... }
      - pattern: 'jwt.verify(..., { ..., algorithms: [..., "none", ...], ... }, ...)'

  - id: js-any-origin
    message: Any site may make requests with the user's credentials. List the origins.
    severity: ERROR
    languages: *languages
    paths: *not-tests
    pattern-either:
      - pattern: "({ ..., origin: true, ..., credentials: true, ... })"
      - patterns:
          - pattern: $RESPONSE.$SET("Access-Control-Allow-Origin", $REQUEST.headers.origin)
          - pattern-not-inside: if (...) { ... }

  - id: js-guessable-secret
    message: A token or password comes from Math.random, which can be predicted. Use node:crypto.
    severity: ERROR
    languages: *languages
    paths: *not-tests
    patterns:
      - pattern-either:
          - pattern: $NAME = <... Math.random() ...>
          - pattern: function $NAME(...) { ... return <... Math.random() ...>; }
      - metavariable-regex:
          metavariable: $NAME
          regex: "(?i).*(token|secret|password|otp|api_?key|session_?id|(reset|verification)_?code)$"

  - id: js-logged-secret
    message: A password or a credential is written to the log.
    severity: ERROR
    languages: *languages
    paths: *not-tests
    patterns:
      - pattern-either:
          - pattern: $LOG.$LEVEL(..., $SECRET, ...)
          - pattern: $LOG.$LEVEL(..., `...${$SECRET}...`, ...)
          - pattern: $LOG.$LEVEL(..., $TEXT + $SECRET, ...)
          - pattern: "$LOG.$LEVEL(..., { ..., $KEY: $SECRET, ... }, ...)"
      - metavariable-regex: { metavariable: $LOG, regex: '^(\w+\.)?(console|log|logger)$' }
      - metavariable-regex:
          metavariable: $SECRET
          regex: '(?i)^(?!has|is)[\w.]*(password|secret|(api|secret|private)_?key|(access|refresh|auth|api|session)_?token|authorization)$'
