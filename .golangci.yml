version: "2"
run:
  build-tags: [deploy, faults]
linters:
  default: standard
  enable:
    - errorlint
    - unconvert
    - unparam
  exclusions:
    presets:
      - std-error-handling
formatters:
  enable:
    - gofmt
