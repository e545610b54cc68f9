package files

import (
	"fmt"
	"path/filepath"
	"strings"
)

// withSimilarNames adds to the error of a missing file the names in its folder that the model may have meant.
// It shows no more than the run would get by reading the folder.
func (f Files) withSimilarNames(path string, missing error) error {
	const maxNames = 5
	folder, err := f.Read(filepath.Dir(path))
	if err != nil {
		return missing
	}
	if folder.Content != nil {
		folder.Content.Close()
	}
	var similar []string
	for _, name := range folder.Names {
		if len(similar) < maxNames && isSimilar(name, filepath.Base(path)) {
			similar = append(similar, name)
		}
	}
	if len(similar) == 0 {
		return missing
	}
	return fmt.Errorf("%w; its folder has %q", missing, similar)
}

// isSimilar reports whether one name holds the other, letter case and extensions aside.
func isSimilar(a, b string) bool {
	const minBytes = 3 // A shorter part is in too many names.
	stem := func(name string) string {
		name = strings.TrimSuffix(name, "/")
		return strings.ToLower(strings.TrimSuffix(name, filepath.Ext(name)))
	}
	a, b = stem(a), stem(b)
	return min(len(a), len(b)) >= minBytes && (strings.Contains(a, b) || strings.Contains(b, a))
}
