# yaml-language-server: $schema=../../schema/job.schema.json
# Two specialists read each file side by side, and another model checks what they find.
version: 1
inputs: [inputs]
straggler_seconds: 300
workers:
  - name: correctness
    role: code-review
    second_opinion: medium
  - name: security
    task: Can a user's input make this code do harm? Say how, in one sentence.
    criteria: [Names the input and where it ends up]
    constraints: { max_words: 60 }
    second_opinion: medium
