version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilnesserr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    # Imports run down the layout in docs/architecture.md.
    depguard:
      rules:
        product:
          files:
            - "**/internal/**"
            - "**/cmd/**"
            - "!**/internal/testenv/**"
            - "!**/internal/e2e/**"
            - "!**/cmd/demo/**"
            - "!**/kittest/**"
            - "!$test"
          deny:
            - {pkg: github.com/stateward/stateward/internal/testenv, desc: "this is only for tests and the demo"}
            - {pkg: github.com/stateward/stateward/internal/e2e, desc: "this is only for tests and the demo"}
            - {pkg: github.com/stateward/stateward/internal/contract/contracttest, desc: "this is only for tests and the demo"}
            - {pkg: github.com/vektah/gqlparser, desc: "this is only for the simulator"}
        cli:
          files:
            - "**/internal/cli/**"
            - "!$test"
          deny:
            - {pkg: github.com/stateward/stateward/internal/action, desc: "one program does not import another"}
            - {pkg: github.com/stateward/stateward/internal/bot, desc: "one program does not import another"}
        action:
          files:
            - "**/internal/action/**"
            - "!$test"
          deny:
            - {pkg: github.com/stateward/stateward/internal/cli, desc: "one program does not import another"}
            - {pkg: github.com/stateward/stateward/internal/bot, desc: "one program does not import another"}
        bot:
          files:
            - "**/internal/bot/**"
            - "!$test"
          deny:
            - {pkg: github.com/stateward/stateward/internal/cli, desc: "one program does not import another"}
            - {pkg: github.com/stateward/stateward/internal/action, desc: "one program does not import another"}
        github:
          files:
            - "**/internal/github/**"
            - "!$test"
          deny:
            - {pkg: github.com/stateward/stateward/internal/cli, desc: "github knows no program, no checkout and no format"}
            - {pkg: github.com/stateward/stateward/internal/action, desc: "github knows no program, no checkout and no format"}
            - {pkg: github.com/stateward/stateward/internal/bot, desc: "github knows no program, no checkout and no format"}
            - {pkg: github.com/stateward/stateward/internal/checkout, desc: "github knows no program, no checkout and no format"}
            - {pkg: github.com/stateward/stateward/internal/format, desc: "github knows no program, no checkout and no format"}
        checkout:
          files:
            - "**/internal/checkout/**"
            - "!$test"
          deny:
            - {pkg: github.com/stateward/stateward/internal/cli, desc: "checkout knows no program, no GitHub and no format"}
            - {pkg: github.com/stateward/stateward/internal/action, desc: "checkout knows no program, no GitHub and no format"}
            - {pkg: github.com/stateward/stateward/internal/bot, desc: "checkout knows no program, no GitHub and no format"}
            - {pkg: github.com/stateward/stateward/internal/github/, desc: "checkout knows no program, no GitHub and no format"}
            - {pkg: github.com/stateward/stateward/internal/format, desc: "checkout knows no program, no GitHub and no format"}
        format:
          files:
            - "**/internal/format/**"
            - "!$test"
          deny:
            - {pkg: github.com/stateward/stateward/internal/cli, desc: "a format knows no program, no GitHub and no checkout"}
            - {pkg: github.com/stateward/stateward/internal/action, desc: "a format knows no program, no GitHub and no checkout"}
            - {pkg: github.com/stateward/stateward/internal/bot, desc: "a format knows no program, no GitHub and no checkout"}
            - {pkg: github.com/stateward/stateward/internal/github/, desc: "a format knows no program, no GitHub and no checkout"}
            - {pkg: github.com/stateward/stateward/internal/checkout, desc: "a format knows no program, no GitHub and no checkout"}
        engine:
          files:
            - "**/internal/engine/**"
            - "!$test"
          deny:
            - {pkg: github.com/stateward/stateward/internal/cli, desc: "the engine knows no program, no GitHub, no checkout and no format"}
            - {pkg: github.com/stateward/stateward/internal/action, desc: "the engine knows no program, no GitHub, no checkout and no format"}
            - {pkg: github.com/stateward/stateward/internal/bot, desc: "the engine knows no program, no GitHub, no checkout and no format"}
            - {pkg: github.com/stateward/stateward/internal/github/, desc: "the engine knows no program, no GitHub, no checkout and no format"}
            - {pkg: github.com/stateward/stateward/internal/checkout, desc: "the engine knows no program, no GitHub, no checkout and no format"}
            - {pkg: github.com/stateward/stateward/internal/format, desc: "the engine knows no program, no GitHub, no checkout and no format"}
        contract:
          files:
            - "**/internal/contract/**"
            - "!$test"
          deny:
            - {pkg: github.com/stateward/stateward/internal/cli, desc: "contract imports nothing that is above it"}
            - {pkg: github.com/stateward/stateward/internal/action, desc: "contract imports nothing that is above it"}
            - {pkg: github.com/stateward/stateward/internal/bot, desc: "contract imports nothing that is above it"}
            - {pkg: github.com/stateward/stateward/internal/github/, desc: "contract imports nothing that is above it"}
            - {pkg: github.com/stateward/stateward/internal/checkout, desc: "contract imports nothing that is above it"}
            - {pkg: github.com/stateward/stateward/internal/format, desc: "contract imports nothing that is above it"}
            - {pkg: github.com/stateward/stateward/internal/engine, desc: "contract imports nothing that is above it"}
        bottom:
          files:
            - "**/internal/githubactions/**"
            - "**/internal/exit/**"
            - "${config-path}/state/**"
            - "${config-path}/render/**"
            - "${config-path}/schema/**"
            - "!$test"
          deny:
            - {pkg: github.com/stateward/stateward/internal, desc: "this package imports nothing from internal"}
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable:
    - gofmt
