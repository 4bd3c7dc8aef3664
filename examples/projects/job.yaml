# yaml-language-server: $schema=../../schema/job.schema.json
# A coordinator sees only the list of files. It sends a child into each project, and puts their answers together.
version: 1
inputs: [inputs]
slices: { by: all }
workers:
  - name: coordinator
    task: |
      Which database does each project use?
      Each top folder is a project. Delegate that question once for each folder, then answer for all of them.
    model: lead
    tools: [delegate]
    output: answer
    delegation: { children: 4 }
    budget: { steps: 2 }
