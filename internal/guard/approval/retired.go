package approval

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Earlier versions answered "always" by adding the whole program to the state folder's approvals file, where the owner may
// also write. Such an entry is retired. It bears no mark, so it is known by the form in which only chela wrote it.

// isStoredForm reports whether the text of an entry is laid out as chela laid out a pattern, with no other field.
func isStoredForm(text string) bool {
	return strings.HasPrefix(text, "{\n          \"pattern\": \"") && strings.Count(text, "\n") == 2
}

// wasRewritten reports whether chela has ever written an approvals file. That left a lock file, and sorted the keys.
func wasRewritten(path, text string) bool {
	_, err := os.Stat(path + ".lock")
	return err == nil || strings.HasPrefix(text, "{\n  \"agents\": {\n")
}

// isRetired reports whether "always" may have stored an entry of a file that chela has written. It never stored a glob, a
// launcher, or a program that the model could rewrite.
func (r *Rules) isRetired(e entry) bool {
	return e.storedForm && filepath.IsAbs(e.Pattern) && !strings.ContainsAny(e.Pattern, `*?[]{}\`) &&
		!program{path: e.Pattern}.isLauncher() && !r.files.writable.lieOnPathTo(e.Pattern)
}

// retire takes the retired entries out of a list, and notes them. They stand where the owner has chosen a security, since
// the allowlist is then what the owner asked for.
func (r *Rules) retire(entries []entry) []entry {
	for _, e := range entries {
		if r.isRetired(e) {
			r.Retired = append(r.Retired, e.Pattern)
		}
	}
	if r.Security.IsSet() {
		return entries
	}
	return slices.DeleteFunc(entries, r.isRetired)
}
