# Java: servlets, Spring and JAX-RS.
# The first rule defines what the others share: where outside input comes from, and what makes it harmless.
rules:
  - id: java-sql
    message: Outside input becomes part of an SQL statement. Pass it as a bound parameter.
    severity: ERROR
    languages: [java]
    mode: taint
    options: &options
      taint_assume_safe_indexes: true
      taint_assume_safe_booleans: true
      taint_assume_safe_numbers: true
    # Rules of this mode run only on files that fit this, so every source in this file must.
    metadata:
      input: "(?:[rR]eq|Param|PathVariable|CookieValue|ModelAttribute)"
    pattern-sources: &input
      - patterns:
          - pattern: $REQUEST.$READ(...)
          - metavariable-regex: { metavariable: $REQUEST, regex: '^(req|\w*[rR]equest)$' }
          - metavariable-regex:
              metavariable: $READ
              regex: ^get(Parameter\w*|Headers?|Cookies|QueryString|PathInfo|RequestURI|InputStream|Reader|Part)$
      - patterns:
          - pattern-either:
              - pattern: $RESULT $METHOD(..., @$FROM $TYPE $VALUE, ...) { ... }
              - pattern: $RESULT $METHOD(..., @$FROM(...) $TYPE $VALUE, ...) { ... }
          - metavariable-regex:
              metavariable: $FROM
              regex: ^(Request(Param|Body|Header|Part)|PathVariable|CookieValue|ModelAttribute|(Query|Path|Form|Header)Param)$
          - metavariable-regex:
              metavariable: $TYPE
              regex: ^(?!(int|long|boolean|double|Integer|Long|Boolean|UUID|LocalDate)$)
          - focus-metavariable: $VALUE
    pattern-propagators: &builders
      - { pattern: $BUILDER.append($PART), from: $PART, to: $BUILDER }
    pattern-sanitizers:
      - &converted
        patterns:
          - pattern: $OWNER.$F(...)
          - metavariable-regex:
              metavariable: $F
              regex: '^(parse(Int|Long|Double)|fromString|encode|forHtml\w*|find(By|One)\w*|\w*([eE]scape|[sS]aniti[sz]e)\w*)$'
      - &looked-up
        patterns:
          - pattern-either: [{ pattern: $TABLE.$GET(...) }, { pattern: "$TABLE.contains(...) ? $VALUE : $DEFAULT" }]
          - metavariable-regex: { metavariable: $TABLE, regex: "^[A-Z_]{3,}$" }
      - &checked
        by-side-effect: true
        patterns:
          - pattern-either:
              - pattern: $LIST.contains($VALUE)
              - pattern: $VALUE.matches(...)
              - pattern: $PATTERN.matcher($VALUE)
              - patterns:
                  - pattern: $CHECK($VALUE)
                  - metavariable-regex:
                      metavariable: $CHECK
                      regex: '^(\w+\.)?(is(Valid|Safe|Allowed)|validate|check)\w*$'
          - focus-metavariable: $VALUE
      # A check on the right of "or" is on only one path, so the one above misses it.
      - &guarded
        patterns:
          - pattern-either:
              - pattern-inside: |
                  if ($FIRST || !$LIST.$CHECK($VALUE)) { ... }
                  ...
              - pattern-inside: |
                  if ($FIRST || !$VALUE.$CHECK(...)) { ... }
                  ...
          - metavariable-regex: { metavariable: $CHECK, regex: "contains|matches|startsWith|is(Valid|Safe|Allowed)" }
          - pattern: $VALUE
    pattern-sinks:
      - patterns:
          - pattern-either:
              - patterns:
                  - pattern: $DB.$RUN($SQL, ...)
                  - metavariable-regex:
                      metavariable: $RUN
                      regex: ^(execute(Query|Update)|prepare(Statement|Call)|create(Native|SQL)?Query|queryFor\w+|addBatch)$
              - patterns:
                  - pattern: $DB.$RUN($SQL, ...)
                  - metavariable-regex: { metavariable: $DB, regex: "(?i).*(jdbc|stmt|statement)" }
                  - metavariable-regex: { metavariable: $RUN, regex: ^(query|update|execute|sql)$ }
          - focus-metavariable: $SQL

  - id: java-shell
    message: Outside input becomes part of a command line. Pass it as one argument of a ProcessBuilder, with no shell.
    severity: ERROR
    languages: [java]
    mode: taint
    options: *options
    pattern-sources: *input
    pattern-propagators: *builders
    pattern-sanitizers: [*converted, *looked-up, *checked, *guarded]
    pattern-sinks:
      - patterns:
          - pattern-either:
              - patterns:
                  - pattern: $RUNTIME.exec($COMMAND, ...)
                  - metavariable-regex: { metavariable: $COMMAND, regex: '(?s)^(?!new String)|.*"-c"' }
              - pattern: new ProcessBuilder($COMMAND, ...)
              - pattern: new ProcessBuilder($SHELL, "=~/^(-c|.c)$/", $COMMAND, ...)
              - pattern: $BUILDER.command($SHELL, "=~/^(-c|.c)$/", $COMMAND, ...)
          - metavariable-regex: { metavariable: $COMMAND, regex: '^(?!List\.of|Arrays\.asList)' }
          - focus-metavariable: $COMMAND

  - id: java-path
    message: Outside input chooses a file's path, and "../" leads anywhere. Normalise the path, and check that it stays in its folder.
    severity: ERROR
    languages: [java]
    mode: taint
    options: *options
    pattern-sources: *input
    pattern-sanitizers:
      - *converted
      - *looked-up
      - *checked
      - *guarded
      - pattern-either: [{ pattern: $PATH.getFileName() }, { pattern: $FILE.getName(...) }]
    pattern-sinks:
      - patterns:
          - pattern-either:
              - patterns:
                  - pattern: new $OPEN($FILE, ...)
                  - metavariable-regex:
                      metavariable: $OPEN
                      regex: ^(File(InputStream|OutputStream|Reader|Writer|SystemResource)|UrlResource|PathResource)$
              - patterns:
                  - pattern: Files.$USE($FILE, ...)
                  - metavariable-regex: { metavariable: $USE, regex: ^(read|write|new|delete|lines) }
              - pattern: Files.copy($FILE, $RESPONSE.getOutputStream())
              - pattern: Files.copy($UPLOAD.getInputStream(), $FILE, ...)
              - pattern: $UPLOAD.transferTo($FILE)
          - pattern-not-inside: |
              if (<... $PATH.startsWith(...) ...>) { ... }
              ...
          - focus-metavariable: $FILE

  - id: java-url
    message: Outside input chooses where a request, or the user, is sent. Check the host against a list.
    severity: ERROR
    languages: [java]
    mode: taint
    options: *options
    pattern-sources: *input
    pattern-sanitizers:
      - *converted
      - *looked-up
      - *checked
      - *guarded
      # What follows a fixed host, or a fixed path, cannot change the host.
      - patterns:
          - pattern: $START + $REST
          - metavariable-regex: { metavariable: $START, regex: '"(https?://[\w.:-]+[/?]|/\w)|\w+ \+ "/' }
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: $URL.openConnection(...)
              - pattern: $URL.openStream()
              - pattern: HttpRequest.newBuilder($URL)
              - pattern: $BUILDER.uri($URL)
              - pattern: new HttpGet($URL)
              - pattern: $RESPONSE.sendRedirect($URL)
              - pattern: '"redirect:" + $URL'
              - patterns:
                  - pattern: $CLIENT.$SEND($URL, ...)
                  - metavariable-regex: { metavariable: $SEND, regex: ^((get|post)For(Object|Entity)|exchange)$ }
          - pattern-not-inside: |
              if (<... $PARSED.getHost() ...>) { ... }
              ...
          - focus-metavariable: $URL

  - id: java-html
    message: Outside input is written into HTML unescaped. Escape it, or pass it to a template as a value.
    severity: ERROR
    languages: [java]
    mode: taint
    options: *options
    pattern-sources: *input
    pattern-sanitizers: [*converted, *looked-up, *checked, *guarded]
    pattern-sinks:
      - patterns:
          - pattern: '"$TEXT" + $VALUE'
          - metavariable-regex:
              metavariable: $TEXT
              regex: '(?s).*</?(html|body|h\d|p|div|span|a|b|li|td|title|script|input|img)\b'
      - patterns:
          - pattern: $RESPONSE.getWriter().$WRITE($VALUE)
          - focus-metavariable: $VALUE

  - id: java-eval
    message: Outside input is run as an expression, or reaches a deserialiser that can run code. Parse it as data.
    severity: ERROR
    languages: [java]
    mode: taint
    options: *options
    pattern-sources: *input
    pattern-sanitizers: [*looked-up, *checked, *guarded]
    pattern-sinks:
      - pattern-either:
          - patterns:
              - pattern: new ObjectInputStream(...)
              - pattern-not-inside: $RESULT $METHOD(...) { ... $STREAM.setObjectInputFilter(...); ... }
          - pattern: new XMLDecoder(...)
          - pattern: SerializationUtils.deserialize(...)
          - pattern: $XSTREAM.fromXML(...)
          - pattern: $PARSER.parseExpression(...)
          - pattern: $ENGINE.eval(...)
          - pattern: Class.forName(...)
          - pattern: new InitialContext().lookup(...)

  - id: java-xml-entities
    message: XML from outside is parsed with external entities on, so it can read files. Disallow the DOCTYPE.
    severity: ERROR
    languages: [java]
    mode: taint
    pattern-sources: *input
    pattern-sinks:
      - patterns:
          - pattern: $PARSER.parse(...)
          - pattern-inside: |
              $FACTORY = DocumentBuilderFactory.newInstance();
              ...
          - pattern-not-inside: |
              $FACTORY.setFeature(...);
              ...

  - id: java-open-admin-route
    message: An administrator's route is open to everyone.
    severity: ERROR
    languages: [java]
    patterns:
      - pattern: $RULES.$MATCH(..., "$ROUTE", ...).permitAll()
      - metavariable-regex: { metavariable: $ROUTE, regex: '.*/(admin|internal|actuator/\*\*)(?!/login)|^/\*\*$' }

  - id: java-logged-secret
    message: A password or a credential is written to the log.
    severity: ERROR
    languages: [java]
    paths: { exclude: [test] }
    patterns:
      - pattern-either:
          - pattern: "$LOG.$LEVEL(..., $SECRET, ...)"
          - pattern: "$LOG.$LEVEL($TEXT + $SECRET, ...)"
      - metavariable-regex: { metavariable: $LOG, regex: "(?i)^(log|logger)$" }
      - metavariable-regex:
          metavariable: $SECRET
          regex: '(?i)^(?!has|is)[\w.]*(password|secret|(api|secret|private)_?key|(access|refresh|auth|api|session)_?token|authorization)(\(\))?$'
