# Both read perpend.toml, and need no model.
- id: perpend-frozen
  name: Translations are up to date
  entry: perpend translate --frozen
  language: python
  pass_filenames: false
  always_run: true
- id: perpend-check
  name: Translations pass their checks
  entry: perpend check
  language: python
  pass_filenames: false
  always_run: true
