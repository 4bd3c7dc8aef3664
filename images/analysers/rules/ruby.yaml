# Ruby: Rails and Sinatra.
# The first rule defines what the others share: where outside input comes from, and what makes it harmless.
rules:
  - id: ruby-sql
    message: Outside input becomes part of an SQL statement. Pass it as a bound parameter.
    severity: ERROR
    languages: [ruby]
    mode: taint
    options: &options
      taint_assume_safe_indexes: true
      taint_assume_safe_booleans: true
      taint_assume_safe_numbers: true
    # Rules of this mode run only on files that fit this, so every source in this file must.
    metadata:
      input: "params|cookies|request"
    pattern-sources: &input
      - pattern-either:
          - pattern: params[...]
          - pattern: params.fetch(...)
          - pattern: params.require(...)
          - pattern: params.dig(...)
          - pattern: cookies[...]
          - pattern: request.body
          - pattern: request.raw_post
          - pattern: request.headers[...]
    pattern-sanitizers:
      - &converted
        pattern-either:
          - pattern: "$LIST.include?(...) ? $VALUE : $DEFAULT"
          - pattern: $MODEL.find_by!(...)
          - pattern: "$MODEL.find_by($FIELD: $VALUE)"
          - pattern: $VALUE.to_i
          - pattern: $VALUE.to_f
          - pattern: $VALUE.shellescape
          - pattern: $VALUE.presence_in(...)
          - pattern: Integer(...)
          - patterns:
              - pattern-either: [{ pattern: $OWNER.$F(...) }, { pattern: $F(...) }]
              - metavariable-regex:
                  metavariable: $F
                  regex: '^(h|quote\w*|find|\w*(escape|sanitize)(?!_sql_like)\w*)$'
          - patterns:
              - pattern: $TABLE.fetch(...)
              - metavariable-regex: { metavariable: $TABLE, regex: "^[A-Z_]{3,}$" }
      - &checked
        by-side-effect: true
        patterns:
          - pattern-either:
              - pattern: $LIST.include?($VALUE)
              - pattern: $VALUE.in?(...)
              - pattern: $VALUE.match?(...)
              - pattern: $PATTERN.match?($VALUE)
              - pattern: $VALUE =~ $PATTERN
              - pattern: $VALUE.start_with?(...)
              - pattern: $VALUE.to_s.start_with?(...)
          - focus-metavariable: $VALUE
    pattern-sinks:
      - patterns:
          - pattern: $MODEL.$CLAUSE($SQL, ...)
          - metavariable-regex:
              metavariable: $CLAUSE
              regex: '^(where|not|order|reorder|group|having|joins|select|pluck|from|exists\?|find_by|update_all|delete_by)$'
          - metavariable-regex: { metavariable: $SQL, regex: '^(["'']|<<|(sql|query|conditions?|clause)$)' }
          - focus-metavariable: $SQL
      - patterns:
          - pattern: $DB.$RUN($SQL, ...)
          - metavariable-regex:
              metavariable: $RUN
              regex: ^(execute|exec_query|select_(all|rows|one|value)|(find|count)_by_sql|sql)$
          - metavariable-regex: { metavariable: $SQL, regex: '^(?!\[)' }
          - focus-metavariable: $SQL

  - id: ruby-shell
    message: Outside input becomes part of a shell command. Pass it as an argument of its own.
    severity: ERROR
    languages: [ruby]
    mode: taint
    options: *options
    pattern-sources: *input
    pattern-sanitizers: [*converted, *checked]
    pattern-sinks:
      - pattern: "`...`"
      - patterns:
          - pattern-either:
              - pattern: system($COMMAND, ...)
              - pattern: exec($COMMAND, ...)
              - pattern: spawn($COMMAND, ...)
              - pattern: IO.popen($COMMAND, ...)
              - pattern: Open3.$RUN($COMMAND, ...)
          - metavariable-regex: { metavariable: $COMMAND, regex: '^(?!\[)' }
          - focus-metavariable: $COMMAND

  - id: ruby-path
    message: Outside input chooses a file's path, and "../" leads anywhere. Take only its basename, or check where it leads.
    severity: ERROR
    languages: [ruby]
    mode: taint
    options: *options
    pattern-sources: *input
    pattern-sanitizers:
      - *converted
      - *checked
      - pattern: File.basename(...)
      - pattern: $UPLOAD.tempfile
      - pattern: $UPLOAD.path
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: send_file($FILE, ...)
              - pattern: "render(file: $FILE)"
              - patterns:
                  - pattern: $FILES.$USE($FILE, ...)
                  - metavariable-regex: { metavariable: $FILES, regex: ^(File|IO|FileUtils)$ }
                  - metavariable-regex:
                      metavariable: $USE
                      regex: ^(open|new|(bin)?(read|write)|readlines|delete|rm\w*)$
          - focus-metavariable: $FILE

  - id: ruby-url
    message: Outside input chooses where a request, or the user, is sent. Check the host against a list.
    severity: ERROR
    languages: [ruby]
    mode: taint
    options: *options
    pattern-sources: *input
    pattern-sanitizers:
      - *converted
      - *checked
      - patterns:
          - pattern: $HELPER(...)
          - metavariable-regex: { metavariable: $HELPER, regex: '^(\w+_(path|url)|url_from)$' }
      - by-side-effect: true
        patterns: [{ pattern: $VALUE.host }, { focus-metavariable: $VALUE }]
      # What follows a fixed host, or a fixed path, cannot change the host.
      - pattern-regex: '"(https?://[\w.:-]+[/?]|/\w|#\{[A-Z_]+\}/)[^"\n]*"'
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: "redirect_to($URL, ..., allow_other_host: true, ...)"
              - pattern: redirect($URL)
              - patterns:
                  - pattern: $CLIENT.$SEND($URL, ...)
                  - metavariable-regex:
                      metavariable: $CLIENT
                      regex: "^(Net::HTTP|HTTParty|Faraday|RestClient|HTTP|URI)$"
                  - metavariable-regex: { metavariable: $SEND, regex: ^(get|get_response|post|post_form|open)$ }
          - focus-metavariable: $URL

  - id: ruby-html
    message: Outside input is marked as safe HTML, or is run as a template. Let the view escape it.
    severity: ERROR
    languages: [ruby]
    mode: taint
    options: *options
    pattern-sources: *input
    pattern-sanitizers: [*converted, *checked]
    pattern-sinks:
      - pattern-either:
          - pattern: $HTML.html_safe
          - pattern: raw(...)
          - pattern: ERB.new(...)
          - pattern: "render(inline: $HTML)"

  - id: ruby-eval
    message: Outside input is run as code, names a class or a method, or reaches a deserialiser that can run code.
    severity: ERROR
    languages: [ruby]
    mode: taint
    options: *options
    pattern-sources: *input
    pattern-sanitizers: [*converted, *checked]
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: eval($CODE, ...)
              - pattern: $OWNER.instance_eval($CODE, ...)
              - pattern: $OWNER.send($CODE, ...)
              - pattern: $OWNER.public_send($CODE, ...)
              - pattern: $CODE.constantize
              - pattern: Marshal.load($CODE)
              - pattern: YAML.load($CODE)
              - pattern: YAML.unsafe_load($CODE)
          - focus-metavariable: $CODE

  - id: ruby-mass-assignment
    message: Every parameter is permitted, so a caller can set any field, such as a role. List the fields.
    severity: ERROR
    languages: [ruby]
    pattern: $PARAMETERS.permit!
