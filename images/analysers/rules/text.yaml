# Rules that read a file as text: scripts, manifests and settings, and flaws that look alike in every language.
# A line that starts as a comment is passed over.
rules:
  - id: piped-download
    message: A download is run as it arrives, so whoever controls that address runs code here. Save it, and check its hash first.
    severity: ERROR
    languages: [regex]
    # In source code such a line is mostly advice to a person. The next rule takes the ones that are run.
    paths:
      exclude: ["*.js", "*.[cm]js", "*.jsx", "*.ts", "*.[cm]ts", "*.tsx", "*.py", "*.go", "*.java", "*.php", "*.rb"]
    patterns:
      - pattern-either:
          - pattern-regex: '\b(curl|wget)\b([^|\n;]|\\\r?\n)*\|(\s|\\)*((base64|gunzip|tee)[^|\n]*\|\s*)?(sudo\s+(-\S+\s+)*)?(env\s+)?(\w+=\S*\s+)*(/usr)?(/bin/)?((ba|z|da|k)?sh\b|(python3?|node|perl|ruby|php)(?=\s+-(\s|-|$)|\s*($|["'';&])))'
          - pattern-regex: '\b((ba|z)?sh|source|eval)\s+(-\w+\s+)?\\?["'']?(<\(|\$\(|`)\s*(curl|wget)\b'
          - pattern-regex: '(?i)\b(iwr|irm|Invoke-(WebRequest|RestMethod))\b[^|\n]*\|\s*(iex|Invoke-Expression)\b|\b(iex|Invoke-Expression)\b.*\b(DownloadString|iwr|irm)\b'
      - &not-comment { pattern-not-regex: '(?m)^\s*(#|//|\*|/\*).*' }
      - pattern-not-regex: '(?m)^\s*(echo|printf)\s+("[^"\n]*"|''[^''\n]*'')\s*(>&2)?$'

  - id: piped-download-in-code
    message: A download is run as it arrives, so whoever controls that address runs code here. Save it, and check its hash first.
    severity: ERROR
    languages: [regex]
    paths: { include: ["*.js", "*.[cm]js", "*.ts", "*.[cm]ts", "*.py", "*.go", "*.java", "*.php", "*.rb"] }
    patterns:
      - pattern-either:
          - pattern-regex: '\b(exec\w*|system|spawn\w*|run|call|check_\w+|[pP]open|Command)\s*\(\s*.{0,40}\b(curl|wget)\b[^|\n]*\|\s*(sudo )?(ba|z)?sh\b'
          - pattern-regex: '(?<![.\w])(exec|eval)\(.{0,40}\b(urlopen|requests\.get|await fetch|b64decode)\('
      - *not-comment

  - id: install-script-downloads
    message: Installing this package fetches or decodes something, and runs it.
    severity: ERROR
    languages: [regex]
    paths: { include: [package.json] }
    pattern-regex: '"(pre|post)?install"\s*:\s*".*(\b(curl|wget|base64)\b|https?://).*'

  - id: packages-unverified
    message: Packages are fetched over plain HTTP, or with their signatures ignored, so anyone on the way can replace them.
    severity: ERROR
    languages: [regex]
    paths:
      include:
        - "*.sh"
        - "*.yml"
        - "*.yaml"
        - "*Dockerfile*"
        - "*Containerfile*"
        - Makefile
        - package.json
        - .npmrc
        - "requirements*.txt"
        - pip.conf
        - pyproject.toml
        - Gemfile
        - pom.xml
        - "*.gradle"
        - "*.kts"
    patterns:
      - pattern-either:
          - pattern-regex: '(?m)(index-url[ =]+|registry[ ="]+|^\s*source\s+["'']|\bADD\s+|\bgit\+|\bmaven\s*\{\s*url[ =(a-z]*["'']|<(plugin)?[rR]epository>[\s\S]{0,200}?<url>)http://(?!localhost|127\.)'
          - pattern-regex: '\bapt(-get)?\s.*--allow-unauthenticated|\[trusted=yes\]|--nogpgcheck|apk add.*--allow-untrusted|strict-ssl[ =]+false|allowInsecureProtocol[ =(]+true'
      - *not-comment

  - id: tls-unverified
    message: The server's certificate is not checked, so anyone on the way can read and change the traffic.
    severity: ERROR
    languages: [regex]
    paths: &not-tests
      exclude:
        - test
        - tests
        - __tests__
        - spec
        - testing
        - examples
        - "*.test.*"
        - "*.spec.*"
        - "*_test.*"
        - "*_spec.*"
        - "test_*"
        - "*.d.ts"
    patterns:
      - pattern-either:
          - pattern-regex: 'rejectUnauthorized["'']?\s*:\s*false|NODE_TLS_REJECT_UNAUTHORIZED["''\]]*\s*[=:]\s*["'']?0|InsecureSkipVerify\s*[:=]\s*true'
          - pattern-regex: 'CURLOPT_SSL_VERIFYPEER\s*(,|=>)\s*(false|0)|verify_mode\s*=\s*OpenSSL::SSL::VERIFY_NONE|NoopHostnameVerifier\.INSTANCE'
          - pattern-regex: '\bcurl\s(.*\s)?(-[a-zA-Z]*k[a-zA-Z]*|--insecure)\s(?!.*(localhost|127\.0))|\bwget\s.*--no-check-certificate'
      - *not-comment

  - id: sql-quoted-value
    message: A value is pasted between quotes in an SQL statement, and a quote in it ends the string. Pass it as a bound parameter.
    severity: ERROR
    languages: [regex]
    paths: *not-tests
    patterns:
      - pattern-either:
          # As in: name = '${name}', name = '#{name}', name = '" + name
          - pattern-regex: '\b(WHERE|AND|OR|SET)\s+[\w.()]+\s*(=|I?LIKE)\s*''%?([$#]\{(?![A-Z_]+\}|.{0,20}(?i:escape|quote))|"\s*[+.]\s*\$?(?!.{0,20}(?i:escape|quote))[a-z])'
          # As in: f"... name = '{name}'", "... name = '%s'" % name
          - pattern-regex: '(\bf|\$)"[^"\n]*\b(WHERE|AND|OR|SET)\s+[\w.()]+\s*(=|I?LIKE)\s*''%?\{[a-z]'
          - pattern-regex: '\b(WHERE|AND|OR|SET)\s+[\w.()]+\s*(=|I?LIKE)\s*''%*(%[sv]|\{\})%*'''
      - *not-comment

  - id: open-to-everyone
    message: This setting lets anyone in, or grants every right.
    severity: ERROR
    languages: [regex]
    paths:
      include: ["*.tf", "*.yml", "*.yaml"]
      exclude: [test, tests, examples]
    patterns:
      - pattern-either:
          - pattern-regex: '\bacl\s*=\s*"public-read(-write)?"|\bpublicly_accessible\s*=\s*true|"allUsers"'
          - pattern-regex: '(?i)\bactions?"?\s*[=:]\s*\[?\s*["'']\*["''](?![^}]*Deny)'
          - pattern-regex: '\bPrincipal"?\s*[=:]\s*(\{\s*"?AWS"?\s*[=:]\s*)?["'']\*["''](?![^}]*Condition)'
          - pattern-regex: 'from_port\s*=\s*(22|3389|3306|5432|6379|27017|9200)\b[^}]*"0\.0\.0\.0/0"'
          - pattern-regex: '(?m)^\s*privileged:\s*true|\bname:\s*(cluster-admin|system:(anonymous|unauthenticated))\s*$'
      - *not-comment

  - id: environment-exposed
    message: The whole environment is logged or sent, with every secret that is in it.
    severity: ERROR
    languages: [regex]
    paths: *not-tests
    patterns:
      - pattern-regex: '\b((console|logger|log|logging)\.\w+|res\.(status\(\d+\)\.)?(json|send)|jsonify|JsonResponse)\((?![^\n]*\b(keys|in)\b)([^(\n]|\b(stringify|dumps|dict|str|inspect)\()*?(?<![\w.])(process\.env|os\.environ|os\.Environ\(\))\s*[,)}]'
      - *not-comment
