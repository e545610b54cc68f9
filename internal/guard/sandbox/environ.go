package sandbox

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func checkVariables(env []string) error {
	for _, variable := range env {
		if name, _, ok := strings.Cut(variable, "="); !ok || !syntax.ValidName(name) {
			return fmt.Errorf("environment variable %q needs a value, and a name of letters, digits and _", name)
		}
	}
	return nil
}

// lastValues returns NAME=value pairs with each name once, and its last value.
func lastValues(env []string) (pairs []string) {
	seen := map[string]bool{}
	for _, pair := range slices.Backward(env) {
		name, _, _ := strings.Cut(pair, "=")
		if !seen[name] {
			seen[name], pairs = true, append(pairs, pair)
		}
	}
	slices.Reverse(pairs)
	return pairs
}

// PathWith returns the PATH variable of env, with dir in front.
func PathWith(dir string, env []string) string {
	for _, pair := range slices.Backward(env) {
		if path, isPath := strings.CutPrefix(pair, "PATH="); isPath {
			return "PATH=" + dir + string(os.PathListSeparator) + path
		}
	}
	return "PATH=" + dir + ":/usr/local/bin:/usr/bin:/bin"
}
