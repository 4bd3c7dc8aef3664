# yaml-language-server: $schema=../../schema/job.schema.json
# Runs each script that you would not run yourself, and reports how it ended. No model is needed.
version: 1
inputs: [inputs]
slices: { by: file }
workers:
  - name: try
    command:
      - sh
      - -c
      - 'sh ./*.sh >/tmp/out 2>&1; printf ''{"exit_code": %d, "refused_writes": %d}'' $? "$(grep -c Read-only /tmp/out)"'
    output:
      type: object
      properties: { exit_code: { type: integer }, refused_writes: { type: integer } }
      required: [exit_code, refused_writes]
    budget: { seconds: 10, memory_mb: 128 }
