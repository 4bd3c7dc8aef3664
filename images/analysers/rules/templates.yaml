# Templates in which escaping is turned off. A layout's slot, and a value whose name says that it is markup, are passed over.
rules:
  - id: template-unescaped
    message: This value is written into the page unescaped. If a user can choose any of it, they can run script there.
    severity: ERROR
    languages: [regex]
    paths:
      include:
        - "*.html"
        - "*.htm"
        - "*.jinja"
        - "*.jinja2"
        - "*.j2"
        - "*.njk"
        - "*.twig"
        - "*.hbs"
        - "*.handlebars"
        - "*.mustache"
        - "*.ejs"
        - "*.erb"
        - "*.pug"
        - "*.jade"
        - "*.vue"
        - "*.svelte"
        - "*.blade.php"
        - "*.jsp"
        - "*.cshtml"
      exclude: [test, tests, __tests__, spec, fixtures]
    patterns:
      - pattern-either:
          # Jinja, Django, Nunjucks, Twig
          - pattern-regex: '\{\{-?\s*(?![\s"''])[^{}\n]*\|\s*(safe|safeseq|raw)\b[^{}\n]*\}\}'
          - pattern-regex: '\{%-?\s*autoescape\s+(false|False|off)\b'
          # Handlebars, Mustache, Blade, Svelte
          - pattern-regex: '\{\{\{\s*[\w.]+\s*\}\}\}|\{\{&[^{}\n]+\}\}|\{!!.+?!!\}|\{@html\s[^{}\n]+\}'
          # ERB, Vue, Thymeleaf, JSP, Razor
          - pattern-regex: '<%=(=|\s*raw\b|(?![^%\n]*["'']\.html_safe)[^%\n]*\.html_safe)[^%\n]*%>'
          - pattern-regex: '\b(v-html|th:utext)="[^"\n]*"|\bescapeXml="false"|@Html\.Raw\([^()\n]*\)'
      - &markup
        pattern-not-regex: '(\{\{[{&-]?|\{!!|\{@html|<%(-|==|=\s*raw)|v-html="|th:utext="|Raw\(|!\{|!=)\s*(\$?(body|content|yield|slot|toc|head|scripts|styles)\b(?![.\[])|[^{}%"\n]*(?i:html(?!_safe)|markup|rendered|svg|icon|\bform\b|csrf|json|saniti[sz]|purif|bleach|escape|\|\s*e\b|\b(include|partial|render|t|_|__|trans)\s*[( ]))'

  - id: template-unescaped-ejs
    message: This value is written into the page unescaped. If a user can choose any of it, they can run script there.
    severity: ERROR
    languages: [regex]
    paths: { include: ["*.ejs"], exclude: [test, tests, __tests__, spec, fixtures] }
    patterns: [{ pattern-regex: '<%-\s*[a-z][^%\n]*%>' }, *markup]

  - id: template-unescaped-pug
    message: This value is written into the page unescaped. If a user can choose any of it, they can run script there.
    severity: ERROR
    languages: [regex]
    paths: { include: ["*.pug", "*.jade"], exclude: [test, tests, __tests__, spec, fixtures] }
    patterns: [{ pattern-regex: '(?m)!\{[^{}\n]+\}|^[ \t]*[\w.#-]*(\([^\n]*\))?!=[ ]*[a-z][\w.]*' }, *markup]
