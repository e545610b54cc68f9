version: "2"

formatters:
  enable: [gofmt]

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - forbidigo
    - funlen
    - gocognit
    - gocritic
    - misspell
    - modernize
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    funlen:
      lines: 60
      statements: 40
    gocognit:
      min-complexity: 20
    forbidigo:
      forbid:
        - pattern: ^time\.Sleep$
          msg: wait on a context or a channel; in tests, use synctest
    depguard:
      rules:
        prompt-is-pure:
          files: ["**/prompt/*.go", "!$test"]
          deny:
            - { pkg: os, desc: prompt takes values and touches nothing }
            - { pkg: net, desc: prompt takes values and touches nothing }
            - { pkg: time, desc: a clock in the prompt would break caching }
            - { pkg: github.com/chela-agent/chela, desc: prompt is the bottom layer }
        public-packages-stay-light:
          files: ["**/workspace/*.go", "**/skills/*.go", "**/manifest/*.go", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/chela-agent/chela/prompt
            - github.com/chela-agent/chela/internal/base/json5
            - github.com/chela-agent/chela/internal/base/manifest
            - github.com/chela-agent/chela/internal/base/textfile
            - github.com/goccy/go-yaml
        imports-point-down:
          files: ["**/internal/**", "!**/internal/ui/cli/**", "!**/internal/ui/command/**", "!**/internal/ui/report/**", "!**/internal/ui/doctor/**", "!**/internal/gateway/**", "!**/internal/ui/dashboard/**", "!$test"]
          deny:
            - { pkg: github.com/chela-agent/chela/internal/agent, desc: only interfaces call the agent }
            - { pkg: github.com/chela-agent/chela/internal/ui/cli, desc: only main calls the CLI }
  exclusions:
    presets: [std-error-handling]
    rules:
      # A table of cases is long without being complex.
      - path: _test\.go
        linters: [funlen]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
