#!/usr/bin/env bash
# Runs every fuzz target for the given time, and lists those that failed.
set -uo pipefail
cd "$(dirname "$0")/.."
duration=${1:?usage: fuzz.sh DURATION, such as 2m}

failed=()
while IFS=: read -r file declaration; do
  package=./$(dirname "$file") target=${declaration#func }
  echo "== $package $target"
  # A bridge is a module of its own, and the tag is for the one that has encryption.
  go test -C "$package" -tags goolm -run '^$' -fuzz "^$target\$" -fuzztime "$duration" -fuzzminimizetime 50x </dev/null | tail -n 12 ||
    failed+=("$package $target")
done < <(git grep -o '^func Fuzz\w*' -- '*_test.go')

[ ${#failed[@]} = 0 ] || { printf 'failed: %s\n' "${failed[@]}"; exit 1; }
