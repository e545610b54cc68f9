// Package drift finds what has changed in OpenClaw's config since chela.json was copied from it,
// and merges those changes with the ones that were made to the copy.
package drift

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/base/json5"
	"github.com/chela-agent/chela/internal/config/schema"
	"github.com/chela-agent/chela/internal/config/source"
	"github.com/chela-agent/chela/internal/config/tree"
)

// A Drift is how OpenClaw's config has changed since chela.json was copied from it.
// The zero value means that chela.json lacks nothing.
type Drift struct {
	// Original is OpenClaw's file.
	Original string
	// Changes are those that the copy lacks, among the keys that chela reads.
	Changes []tree.Change
	// Err says why the original cannot be compared.
	Err error
	// Current is the original as it now is, or nil if it was not compared.
	Current *json5.Value

	// guessed says that the copy has no baseline, so Changes include those made to the copy itself.
	guessed bool
	merged  *json5.Value // the copy with the changes taken over
}

// Find compares OpenClaw's files as they now are with the config in src, in the keys of a schema.
// It reads nothing unless chela.json is a copy.
func Find(src *source.Source, keys *schema.Schema) Drift {
	if len(src.Originals) == 0 {
		return Drift{}
	}
	base := readBaseline(src)
	if _, err := os.Stat(base.original); errors.Is(err, fs.ErrNotExist) {
		return Drift{} // OpenClaw was removed, which changes no setting.
	}
	d := Drift{Original: base.original, guessed: base.digests == nil}
	if d.guessed && !originalIsNewer(src) {
		return Drift{}
	}
	original, err := src.ReadOther(base.original, nil)
	if err == nil {
		err = original.CheckIneffective(keys)
	}
	if err != nil {
		d.Err = err
		return d
	}
	if original.Root.Kind != json5.Object || len(original.Root.Children) == 0 {
		return Drift{} // An editor has emptied the file, and is about to write it.
	}
	ours := src.Root.Value()
	d.Current = original.Root.Value()
	d.merged = d.Current
	if !d.guessed {
		d.merged = mergeChanges(base.digests, d.Current, ours)
	}
	d.Changes = slices.DeleteFunc(tree.Diff(ours, d.merged), func(change tree.Change) bool {
		// Under sandbox even an unsupported key matters, since a limit that cannot be enforced stops commands.
		return !keys.Supports(change.Path) && !slices.Contains(change.Path, "sandbox")
	})
	return d
}

// MayNarrow reports whether a change is in a section that says who and what is let in.
func (d Drift) MayNarrow() bool {
	limitsAccess := func(name string) bool {
		return schema.IsGuardKey(name) || slices.Contains([]string{"channels", "commands", "gateway", "enabled"}, name)
	}
	return slices.ContainsFunc(d.Changes, func(c tree.Change) bool { return slices.ContainsFunc(c.Path, limitsAccess) })
}

// Paths lists the files whose change can alter the result of [Find], beside the config's own.
func Paths(src *source.Source) []string {
	if len(src.Originals) == 0 {
		return nil
	}
	return append(slices.Clone(src.Originals), baselineFile(src))
}

// Notice tells the owner what has no effect and how to take it over, or is "" if nothing is amiss. It holds no value from the config.
func (d Drift) Notice() string {
	if d.Problem() == "" {
		return ""
	}
	return d.Original + ": " + d.Problem() + "; " + d.Fix()
}

// Problem is the first half of [Drift.Notice], without the file's name.
func (d Drift) Problem() string {
	switch {
	case d.Err != nil:
		return "was changed, and cannot be compared with chela's copy of it: " + d.Err.Error()
	case len(d.Changes) == 0:
		return ""
	case d.guessed:
		return "was changed, but chela reads only its copy, chela.json, and the two differ in " + d.keys()
	}
	return "was changed, but chela reads only its copy, chela.json, so this has no effect: " + d.keys()
}

// Fix is the second half of [Drift.Notice].
func (d Drift) Fix() string {
	switch {
	case d.Err != nil:
		return "correct that file, or remove it if you no longer use OpenClaw"
	case d.guessed:
		return "run `chela config sync KEY...` to take those that you name over, or `chela config sync --keep` to take none"
	}
	return "run `chela config sync` to take it over, or `chela config sync --keep` to leave chela.json as it is"
}

// keys names the changes, and first those that shorten a list, as when a sender is no longer allowed.
func (d Drift) keys() string {
	const most = 8
	var removals, others []string
	form := "%s (%d removed)"
	if d.guessed {
		form = "%s (%d only in chela.json)"
	}
	for _, change := range d.Changes {
		kept := func(item *json5.Value) bool { return hasEqual(tree.OrEmpty(change.New).Items, item) }
		removed := slices.DeleteFunc(slices.Clone(tree.OrEmpty(change.Old).Items), kept)
		if len(removed) > 0 {
			removals = append(removals, fmt.Sprintf(form, change.Path, len(removed)))
		} else {
			others = append(others, change.Path.String())
		}
	}
	keys := slices.Concat(removals, others)
	if len(keys) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(keys[:most], ", "), len(keys)-most)
	}
	return strings.Join(keys, ", ")
}

// originalIsNewer stands in for a baseline, which copies made by earlier versions lack. The copy is no younger than its oldest backup.
func originalIsNewer(src *source.Source) bool {
	versions := append(source.Backups(src.File), src.File)
	for _, path := range src.Originals {
		original, err := os.Stat(path)
		if err != nil {
			continue
		}
		for _, version := range versions {
			copied, err := os.Stat(version)
			if err == nil && original.ModTime().After(copied.ModTime()) {
				return true
			}
		}
	}
	return false
}

// A Selection says which changes [Drift.Apply] takes over. The zero value takes all.
type Selection struct {
	None bool
	Only []tree.Path
}

// Apply returns ours, which it may change, with the selected changes.
func (d Drift) Apply(ours *json5.Value, take Selection) (*json5.Value, error) {
	switch {
	case d.Err != nil:
		return nil, d.Err
	case take.None || len(d.Changes) == 0:
		return ours, nil
	case len(take.Only) == 0 && d.guessed:
		return nil, fmt.Errorf("chela has no record of what %s held when it was copied, so name the keys to take over, from %s",
			filepath.Base(d.Original), d.keys())
	case len(take.Only) == 0:
		return d.merged, nil
	}
	for _, path := range take.Only {
		value := path.In(d.merged)
		if json5.Equal(value, path.In(ours)) {
			return nil, fmt.Errorf("%s is not among the changes, which are %s", path, d.keys())
		}
		if value == nil {
			path.Unset(ours)
		} else if err := path.Set(ours, value); err != nil {
			return nil, err
		}
	}
	return ours, nil
}
