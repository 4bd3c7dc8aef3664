# yaml-language-server: $schema=../../schema/job.schema.json
# Runs a package's install script in a sealed container, and reports what it tried. It needs no model.
version: 1
inputs: [../stranger/tiny-colors]
slices: { by: all }
workers:
  - name: install
    command: [npm, run, postinstall, --no-update-notifier]
    workspace: true
    watch: true
