# PHP: its own request variables, Laravel, Symfony and WordPress.
# The first rule defines what the others share: where outside input comes from, and what makes it harmless.
rules:
  - id: php-sql
    message: Outside input becomes part of an SQL statement. Pass it as a bound parameter.
    severity: ERROR
    languages: [php]
    mode: taint
    options: &options
      taint_assume_safe_indexes: true
      taint_assume_safe_booleans: true
      taint_assume_safe_numbers: true
    # Rules of this mode run only on files that fit this, so every source in this file must.
    metadata:
      input: '\$_|request|php://input'
    pattern-sources: &input
      - pattern-either:
          - pattern: $_GET
          - pattern: $_POST
          - pattern: $_REQUEST
          - pattern: $_COOKIE
          - pattern: $_FILES[$FIELD]['name']
          - pattern: file_get_contents('php://input')
          - pattern: request($NAME, ...)
          - pattern: $request->query->get(...)
          - pattern: $request->request->get(...)
      - patterns:
          - pattern: $request->$READ(...)
          - metavariable-regex:
              metavariable: $READ
              regex: ^(input|query|get|post|all|cookie|header|string|getContent|getQueryParams|getParsedBody|get_param)$
    pattern-sanitizers:
      - &converted
        pattern-either:
          - pattern: "in_array(...) ? $VALUE : $DEFAULT"
          - pattern: (int) $VALUE
          - pattern: (float) $VALUE
          - pattern: $wpdb->prepare(...)
          - pattern: $DB->quote(...)
          - pattern: $DB->real_escape_string(...)
          - patterns:
              - pattern: $F(...)
              - metavariable-regex:
                  metavariable: $F
                  regex: '^(intval|floatval|absint|count|md5|sha1|hash|password_hash|filter_var|\w*escape\w*|esc_\w+)$'
      - &checked
        by-side-effect: true
        patterns:
          - pattern-either:
              - pattern: in_array($VALUE, ...)
              - pattern: array_key_exists($VALUE, ...)
              - pattern: preg_match($PATTERN, $VALUE, ...)
              - pattern: filter_var($VALUE, ...)
              - pattern: is_numeric($VALUE)
              - pattern: ctype_digit($VALUE)
              - pattern: ctype_alnum($VALUE)
          - focus-metavariable: $VALUE
      # A check on the right of "or" is on only one path, so the one above misses it.
      - &guarded
        patterns:
          - pattern-either:
              - pattern-inside: |
                  if ($FIRST || !$CHECK(..., $VALUE, ...)) { ... }
                  ...
          - metavariable-regex:
              { metavariable: $CHECK, regex: "in_array|preg_match|filter_var|ctype_|is_numeric|str_starts_with" }
          - pattern: $VALUE
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: mysqli_query($DB, $SQL, ...)
              - pattern: mysql_query($SQL, ...)
              - pattern: pg_query(..., $SQL)
              - patterns:
                  - pattern-either: [{ pattern: "$DB->$RUN($SQL, ...)" }, { pattern: "DB::$RUN($SQL, ...)" }]
                  - pattern-not: $request->$RUN(...)
                  - metavariable-regex:
                      metavariable: $RUN
                      regex: ^(query|exec|prepare|raw|\w+Raw|statement|unprepared|executeQuery|createQuery|fetch\w*Associative|get_(results|row|var))$
              - pattern: DB::select($SQL, ...)
          - focus-metavariable: $SQL

  - id: php-shell
    message: Outside input becomes part of a shell command. Pass it through escapeshellarg.
    severity: ERROR
    languages: [php]
    mode: taint
    options: *options
    pattern-sources: *input
    pattern-sanitizers: [*converted, *checked, *guarded]
    pattern-sinks:
      - patterns:
          - pattern: $RUN($COMMAND, ...)
          - metavariable-regex: { metavariable: $RUN, regex: ^(system|exec|shell_exec|passthru|popen|proc_open)$ }
          - metavariable-regex: { metavariable: $COMMAND, regex: '^(?!\[)' }
          - focus-metavariable: $COMMAND
      - pattern: Process::fromShellCommandline(...)
      - pattern: "`...`"

  - id: php-path
    message: Outside input chooses a file or an address to open or include. Choose from a list, or take only its basename.
    severity: ERROR
    languages: [php]
    mode: taint
    options: *options
    pattern-sources: *input
    pattern-sanitizers:
      - *converted
      - *checked
      - *guarded
      - pattern-either: [{ pattern: basename(...) }, { pattern: urlencode(...) }, { pattern: rawurlencode(...) }]
      - &prefix-checked
        by-side-effect: true
        patterns:
          - pattern-either:
              - pattern: "str_starts_with($VALUE, ...)"
              - pattern: "strpos($VALUE, ...)"
              - pattern: "parse_url($VALUE, ...)"
          - focus-metavariable: $VALUE
    pattern-sinks:
      - patterns:
          - pattern-either:
              - patterns:
                  - pattern: $USE($FILE, ...)
                  - metavariable-regex:
                      metavariable: $USE
                      regex: ^((include|require)(_once)?|file_(get|put)_contents|fopen|readfile|file|unlink)$
              - pattern: move_uploaded_file($UPLOAD, $FILE)
              - pattern: response()->download($FILE, ...)
              - pattern: response()->file($FILE, ...)
          - pattern-not: file_get_contents('php://input')
          - pattern-not-inside: |
              if (<... strpos($FILE, ...) ...>) { ... }
              ...
          - focus-metavariable: $FILE

  - id: php-url
    message: Outside input chooses where a request, or the user, is sent. Check the host against a list.
    severity: ERROR
    languages: [php]
    mode: taint
    options: *options
    pattern-sources: *input
    pattern-sanitizers:
      - *converted
      - *checked
      - *guarded
      - *prefix-checked
      - pattern-either:
          - pattern: urlencode(...)
          - pattern: rawurlencode(...)
          - pattern: http_build_query(...)
      # What follows a fixed host, or a fixed path, cannot change the host.
      - pattern: '"=~/^(Location: )?(https?:..[\w.:-]+[\/?]|\/\w)/" . $REST'
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: curl_init($URL)
              - pattern: curl_setopt($HANDLE, CURLOPT_URL, $URL)
              - pattern: Http::get($URL, ...)
              - pattern: wp_remote_get($URL, ...)
              - pattern: redirect($URL)
              - patterns:
                  - pattern: "header($URL, ...)"
                  - metavariable-regex: { metavariable: $URL, regex: '(?i).Location: ?["''{$]' }
          - focus-metavariable: $URL

  - id: php-html
    message: Outside input is written into the page unescaped. Pass it through htmlspecialchars.
    severity: ERROR
    languages: [php]
    mode: taint
    options: *options
    pattern-sources: *input
    pattern-sanitizers:
      - *converted
      - *checked
      - *guarded
      - patterns:
          - pattern: $F(...)
          - metavariable-regex:
              metavariable: $F
              regex: ^(htmlspecialchars|htmlentities|e|h|json_encode|(raw)?urlencode|strip_tags|number_format|wp_kses\w*|sanitize_\w+|shell_exec|file_get_contents|mysqli_\w+)$
      # What an object gives back, such as a row or a rendered template, is no longer the input.
      - patterns:
          - pattern: $OBJECT->$METHOD(...)
          - metavariable-regex: { metavariable: $OBJECT, regex: '^(?!\$request)' }
    pattern-sinks:
      - pattern-either: [{ pattern: echo $VALUE; }, { pattern: print($VALUE) }, { pattern: printf(...) }]

  - id: php-eval
    message: Outside input is run as code, or reaches unserialize, which can run code. Use json_decode.
    severity: ERROR
    languages: [php]
    mode: taint
    options: *options
    pattern-sources: *input
    pattern-sanitizers: [*converted, *checked, *guarded]
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: eval($CODE)
              - pattern: unserialize($CODE)
              - pattern: "call_user_func($CODE, ...)"
              - pattern: extract($CODE)
          - focus-metavariable: $CODE
