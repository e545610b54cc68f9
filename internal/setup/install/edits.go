package install

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strings"
	"unicode"
)

// digests maps each file's path to its SHA-256.
type digests map[string]string

func digestFiles(files []file) digests {
	d := digests{}
	for _, f := range files {
		sum := sha256.Sum256(f.data)
		d[f.name] = hex.EncodeToString(sum[:])
	}
	return d
}

// digestFolder returns the digest of everything in a folder that the user could miss, which includes dot files and links.
func digestFolder(dir string) (digests, error) {
	entries, err := listFolder(dir, func(name string) bool { return isJunk(name) || isRecord(name) })
	if err != nil {
		return nil, err
	}
	d := digests{}
	for _, e := range entries {
		d[e.name] = "not a plain file"
		if e.info.Mode().IsRegular() {
			sum := sha256.New()
			if err := e.copyTo(sum); err != nil {
				return nil, err
			}
			d[e.name] = hex.EncodeToString(sum.Sum(nil))
		}
	}
	return d, nil
}

// changed names the files that were edited, added or deleted since the baseline.
func (d digests) changed(baseline digests) []string {
	both := maps.Clone(d)
	maps.Copy(both, baseline)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(both)), func(name string) bool { return d[name] == baseline[name] })
}

// visible returns the digests without the files that the clawhub program does not look at.
func (d digests) visible() digests {
	shown := maps.Clone(d)
	maps.DeleteFunc(shown, func(name, _ string) bool { return strings.Contains("/"+name, "/.") || hasPart(name, "node_modules") })
	return shown
}

// fingerprint is the sum by which the clawhub program tells that a skill is unedited.
func (d digests) fingerprint() string {
	lines := slices.SortedFunc(maps.Keys(d.visible()), localeOrder)
	for i, name := range lines {
		lines[i] = name + ":" + d[name]
	}
	sum := sha256.Sum256([]byte(strings.Join(lines, "\n")))
	return hex.EncodeToString(sum[:])
}

// localeOrder is JavaScript's localeCompare, for ASCII. Where other names sort
// differently, the worst result is that a skill is taken for edited.
func localeOrder(a, b string) int {
	const marks = " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$"
	rank := func(r rune) rune {
		if i := strings.IndexRune(marks, r); i >= 0 {
			return rune(i)
		}
		return unicode.ToLower(r)
	}
	return cmp.Or(strings.Compare(strings.Map(rank, a), strings.Map(rank, b)), strings.Compare(b, a))
}
