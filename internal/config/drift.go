package config

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/base/atomicfile"
	"github.com/chela-agent/chela/internal/base/json5"
)

// A Drift is how OpenClaw's config has changed since chela.json was copied from it.
// The zero value means that chela.json lacks nothing.
type Drift struct {
	// Original is OpenClaw's file.
	Original string
	// Changes are those that the copy lacks, among the keys that chela reads.
	Changes []Change
	// Err says why the original cannot be compared.
	Err error

	// guessed says that the copy has no baseline, so Changes include those made to the copy itself.
	guessed bool
	theirs  *json5.Value // the original as it now is
	merged  *json5.Value // the copy with the changes taken over
}

// Drift compares the files as they now are with this config. It reads nothing unless chela.json is a copy.
func (c *Config) Drift() Drift {
	if len(c.where.originals) == 0 {
		return Drift{}
	}
	base := c.readBaseline()
	original := &Config{Path: base.original, host: c.host, where: c.where, env: c.env}
	if _, err := os.Stat(original.Path); errors.Is(err, fs.ErrNotExist) {
		return Drift{} // OpenClaw was removed, which changes no setting
	}
	d := Drift{Original: original.Path, guessed: base.digests == nil}
	if d.guessed && !c.originalIsNewer() {
		return Drift{}
	}
	d.Err = original.readFiles(nil)
	if d.Err == nil {
		d.Err = original.checkIneffective()
	}
	if d.Err != nil {
		return d
	}
	if original.root.kind != json5.Object || len(original.root.children) == 0 {
		return Drift{} // an editor has emptied it, and is about to write
	}
	ours := c.root.value()
	d.theirs = original.root.value()
	d.merged = d.theirs
	if !d.guessed {
		d.merged = mergeChanges(base.digests, d.theirs, ours)
	}
	d.Changes = slices.DeleteFunc(Diff(ours, d.merged), func(change Change) bool {
		return !Supports(change.Path) && !slices.Contains(change.Path, "sandbox") // where an unread limit stops commands
	})
	return d
}

// IsDriftWarning reports whether one of an [Agent]'s warnings is the [Drift.Notice] from when the config was loaded.
func (c *Config) IsDriftWarning(warning string) bool { return warning == c.driftWarning }

// DriftPaths lists the files whose change can alter [Config.Drift], beside [Config.Files].
func (c *Config) DriftPaths() []string {
	if len(c.where.originals) == 0 {
		return nil
	}
	return append(slices.Clone(c.where.originals), c.where.baselineFile())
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
		kept := func(item *json5.Value) bool { return hasEqual(orEmpty(change.New).Items, item) }
		removed := slices.DeleteFunc(slices.Clone(orEmpty(change.Old).Items), kept)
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
func (c *Config) originalIsNewer() bool {
	versions := []string{c.Path, c.Path + ".bak"}
	for i := 1; i < backups; i++ {
		versions = append(versions, fmt.Sprintf("%s.bak.%d", c.Path, i))
	}
	for _, path := range c.where.originals {
		original, err := os.Stat(path)
		if err != nil {
			continue
		}
		for _, version := range versions {
			if copied, err := os.Stat(version); err == nil && original.ModTime().After(copied.ModTime()) {
				return true
			}
		}
	}
	return false
}

// A Selection says which changes [Sync] takes over. The zero value takes all.
type Selection struct {
	None bool
	Only []Path
}

// Sync takes the selected changes of OpenClaw's config over into chela.json, whose own
// changes stay. The others are not reported again. It returns the drift as it was before.
func Sync(ctx context.Context, host Host, take Selection) (before Drift, r *Revision, err error) {
	err = locked(ctx, host, func(d *Document) error {
		if len(d.config.where.originals) == 0 {
			return errors.New("the config is no copy of OpenClaw's, so there is nothing to take over")
		}
		before = d.config.Drift()
		want, err := before.apply(d.Value(), take)
		if err != nil {
			return err
		}
		if r, err = d.Revise(want); err != nil {
			return err
		}
		if err := r.write(); err != nil || before.theirs == nil {
			return err
		}
		// Last, so that a crash leaves the changes reported and not forgotten.
		return atomicfile.Write(d.config.where.baselineFile(), d.config.encodeBaseline(before.Original, before.theirs))
	})
	return before, r, err
}

// apply returns ours, which it may change, with the selected changes.
func (d Drift) apply(ours *json5.Value, take Selection) (*json5.Value, error) {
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
