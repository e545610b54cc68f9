#!/usr/bin/env bash
# Prints the licences and notices of the modules that are linked into chela on any system, to be passed on with a binary.
# It fails if a module has none.
set -euo pipefail
cd "$(dirname "$0")/.."

format='{{with .Module}}{{if not .Main}}{{.Path}}@{{.Version}} {{.Dir}}{{end}}{{end}}'
modules=$(for system in linux darwin windows; do
  GOOS=$system CGO_ENABLED=0 go list -deps -f "$format" ./cmd/chela || exit
done | LC_ALL=C sort -u)

cat <<'END'
chela's binary holds the Go modules below, unchanged, and Go's standard library, which has the licence of golang.org/x/sys.
`go mod download NAME@VERSION` gets the source of any of them. That includes River, which is under the Mozilla Public License 2.0.

It also holds PDFium, as go-pdfium built it. The notices of PDFium and of its own libraries are in its source, at
https://pdfium.googlesource.com/pdfium. Model prices come from https://github.com/BerriAI/litellm, under the MIT licence.
END
while read -r module folder; do
  cd "$folder"
  files=$(find . -name testdata -prune -o -type f ! -name '*.go' \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) -print)
  [ -n "$files" ] || { echo "$module has no licence file" >&2 && exit 1; }
  while read -r file; do
    printf '\n======== %s: %s\n\n' "$module" "${file#./}"
    cat "$file"
  done < <(LC_ALL=C sort <<<"$files")
done <<<"$modules"
