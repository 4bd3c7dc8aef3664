# Python: Flask, Django and its REST framework, FastAPI, aiohttp, Tornado and AWS Lambda.
# The first rule defines what the others share: where outside input comes from, and what makes it harmless.
rules:
  - id: python-sql
    message: Outside input becomes part of an SQL statement. Pass it as a bound parameter.
    severity: ERROR
    languages: [python]
    mode: taint
    options: &options
      taint_assume_safe_indexes: true
      taint_assume_safe_booleans: true
      taint_assume_safe_numbers: true
    # Rules of this mode run only on files that fit this, so every source in this file must.
    metadata:
      input: '\brequest\b|@.*\.\s*(route|get|post|put|delete|patch|websocket)\b|_argument\b|\bevent\s*\['
    pattern-sources: &input
      - patterns:
          - pattern: $REQUEST.$PART
          - metavariable-regex: { metavariable: $REQUEST, regex: '^(self\.|flask\.)?request$' }
          - metavariable-regex:
              metavariable: $PART
              regex: ^(args|form|values|json|get_json|get_data|data|body|files|cookies|headers|query|query_params|path_params|match_info|post|GET|POST|FILES|COOKIES|META)$
      - patterns:
          - pattern: |
              @$APP.$METHOD(...)
              def $VIEW(..., $VALUE, ...): ...
          - metavariable-regex: { metavariable: $METHOD, regex: ^(route|get|post|put|delete|patch|websocket)$ }
          - pattern-not: "def $VIEW(..., $VALUE: int, ...): ..."
          - pattern-not: "def $VIEW(..., $VALUE: int = $DEFAULT, ...): ..."
          - pattern-not: "def $VIEW(..., $VALUE: Literal[...] = $DEFAULT, ...): ..."
          - pattern-not: "def $VIEW(..., $VALUE=Depends(...), ...): ..."
          - metavariable-regex: { metavariable: $APP, regex: '^(?!(\w+\.)?mock)' }
          - metavariable-regex:
              metavariable: $VALUE
              regex: '^(?!(self|request|db|session|conn|settings|\w*user|\w*_id|id)$)'
          - focus-metavariable: $VALUE
      - patterns:
          - pattern: "def $VIEW(request, ..., $VALUE, ...): ..."
          - metavariable-regex: { metavariable: $VIEW, regex: ^(?!test|_) }
          - metavariable-regex: { metavariable: $VALUE, regex: '^(\w*name|\w*path|slug|key|query|term|url)$' }
          - focus-metavariable: $VALUE
      - pattern-either:
          - pattern: self.get_argument(...)
          - pattern: self.get_query_argument(...)
          - pattern: event["queryStringParameters"]
          - pattern: event["pathParameters"]
          - pattern: event["body"]
    pattern-sanitizers:
      - &converted
        patterns:
          - pattern: $F(...)
          - metavariable-regex:
              metavariable: $F
              regex: (?s)^(int|float|bool|len|get_object_or_404|\w+\.(objects|query)\.(get\w*|filter_by|create)|(.*\.)?(UUID|hexdigest|Identifier|Literal|fetch(one|all)|\w*(escape|saniti[sz]e|secure|safe_(?!load)|valid|slugify|quote|clean)(?<!unquote|unescape)\w*))$
      - &chosen
        pattern-either:
          - pattern: $VALUE if $VALUE in $LIST else $DEFAULT
          - patterns:
              - pattern: $TABLE.get(...)
              - metavariable-regex: { metavariable: $TABLE, regex: "^[A-Z_]{3,}$" }
      - &checked
        by-side-effect: true
        patterns:
          - pattern-either:
              - patterns:
                  - pattern-either: [{ pattern: $VALUE in $LIST }, { pattern: $VALUE not in $LIST }]
                  - pattern-not-inside: "for $ITEM in $LIST: ..."
              - pattern: re.$MATCH($PATTERN, $VALUE, ...)
              - pattern: $VALUE.isdigit()
              - pattern: $VALUE.isalnum()
              - patterns:
                  - pattern: $CHECK($VALUE, ...)
                  - metavariable-regex:
                      metavariable: $CHECK
                      regex: '(?s)^(.*\.)?_?(fullmatch|match|ip_address|(is_|validate|ensure_|assert_|url_has_allowed)\w*)$'
          - focus-metavariable: $VALUE
      # A check on the right of "or" is on only one path, so the one above misses it.
      - &guarded
        patterns:
          - pattern-either:
              - pattern-inside: |
                  if $FIRST or not $CHECK(..., $VALUE, ...): ...
                  ...
              - pattern-inside: |
                  if $FIRST or not $VALUE.$CHECK(...): ...
                  ...
              - pattern-inside: |
                  if $FIRST or $VALUE not in $CHECK: ...
                  ...
          - metavariable-regex: { metavariable: $CHECK, regex: '(.*\.)?((full)?match|startswith|is\w+|[A-Z_]+)$' }
          - pattern: $VALUE
    pattern-sinks:
      - patterns:
          - pattern: $RUN($SQL, ...)
          - metavariable-regex:
              metavariable: $RUN
              regex: (?s)^(.*\.(execute(many|script)?|exec_driver_sql|raw|read_sql(_query)?|fetch(row|val|_all|_one)?)|(sa\.|sqlalchemy\.|db\.)?text|RawSQL)$
          - metavariable-regex: { metavariable: $SQL, regex: '^(?!(select|update|delete|insert|text)\(|stmt$)' }
          - focus-metavariable: $SQL
      - patterns: [{ pattern: "$QUERY.extra(..., where=$SQL, ...)" }, { focus-metavariable: $SQL }]

  - id: python-shell
    message: Outside input becomes part of a shell command. Pass it in a list of arguments, with no shell.
    severity: ERROR
    languages: [python]
    mode: taint
    options: *options
    pattern-sources: *input
    pattern-sanitizers: [*converted, *chosen, *checked, *guarded]
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: os.system($COMMAND)
              - pattern: os.popen($COMMAND, ...)
              - pattern: subprocess.$RUN($COMMAND, ..., shell=True, ...)
              - pattern: subprocess.$RUN([$SHELL, "-c", $COMMAND, ...], ...)
              - pattern: subprocess.getoutput($COMMAND)
              - pattern: subprocess.getstatusoutput($COMMAND)
              - pattern: asyncio.create_subprocess_shell($COMMAND, ...)
              - pattern: $SSH.exec_command($COMMAND, ...)
          - focus-metavariable: $COMMAND

  - id: python-path
    message: Outside input chooses a file's path, and "../" leads anywhere. Resolve the path, and check that it stays in its folder.
    severity: ERROR
    languages: [python]
    mode: taint
    options: *options
    pattern-sources: *input
    pattern-sanitizers: &path-made-safe
      - *converted
      - *chosen
      - *checked
      - *guarded
      - pattern-either:
          - pattern: os.path.basename(...)
          - pattern: pathlib.Path(...).name
          - pattern: $PATH.suffix
          - pattern: "os.path.splitext(...)[1]"
      - by-side-effect: true
        patterns:
          - pattern-either:
              - pattern: $VALUE.startswith(...)
              - pattern: str($VALUE).startswith(...)
              - pattern: $VALUE.is_relative_to(...)
              - pattern: $VALUE.relative_to(...)
              - pattern: $VALUE.parents
              - pattern: $VALUE.parent != $ROOT
              - pattern: os.path.commonpath([$ROOT, $VALUE])
              - pattern: os.path.commonpath([$VALUE, $ROOT])
          - focus-metavariable: $VALUE
    pattern-sinks:
      - patterns: &file-use
          - pattern-either:
              - patterns:
                  - pattern: $USE($FILE, ...)
                  - metavariable-regex:
                      metavariable: $USE
                      regex: ^(open|(io|aiofiles)\.open|(flask\.)?send_file|(web\.)?FileResponse|os\.(remove|unlink|listdir)|shutil\.(rmtree|copy\w*|move))$
              - patterns:
                  - pattern: $FILE.$USE(...)
                  - metavariable-regex: { metavariable: $USE, regex: ^((read|write)_(text|bytes)|unlink)$ }
              - patterns:
                  - pattern: $UPLOAD.save($FILE)
                  - metavariable-regex: { metavariable: $UPLOAD, regex: '(?i)^(f|\w*(file|upload|photo|avatar)\w*)$' }
          - focus-metavariable: $FILE

  - id: python-url
    message: Outside input chooses where the server sends a request. Check the host against a list.
    severity: ERROR
    languages: [python]
    mode: taint
    options: *options
    pattern-sources: *input
    pattern-sanitizers:
      - *converted
      - *chosen
      - *checked
      - *guarded
      # What follows a fixed host, or a fixed path, cannot change the host.
      - &fixed-host
        pattern-either:
          - pattern-regex: 'f(["''])(https?://[\w.:-]+[/?]|/\w|\{[\w.]*([A-Z_]{3}|base\w*)\}/).*?\1'
          - patterns:
              - pattern-either:
                  - pattern: $START + $REST
                  - pattern: $START % $REST
                  - pattern: $START.format(...)
              - metavariable-regex:
                  metavariable: $START
                  regex: '["''](https?://[\w.:-]+[/?]|/\w)|[A-Z_]{3,} \+ ["'']/'
    pattern-sinks:
      - patterns:
          - pattern-either: [{ pattern: "$SEND($URL, ...)" }, { pattern: "$SEND(..., url=$URL, ...)" }]
          - metavariable-regex:
              metavariable: $SEND
              regex: ^((requests|httpx|(http_?)?client)\.(get|post|put|patch|delete|head)|(urllib\.request\.)?(urlopen|urlretrieve))$
          - metavariable-regex: { metavariable: $URL, regex: '^(?!\w+=)' }
          - &host-not-checked
            pattern-not-inside: |
              if <... $PARSED.hostname ...>: ...
              ...
          - &netloc-not-checked
            pattern-not-inside: |
              if <... $PARSED.netloc ...>: ...
              ...
          - pattern-not-inside: |
              $HOST = <... $PARSED.hostname ...>
              ...
          - focus-metavariable: $URL

  - id: python-redirect
    message: Outside input chooses where the user is sent. Allow only paths of this site, or hosts on a list.
    severity: ERROR
    languages: [python]
    mode: taint
    options: *options
    pattern-sources: *input
    pattern-sanitizers:
      - *converted
      - *chosen
      - *checked
      - *guarded
      - *fixed-host
      - pattern-either: [{ pattern: url_for(...) }, { pattern: reverse(...) }, { pattern: $MODEL.get_absolute_url() }]
      - by-side-effect: true
        patterns: [{ pattern: $VALUE.startswith(...) }, { focus-metavariable: $VALUE }]
    pattern-sinks:
      - patterns:
          - pattern: $SEND($URL, ...)
          - metavariable-regex: { metavariable: $SEND, regex: ^(redirect|HttpResponseRedirect|RedirectResponse)$ }
          - *host-not-checked
          - *netloc-not-checked
          - focus-metavariable: $URL

  - id: python-html
    message: Outside input is written into HTML unescaped. Escape it, or pass it to a template as a value.
    severity: ERROR
    languages: [python]
    mode: taint
    options: *options
    pattern-sources: *input
    pattern-sanitizers:
      [*converted, *chosen, *checked, *guarded, { pattern: format_html(...) }, { pattern: render_template(...) }]
    pattern-sinks:
      - pattern-either: [{ pattern: mark_safe(...) }, { pattern: Markup(...) }]
      - patterns:
          - pattern: f"..."
          - pattern-regex: '\bf"""(?:[^"]|"(?!""))*?</?(html|body|h\d|p|div|span|a|b|li|td|title|script|input|img|strong|em|pre)\b[\s\S]*?"""|\bf(["'']).*?</?(html|body|h\d|p|div|span|a|b|li|td|title|script|input|img|strong|em|pre)\b.*'
      - patterns:
          - pattern-either:
              - pattern: $START + $VALUE
              - pattern: $START % $VALUE
              - pattern: $START.format(...)
          - metavariable-regex:
              metavariable: $START
              regex: '(?s).*</?(html|body|h\d|p|div|span|a|b|li|td|title|script|input|img|strong|em|pre)\b'

  - id: python-eval
    message: Outside input is run as code, or as a template. Parse it as data.
    severity: ERROR
    languages: [python]
    mode: taint
    options: *options
    pattern-sources: *input
    pattern-sanitizers: [*converted, *chosen, *checked, *guarded]
    pattern-sinks:
      - patterns:
          - pattern: $RUN($CODE, ...)
          - metavariable-regex:
              metavariable: $RUN
              regex: ^(eval|exec|__import__|importlib\.import_module|(flask\.)?render_template_string|(jinja2\.)?Template|\w*env\.from_string)$
          - focus-metavariable: $CODE

  - id: python-deserialise
    message: Outside input reaches a deserialiser that can run code. Use JSON, or yaml.safe_load.
    severity: ERROR
    languages: [python]
    mode: taint
    pattern-sources: *input
    pattern-sinks:
      - patterns:
          - pattern: $LOAD(...)
          - pattern-not: $LOAD(..., Loader=yaml.SafeLoader)
          - pattern-not: $LOAD(..., Loader=yaml.CSafeLoader)
          - metavariable-regex:
              metavariable: $LOAD
              regex: ^((pickle|cloudpickle|dill|marshal|joblib)\.loads?|jsonpickle\.decode|yaml\.(unsafe_)?load(_all)?|pd\.read_pickle)$

  # In a library, the outside input is a function's argument. ruff reports any shell command that is built.
  - id: python-argument-as-code
    message: A function's argument is run as code. Parse it as data, as ast.literal_eval does.
    severity: ERROR
    languages: [python]
    paths: &not-tests { exclude: [test, tests, testing, "test_*.py", "*_test.py", conftest.py] }
    mode: taint
    options: *options
    metadata:
      input: '(?<![\w.])(eval|exec)\('
    pattern-sources:
      - &argument
        label: ARGUMENT
        patterns:
          - pattern: "def $F(..., $VALUE, ...): ..."
          - metavariable-regex: { metavariable: $VALUE, regex: ^(?!(self|cls|request)$) }
          - pattern-not: "def $F(..., $VALUE: int, ...): ..."
          # The rules above follow a request.
          - pattern-not: |
              @$APP.route(...)
              def $F(...): ...
          - pattern-not: |
              @$APP.get(...)
              def $F(...): ...
          - pattern-not: |
              @$APP.post(...)
              def $F(...): ...
          - focus-metavariable: $VALUE
    pattern-sanitizers:
      # What runs a file or a compiled module is a loader, and means to.
      - pattern-either: [{ pattern: compile(...) }, { pattern: $FILE.read() }, { pattern: $FILE.read_text(...) }]
      - *converted
      - *chosen
      - *checked
      - *guarded
    pattern-sinks:
      - requires: ARGUMENT
        patterns:
          - pattern-either: [{ pattern: "eval($CODE, ...)" }, { pattern: "exec($CODE, ...)" }]
          - focus-metavariable: $CODE

  - id: python-kept-as-code
    message: A value that the object was given is run as code. Parse it as data, as ast.literal_eval does.
    severity: ERROR
    languages: [python]
    paths: *not-tests
    mode: taint
    options: *options
    metadata:
      input: '(?<![\w.])eval\('
    pattern-sources:
      - patterns:
          - pattern-inside: |
              class $CLASS:
                def __init__(self, ..., $VALUE, ...):
                  ...
                  self.$FIELD = $VALUE
                ...
          - pattern: self.$FIELD
    pattern-sanitizers: [{ pattern: compile(...) }, *converted, *chosen, *checked, *guarded]
    pattern-sinks:
      - patterns: [{ pattern: "eval($CODE, ...)" }, { focus-metavariable: $CODE }]

  - id: python-built-sql
    message: An SQL statement is built from a function's argument. Pass it as a bound parameter.
    severity: ERROR
    languages: [python]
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
          - pattern-either:
              - pattern: f"..."
              - pattern: $START + $VALUE
              - pattern: $START % $VALUE
              - pattern: $START.format(...)
          - pattern-regex: '(?m)f?["''].*\b(WHERE|AND|OR|SET|VALUES|ORDER)\b.*([=<>]|LIKE|IN \(|VALUES ?\(|BY)\s*''?%?(\{(?!\w*(?i:placeholder|mark|column))|["'']\s*\+|%s.*["'']\s*%).*'
    pattern-sanitizers: [*converted, *chosen, *checked, *guarded]
    pattern-sinks:
      - requires: BUILT
        patterns:
          - pattern: $DB.$RUN($SQL, ...)
          - metavariable-regex:
              { metavariable: $RUN, regex: ^(execute(many|script)?|exec_driver_sql|raw|read_sql(_query)?)$ }
          - focus-metavariable: $SQL

  - id: python-argument-as-path
    message: A function's argument chooses a file in a fixed folder, and "../" leads anywhere. Resolve the path, and check that it stays in the folder.
    severity: ERROR
    languages: [python]
    paths: *not-tests
    mode: taint
    options: *options
    metadata:
      input: '(DIR|PATH|FOLDER|ROOT|BASE|UPLOAD|_dir(name)?|root|base|upload|static|public|storage)\w*(, | / )\w|join\(["'']'
    pattern-sources:
      - *argument
      - label: JOINED
        requires: ARGUMENT
        patterns:
          - pattern-either: [{ pattern: "os.path.join($FOLDER, ..., $NAME)" }, { pattern: $FOLDER / $NAME }]
          - metavariable-regex:
              metavariable: $FOLDER
              regex: '^((settings\.)?[A-Z_]*(DIR|PATH|FOLDER|ROOT|BASE|UPLOADS?)[A-Z_]*|_\w*dir(name)?|["''].*|self\.(root|base)(_dir|_path)?|[\w.]*(?i:upload|static|public|storage)\w*)$'
          - metavariable-regex: { metavariable: $NAME, regex: '^(?!["''][^"'']*["'']$)' }
    pattern-sanitizers: *path-made-safe
    pattern-sinks:
      - requires: JOINED
        patterns: *file-use

  - id: python-unverified-token
    message: A token's claims are used, and its signature is not verified.
    severity: ERROR
    languages: [python]
    paths: *not-tests
    pattern-either:
      - pattern: 'jwt.decode(..., options={..., "verify_signature": False, ...}, ...)'
      - pattern: jwt.decode(..., verify=False, ...)
      - pattern: jwt.decode(..., algorithms=[..., "none", ...], ...)

  - id: python-any-origin
    message: Any site may make requests with the user's credentials. List the origins.
    severity: ERROR
    languages: [python]
    paths: *not-tests
    pattern-either:
      - pattern: $APP.add_middleware(..., allow_origins=["*"], ..., allow_credentials=True, ...)
      - pattern: CORS(..., origins="*", ..., supports_credentials=True, ...)
      - pattern: CORS($APP, supports_credentials=True)

  - id: python-guessable-secret
    message: A token or password comes from the random module, which can be predicted. Use the secrets module.
    severity: ERROR
    languages: [python]
    paths: *not-tests
    patterns:
      - pattern-either:
          - pattern: $NAME = <... random.$DRAW(...) ...>
          - pattern: |
              def $NAME(...):
                ...
                return <... random.$DRAW(...) ...>
      - metavariable-regex: { metavariable: $DRAW, regex: ^(?!SystemRandom) }
      - metavariable-regex:
          metavariable: $NAME
          regex: "(?i).*(token|secret|password|otp|api_?key|session_?id|(reset|verification)_?code)$"

  - id: python-logged-secret
    message: A password or a credential is written to the log.
    severity: ERROR
    languages: [python]
    paths: *not-tests
    patterns:
      - pattern-either:
          - pattern: $LOG.$LEVEL(..., $SECRET, ...)
          - pattern: $LOG.$LEVEL(f"...{$SECRET}...", ...)
      - metavariable-regex: { metavariable: $LOG, regex: '(?i)^(\w+\.)?_?(log|logger|logging)$' }
      - metavariable-regex:
          metavariable: $SECRET
          regex: '(?i)^(?!has|is|["''])[\w.\[("'']*(password|secret|(api|secret|private)_?key|(access|refresh|auth|api|session)_?token|authorization)["''\])]*$'
