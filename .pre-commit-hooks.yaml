- id: envbuild-lint
  name: envbuild lint
  description: Report credentials and unsafe saved values in scenarios, captures and environments.
  entry: envbuild lint --skip-unknown
  language: python
  files: \.(json|jsonl|har|flows?|mitm|ya?ml|gz|zip)$
  require_serial: true
