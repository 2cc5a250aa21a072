- id: arena-check
  name: arena check
  description: Runs the project's calls to a model against a simulated one, in the project's environment.
  entry: arena check
  args: [--fail-on, error]
  language: python
  types_or: [python, json, yaml, toml, ts, tsx, javascript, jsx]
  pass_filenames: false
  require_serial: true
