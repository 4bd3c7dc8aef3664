# Go: net/http, Gin, Echo, Fiber, chi and gorilla/mux.
# The first rule defines what the others share: where outside input comes from, and what makes it harmless.
rules:
  - id: go-sql
    message: Outside input becomes part of an SQL statement. Pass it as a bound parameter.
    severity: ERROR
    languages: [go]
    mode: taint
    options: &options
      taint_assume_safe_indexes: true
      taint_assume_safe_booleans: true
      taint_assume_safe_numbers: true
    # Rules of this mode run only on files that fit this, so every source in this file must.
    metadata:
      input: 'http\.Request|\b(c|ctx|chi|mux)\s*\.|NewDecoder'
    pattern-sources: &input
      - patterns:
          - pattern: "($REQUEST : *http.Request).$PART"
          - metavariable-regex:
              metavariable: $PART
              regex: ^(URL|Form|PostForm|FormValue|PostFormValue|FormFile|PathValue|Header|Body|Cookie|Referer)$
      - patterns:
          - pattern: $CONTEXT.$READ(...)
          - metavariable-regex: { metavariable: $CONTEXT, regex: ^(c|ctx|chi|mux)$ }
          - metavariable-regex:
              metavariable: $READ
              regex: ^((Default)?(Query|PostForm)|Params?|QueryParam|FormValue|FormFile|GetHeader|URLParam|Vars)$
      - by-side-effect: true
        patterns:
          - pattern-either:
              - pattern: json.NewDecoder($REQUEST.Body).Decode(&$VALUE)
              - patterns:
                  - pattern: c.$BIND(&$VALUE)
                  - metavariable-regex: { metavariable: $BIND, regex: ^((Should)?Bind\w*|BodyParser)$ }
          - focus-metavariable: $VALUE
    pattern-sanitizers:
      - &converted
        patterns:
          - pattern: $F(...)
          - metavariable-regex:
              metavariable: $F
              regex: '^(strconv\.\w+|uuid\.\w+|net\.ParseIP|(\w+\.)?\w*([eE]scape|[sS]aniti[sz]e|[sS]afe|[sS]ecure|Quote)(?<!Unescape)\w*)$'
      - &checked
        by-side-effect: true
        patterns:
          - pattern-either:
              - pattern: slices.Contains($LIST, $VALUE)
              - pattern: "!$ALLOWED[$VALUE]"
              - pattern: _, $OK := $ALLOWED[$VALUE]
              - patterns:
                  - pattern: $CHECK($VALUE)
                  - metavariable-regex:
                      metavariable: $CHECK
                      regex: '(?i)^(\w+\.)?(MatchString|ParseIP|(is|valid|allowed|check)\w*)$'
          - focus-metavariable: $VALUE
      # A check on the right of "or" is on only one path, so the one above misses it.
      - &guarded
        patterns:
          - pattern-either:
              - pattern-inside: |
                  if $FIRST || !$CHECK(..., $VALUE, ...) { ... }
                  ...
          - metavariable-regex:
              { metavariable: $CHECK, regex: '(?i)(\w+\.)?(HasPrefix|MatchString|Contains|is|valid|allowed)' }
          - pattern: $VALUE
    pattern-sinks:
      - patterns:
          - pattern-either:
              - patterns:
                  - pattern: $DB.$RUN($SQL, ...)
                  - metavariable-regex:
                      metavariable: $RUN
                      regex: ^(Query(Row)?x?|(Must)?Exec|Prepare|Raw|Where|Order|Having)$
                  - metavariable-regex: { metavariable: $SQL, regex: '^(?!&|\w+\.Context\(\)|ctx$)' }
              - patterns:
                  - pattern: $DB.$RUN($FIRST, $SQL, ...)
                  - metavariable-regex:
                      metavariable: $RUN
                      regex: ^((Query(Row)?x?|Exec|Prepare)(Context)?|Select|Get)$
                  - metavariable-regex: { metavariable: $FIRST, regex: '^(&|.*Context\(\)|ctx$)' }
          - metavariable-regex: { metavariable: $DB, regex: '(?i)^(\w+\.)*\w*(db|tx|conn|pool|database|query|q)\b' }
          - focus-metavariable: $SQL

  - id: go-shell
    message: Outside input becomes part of a shell command, or chooses the program. Pass it as an argument, with no shell.
    severity: ERROR
    languages: [go]
    mode: taint
    options: *options
    pattern-sources: *input
    pattern-sanitizers: [*converted, *checked, *guarded]
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: exec.Command($COMMAND, ...)
              - pattern: exec.CommandContext($CONTEXT, $COMMAND, ...)
              - pattern: exec.$RUN(..., "=~/sh$/", "-c", $COMMAND, ...)
          - focus-metavariable: $COMMAND

  - id: go-path
    message: Outside input chooses a file's path, and "../" leads anywhere. Check it with filepath.IsLocal, or use os.Root.
    severity: ERROR
    languages: [go]
    mode: taint
    options: *options
    pattern-sources: *input
    pattern-sanitizers:
      - *converted
      - *checked
      - *guarded
      - pattern-either:
          - pattern: $PATH.Base(...)
          - pattern: $PATH.Ext(...)
          - pattern: $PATH.Clean("/" + $NAME)
      - &prefix-checked
        by-side-effect: true
        patterns:
          - pattern-either:
              - pattern: strings.HasPrefix($VALUE, ...)
              - pattern: strings.Contains($VALUE, "..")
              - pattern: filepath.Rel($ROOT, $VALUE)
          - focus-metavariable: $VALUE
    pattern-sinks:
      - patterns:
          - pattern-either:
              - patterns:
                  - pattern: $USE($FILE, ...)
                  - metavariable-regex:
                      metavariable: $USE
                      regex: '^((os|ioutil)\.(Open(File)?|Create|(Read|Write)File|ReadDir|Remove(All)?)|c\.(File|FileAttachment|SendFile|Attachment))$'
              - pattern: http.ServeFile($WRITER, $REQUEST, $FILE)
              - pattern: c.SaveUploadedFile($UPLOAD, $FILE)
          - focus-metavariable: $FILE

  - id: go-url
    message: Outside input chooses where a request, or the user, is sent. Check the host against a list.
    severity: ERROR
    languages: [go]
    mode: taint
    options: *options
    pattern-sources: *input
    pattern-sanitizers:
      - *converted
      - *checked
      - *guarded
      - *prefix-checked
      # What follows a fixed host, or a fixed path, cannot change the host.
      - patterns:
          - pattern-either: [{ pattern: "fmt.Sprintf($START, ...)" }, { pattern: $START + $REST }]
          - metavariable-regex: { metavariable: $START, regex: '"(https?://[\w.:-]+[/?]|/\w|%s/)|[\w.]+ ?\+ ?"/' }
    pattern-sinks:
      - patterns:
          - pattern-either:
              - patterns:
                  - pattern: $SEND($URL, ...)
                  - metavariable-regex:
                      metavariable: $SEND
                      regex: '^(http|[\w.]*[cC]lient)\.(Get|Post|PostForm|Head)$'
              - pattern: http.NewRequest($METHOD, $URL, ...)
              - pattern: http.NewRequestWithContext($CONTEXT, $METHOD, $URL, ...)
              - pattern: http.Redirect($WRITER, $REQUEST, $URL, ...)
              - pattern: c.Redirect($STATUS, $URL)
          - pattern-not-inside: |
              if <... $PARSED.Hostname() ...> { ... }
              ...
          - pattern-not-inside: |
              if <... $PARSED.Host ...> { ... }
              ...
          - focus-metavariable: $URL

  - id: go-html
    message: Outside input is written into HTML unescaped, or is run as a template. Pass it to html/template as a value.
    severity: ERROR
    languages: [go]
    mode: taint
    options: *options
    pattern-sources: *input
    pattern-sanitizers: [*converted, *checked, *guarded]
    pattern-sinks:
      - pattern-either:
          - pattern: template.HTML(...)
          - pattern: template.JS(...)
          - pattern: template.New(...).Parse(...)
      - patterns:
          - pattern-either: [{ pattern: 'fmt.$PRINT(..., "$TEXT", ...)' }, { pattern: '"$TEXT" + $VALUE' }]
          - metavariable-regex:
              metavariable: $TEXT
              regex: '(?s).*</?(html|body|h\d|p|div|span|a|b|li|td|title|script|input|img)\b'

  - id: go-logged-secret
    message: A password or a credential is written to the log.
    severity: ERROR
    languages: [go]
    paths: { exclude: ["*_test.go"] }
    patterns:
      - pattern: $LOG.$LEVEL(..., $SECRET, ...)
      - metavariable-regex: { metavariable: $LOG, regex: '(?i)^(\w+\.)?(s?log|logger|logrus)$' }
      - metavariable-regex:
          metavariable: $SECRET
          regex: '(?i)^(?!has|is|")[\w.("]*(password|secret|(api|secret|private)_?key|(access|refresh|auth|api|session)_?token|authorization)[")]*$'
