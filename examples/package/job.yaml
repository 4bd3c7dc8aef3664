# yaml-language-server: $schema=../../schema/job.schema.json
# A worker with a shell, and no network, looks into a package before you install it.
version: 1
inputs: [inputs]
ignore_files: false # or a .gitignore among the inputs could hide a file
slices: { by: directory }
workers:
  - name: inspect
    task: |
      What does this package do when it is installed, and is that safe?
      Use the shell first, for example `grep -n install package.json`. Severity is "high" if it reads private files.
    tools: [shell]
    budget: { steps: 2 }
