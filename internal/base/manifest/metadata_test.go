package manifest

import (
	"slices"
	"testing"
)

// FuzzMetadata starts nearer to the YAML library than the fuzzing of whole skills does.
func FuzzMetadata(f *testing.F) {
	f.Add("a: &a [x, 'y']\nopenclaw: !!map\n  ? os\n  : *a\n  requires:\n    env:\n    - name: |\n        A\n")
	f.Add(`{openclaw: {os: [linux], "requires": {bins: "a\u0062"}}} # c`)
	f.Fuzz(func(t *testing.T, text string) {
		m, err := parseMetadata(field{raw: text})
		if slices.Contains(slices.Concat(m.Needs.Env, m.Events), "") || err != nil && !mayHoldGate(text) {
			t.Errorf("got %+v, %v", m, err)
		}
	})
}
