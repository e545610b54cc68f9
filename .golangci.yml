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
          list-mode: lax
          allow: [github.com/chela-agent/chela/internal/base/tokens$]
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
        bridge-needs-only-the-standard-library:
          files: ["**/internal/base/linerpc/*.go", "${base-path}/bridge/**", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/chela-agent/chela/bridge
            - github.com/chela-agent/chela/internal/base/linerpc
        # Each layer may import only itself and those below it, in the order of docs/architecture.md.
        layer-ui:
          files: ["**/internal/ui/**", "!$test", "!**/*test/*.go"]
          deny:
            - { pkg: github.com/chela-agent/chela/internal/app, desc: app is above ui }
        layer-setup:
          files: ["**/internal/setup/**", "!$test", "!**/*test/*.go"]
          deny:
            - { pkg: github.com/chela-agent/chela/internal/app, desc: app is above setup }
            - { pkg: github.com/chela-agent/chela/internal/ui, desc: ui is above setup }
        layer-gateway:
          files: ["**/internal/gateway/**", "!$test", "!**/*test/*.go"]
          deny:
            - { pkg: github.com/chela-agent/chela/internal/app, desc: app is above gateway }
            - { pkg: github.com/chela-agent/chela/internal/ui, desc: ui is above gateway }
            - { pkg: github.com/chela-agent/chela/internal/setup, desc: setup is above gateway }
        layer-channel:
          files: ["**/internal/channel/**", "!$test", "!**/*test/*.go"]
          deny:
            - { pkg: github.com/chela-agent/chela/internal/app, desc: app is above channel }
            - { pkg: github.com/chela-agent/chela/internal/ui, desc: ui is above channel }
            - { pkg: github.com/chela-agent/chela/internal/setup, desc: setup is above channel }
            - { pkg: github.com/chela-agent/chela/internal/gateway, desc: gateway is above channel }
        layer-agent:
          files: ["**/internal/agent/**", "!$test", "!**/*test/*.go"]
          deny:
            - { pkg: github.com/chela-agent/chela/internal/app, desc: app is above agent }
            - { pkg: github.com/chela-agent/chela/internal/ui, desc: ui is above agent }
            - { pkg: github.com/chela-agent/chela/internal/setup, desc: setup is above agent }
            - { pkg: github.com/chela-agent/chela/internal/gateway, desc: gateway is above agent }
            - { pkg: github.com/chela-agent/chela/internal/channel, desc: channel is above agent }
        layer-tool:
          files: ["**/internal/tool/**", "!$test", "!**/*test/*.go"]
          deny:
            - { pkg: github.com/chela-agent/chela/internal/app, desc: app is above tool }
            - { pkg: github.com/chela-agent/chela/internal/ui, desc: ui is above tool }
            - { pkg: github.com/chela-agent/chela/internal/setup, desc: setup is above tool }
            - { pkg: github.com/chela-agent/chela/internal/gateway, desc: gateway is above tool }
            - { pkg: github.com/chela-agent/chela/internal/channel, desc: channel is above tool }
            - { pkg: github.com/chela-agent/chela/internal/agent, desc: agent is above tool }
        layer-hooks:
          files: ["**/internal/hooks/**", "!$test", "!**/*test/*.go"]
          deny:
            - { pkg: github.com/chela-agent/chela/internal/app, desc: app is above hooks }
            - { pkg: github.com/chela-agent/chela/internal/ui, desc: ui is above hooks }
            - { pkg: github.com/chela-agent/chela/internal/setup, desc: setup is above hooks }
            - { pkg: github.com/chela-agent/chela/internal/gateway, desc: gateway is above hooks }
            - { pkg: github.com/chela-agent/chela/internal/channel, desc: channel is above hooks }
            - { pkg: github.com/chela-agent/chela/internal/agent, desc: agent is above hooks }
            - { pkg: github.com/chela-agent/chela/internal/tool, desc: tool is above hooks }
        layer-memory:
          files: ["**/internal/memory/**", "!$test", "!**/*test/*.go"]
          deny:
            - { pkg: github.com/chela-agent/chela/internal/app, desc: app is above memory }
            - { pkg: github.com/chela-agent/chela/internal/ui, desc: ui is above memory }
            - { pkg: github.com/chela-agent/chela/internal/setup, desc: setup is above memory }
            - { pkg: github.com/chela-agent/chela/internal/gateway, desc: gateway is above memory }
            - { pkg: github.com/chela-agent/chela/internal/channel, desc: channel is above memory }
            - { pkg: github.com/chela-agent/chela/internal/agent, desc: agent is above memory }
            - { pkg: github.com/chela-agent/chela/internal/tool, desc: tool is above memory }
            - { pkg: github.com/chela-agent/chela/internal/hooks, desc: hooks is above memory }
        layer-guard:
          files: ["**/internal/guard/**", "!$test", "!**/*test/*.go"]
          deny:
            - { pkg: github.com/chela-agent/chela/internal/app, desc: app is above guard }
            - { pkg: github.com/chela-agent/chela/internal/ui, desc: ui is above guard }
            - { pkg: github.com/chela-agent/chela/internal/setup, desc: setup is above guard }
            - { pkg: github.com/chela-agent/chela/internal/gateway, desc: gateway is above guard }
            - { pkg: github.com/chela-agent/chela/internal/channel, desc: channel is above guard }
            - { pkg: github.com/chela-agent/chela/internal/agent, desc: agent is above guard }
            - { pkg: github.com/chela-agent/chela/internal/tool, desc: tool is above guard }
            - { pkg: github.com/chela-agent/chela/internal/hooks, desc: hooks is above guard }
            - { pkg: github.com/chela-agent/chela/internal/memory, desc: memory is above guard }
        layer-provider:
          files: ["**/internal/provider/**", "!$test", "!**/*test/*.go"]
          deny:
            - { pkg: github.com/chela-agent/chela/internal/app, desc: app is above provider }
            - { pkg: github.com/chela-agent/chela/internal/ui, desc: ui is above provider }
            - { pkg: github.com/chela-agent/chela/internal/setup, desc: setup is above provider }
            - { pkg: github.com/chela-agent/chela/internal/gateway, desc: gateway is above provider }
            - { pkg: github.com/chela-agent/chela/internal/channel, desc: channel is above provider }
            - { pkg: github.com/chela-agent/chela/internal/agent, desc: agent is above provider }
            - { pkg: github.com/chela-agent/chela/internal/tool, desc: tool is above provider }
            - { pkg: github.com/chela-agent/chela/internal/hooks, desc: hooks is above provider }
            - { pkg: github.com/chela-agent/chela/internal/memory, desc: memory is above provider }
            - { pkg: github.com/chela-agent/chela/internal/guard, desc: guard is above provider }
        layer-store:
          files: ["**/internal/store/**", "!$test", "!**/*test/*.go"]
          deny:
            - { pkg: github.com/chela-agent/chela/internal/app, desc: app is above store }
            - { pkg: github.com/chela-agent/chela/internal/ui, desc: ui is above store }
            - { pkg: github.com/chela-agent/chela/internal/setup, desc: setup is above store }
            - { pkg: github.com/chela-agent/chela/internal/gateway, desc: gateway is above store }
            - { pkg: github.com/chela-agent/chela/internal/channel, desc: channel is above store }
            - { pkg: github.com/chela-agent/chela/internal/agent, desc: agent is above store }
            - { pkg: github.com/chela-agent/chela/internal/tool, desc: tool is above store }
            - { pkg: github.com/chela-agent/chela/internal/hooks, desc: hooks is above store }
            - { pkg: github.com/chela-agent/chela/internal/memory, desc: memory is above store }
            - { pkg: github.com/chela-agent/chela/internal/guard, desc: guard is above store }
            - { pkg: github.com/chela-agent/chela/internal/provider, desc: provider is above store }
        layer-config:
          files: ["**/internal/config/**", "!$test", "!**/*test/*.go"]
          deny:
            - { pkg: github.com/chela-agent/chela/internal/app, desc: app is above config }
            - { pkg: github.com/chela-agent/chela/internal/ui, desc: ui is above config }
            - { pkg: github.com/chela-agent/chela/internal/setup, desc: setup is above config }
            - { pkg: github.com/chela-agent/chela/internal/gateway, desc: gateway is above config }
            - { pkg: github.com/chela-agent/chela/internal/channel, desc: channel is above config }
            - { pkg: github.com/chela-agent/chela/internal/agent, desc: agent is above config }
            - { pkg: github.com/chela-agent/chela/internal/tool, desc: tool is above config }
            - { pkg: github.com/chela-agent/chela/internal/hooks, desc: hooks is above config }
            - { pkg: github.com/chela-agent/chela/internal/memory, desc: memory is above config }
            - { pkg: github.com/chela-agent/chela/internal/guard, desc: guard is above config }
            - { pkg: github.com/chela-agent/chela/internal/provider, desc: provider is above config }
            - { pkg: github.com/chela-agent/chela/internal/store, desc: store is above config }
        layer-base:
          files: ["**/internal/base/**", "!$test", "!**/*test/*.go"]
          deny:
            - { pkg: github.com/chela-agent/chela/internal/app, desc: app is above base }
            - { pkg: github.com/chela-agent/chela/internal/ui, desc: ui is above base }
            - { pkg: github.com/chela-agent/chela/internal/setup, desc: setup is above base }
            - { pkg: github.com/chela-agent/chela/internal/gateway, desc: gateway is above base }
            - { pkg: github.com/chela-agent/chela/internal/channel, desc: channel is above base }
            - { pkg: github.com/chela-agent/chela/internal/agent, desc: agent is above base }
            - { pkg: github.com/chela-agent/chela/internal/tool, desc: tool is above base }
            - { pkg: github.com/chela-agent/chela/internal/hooks, desc: hooks is above base }
            - { pkg: github.com/chela-agent/chela/internal/memory, desc: memory is above base }
            - { pkg: github.com/chela-agent/chela/internal/guard, desc: guard is above base }
            - { pkg: github.com/chela-agent/chela/internal/provider, desc: provider is above base }
            - { pkg: github.com/chela-agent/chela/internal/store, desc: store is above base }
            - { pkg: github.com/chela-agent/chela/internal/config, desc: config is above base }
        only-tests-use-testutil:
          files: ["**/internal/**", "**/cmd/**", "!$test", "!**/*test/*.go", "!**/internal/testutil/**", "!**/bench/**"]
          deny:
            - { pkg: github.com/chela-agent/chela/internal/testutil, desc: it is for tests }
  exclusions:
    presets: [std-error-handling]
    rules:
      # A table of cases is long without being complex.
      - path: _test\.go
        linters: [funlen]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
