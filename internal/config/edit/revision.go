package edit

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/chela-agent/chela/internal/base/json5"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/config/schema"
	"github.com/chela-agent/chela/internal/config/source"
	"github.com/chela-agent/chela/internal/config/tree"
)

// ErrStale reports that the config is no longer the one that a change was made for.
var ErrStale = errors.New("the config has changed since it was read")

// A Revision is a checked change to the config.
type Revision struct {
	// Changes is empty if there is nothing to save.
	Changes []tree.Change
	// Before and After are the config without and with the changes.
	Before, After *Document

	writes []write
	// makesCopy says that the revision makes chela's copy of OpenClaw's config.
	makesCopy bool
}

// Change has a function alter the config's [Document.Value], and saves the outcome.
// A mask in it is dealt with by [Document.Unmask]. Other edits, also by other
// processes, wait meanwhile.
func Change(ctx context.Context, host config.Host, change func(doc *json5.Value) error) (r *Revision, err error) {
	err = locked(ctx, host, func(d *Document) error {
		want := d.Value()
		if err := change(want); err != nil {
			return err
		}
		want, err = d.Unmask(want)
		if err != nil {
			return err
		}
		r, err = d.Revise(want)
		if err != nil {
			return err
		}
		return r.write()
	})
	return r, err
}

// Files lists those that the revision writes.
func (r *Revision) Files() (paths []string) {
	for _, w := range r.writes {
		paths = append(paths, w.path)
	}
	return paths
}

// addsSecret reports whether any value that the revision sets would be masked.
func (r *Revision) addsSecret() bool {
	masked := r.After.Masked()
	return slices.ContainsFunc(r.Changes, func(c tree.Change) bool { return c.New != nil && !json5.Equal(c.New, c.Path.In(masked)) })
}

// Unread lists the keys that the revision brings and that chela does not support.
func (r *Revision) Unread() []schema.UnsupportedKey {
	known := map[string]bool{}
	for _, key := range r.Before.config.Unsupported() {
		known[key.Key] = true
	}
	return slices.DeleteFunc(r.After.config.Unsupported(), func(key schema.UnsupportedKey) bool { return known[key.Key] })
}

// NeedsRestart reports whether a running gateway takes up some of the changes only when it starts.
func (r *Revision) NeedsRestart() bool {
	readAtStart := []string{"gateway.port", "gateway.bind", "gateway.customBindHost", "agents.defaults.maxConcurrent"}
	return slices.ContainsFunc(r.Changes, func(c tree.Change) bool { return slices.Contains(readAtStart, c.Path.String()) })
}

// Save writes the revision, or fails with [ErrStale].
func (r *Revision) Save(ctx context.Context) error {
	return locked(ctx, r.Before.source.Host, func(d *Document) error {
		if d.Hash != r.Before.Hash {
			return ErrStale
		}
		return r.write()
	})
}

// Revise works out the files that give want, and checks them. It writes nothing.
func (d *Document) Revise(want *json5.Value) (*Revision, error) {
	if want.Kind != json5.Object {
		return nil, errors.New("a config is an object, in { }")
	}
	if err := config.Schema(d.source.Host).CheckRepeats(want, &tree.Place{File: "the new value"}); err != nil {
		return nil, err
	}
	want = tree.New(want, tree.Place{}).Value() // This drops the nulls.
	r := &Revision{Changes: tree.Diff(d.Value(), want), Before: d, After: d}
	if len(r.Changes) == 0 {
		return r, nil
	}
	for _, change := range r.Changes {
		if slices.Contains(change.Path, tree.IncludeKey) || change.Path[0] == source.OriginKey {
			return nil, fmt.Errorf("%s can only be changed by hand", change.Path)
		}
		if tree.AnyIn(change.New, func(v *json5.Value) bool { return v.Get(tree.IncludeKey) != nil }) {
			return nil, fmt.Errorf("%s: %s can only be added by hand", change.Path, tree.IncludeKey)
		}
	}
	drafts, err := r.draft(want)
	if err != nil {
		return nil, err
	}
	r.After, err = open(d.source.Host, drafts)
	if err != nil {
		return nil, err
	}
	unintended := tree.Diff(r.After.Value(), want)
	if len(unintended) > 0 {
		return nil, fmt.Errorf("the way that the config's includes overlap would also change %s; edit the files by hand",
			unintended[0].Path)
	}
	return r, r.validate()
}
