version: "2"
run:
  tests: true
linters:
  default: standard
  enable: [errorlint, gocritic, intrange, misspell, modernize, nilerr, revive, unconvert, unparam, usetesting, wastedassign]
  settings:
    misspell:
      ignore-rules: [neighbour, neighbours]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt]
