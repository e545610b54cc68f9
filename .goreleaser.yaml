# Builds the packages into dist/. It publishes nothing. See docs/install.md.
version: 2
project_name: chela

env:
  - CGO_ENABLED=0
  # The version comes from the tag, through -buildvcs. Debug information would be stripped, so none is compiled.
  - GOFLAGS=-trimpath -buildvcs=true -gcflags=all=-dwarf=false

before:
  hooks:
    - sh -ec 'mkdir -p completions; for shell in bash fish zsh; do go run ./cmd/chela completion $shell > completions/chela.$shell; done'
    - sh -c 'scripts/notices.sh > NOTICES.txt'

builds:
  - main: ./cmd/chela
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    ldflags: [-s -w]
    mod_timestamp: "{{ .CommitTimestamp }}"

# `chela update` relies on these names, and on the binary lying at the archive's top.
archives:
  - name_template: "chela_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    formats: [tar.gz]
    format_overrides:
      - { goos: windows, formats: [zip] }
    files: [LICENSE, NOTICES.txt, README.md, completions/*]

checksum:
  name_template: checksums.txt

nfpms:
  - formats: [deb]
    file_name_template: "{{ .ConventionalFileName }}"
    description: Personal assistant that shows exactly what its model sees
    maintainer: The chela authors
    license: MIT
    section: utils
    dependencies: [ca-certificates]
    suggests: [bubblewrap, git, nodejs]
    contents:
      - { src: LICENSE, dst: /usr/share/doc/chela/copyright }
      - { src: NOTICES.txt, dst: /usr/share/doc/chela/NOTICES.txt }
      - { src: completions/chela.bash, dst: /usr/share/bash-completion/completions/chela }
      - { src: completions/chela.fish, dst: /usr/share/fish/vendor_completions.d/chela.fish }
      - { src: completions/chela.zsh, dst: /usr/share/zsh/vendor-completions/_chela }

changelog:
  disable: true

release:
  disable: true
