- id: arena-check
  name: arena check
  description: Checks what frameworks and providers do to the project's output types and tools.
  entry: arena check
  args: [--fail-on, error]
  language: python
  types_or: [python, json, yaml, toml, ts, tsx, javascript, jsx]
  pass_filenames: false
  require_serial: true
