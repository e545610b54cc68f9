package config

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"

	"github.com/chela-agent/chela/internal/base/json5"
	"github.com/chela-agent/chela/internal/base/textfile"
)

// ErrStale reports that the config is no longer the one that a change was made for.
var ErrStale = errors.New("the config has changed since it was read")

// A Document is the config as written, with its includes merged in. It needs
// only to parse, so that a wrong value can be put right.
type Document struct {
	// Hash changes with any byte of the files.
	Hash string

	config *Config
	fault  error // why it does not load
}

// Open reads the config's files.
func Open(host Host) (*Document, error) { return open(host, nil) }

func open(host Host, drafts map[string][]byte) (*Document, error) {
	c, err := read(host, drafts)
	if err != nil {
		return nil, err
	}
	if c.root.kind != json5.Object {
		return nil, c.root.mismatch("an object")
	}
	sum := sha256.New()
	for _, f := range c.files {
		fmt.Fprintf(sum, "%q %d %s", f.path, len(f.data), f.data)
	}
	return &Document{Hash: hex.EncodeToString(sum.Sum(nil)[:8]), config: c, fault: c.decodeAll()}, nil
}

// Path is the file that was read, or "" if there is none.
func (d *Document) Path() string { return d.config.Path }

// Value returns a copy of the config, with secrets and variables as written.
func (d *Document) Value() *json5.Value { return d.config.root.value() }

// A Revision is a checked change to the config.
type Revision struct {
	// Changes is empty if there is nothing to save.
	Changes []Change
	// Before and After are the config without and with the changes.
	Before, After *Document

	writes []write
	// baseline is set if the revision makes chela's copy of OpenClaw's config.
	baseline []byte
}

// Edit has change alter the config's [Document.Value], and saves the outcome.
// A mask in it is dealt with by [Document.Unmask]. Other edits, also by other
// processes, wait meanwhile.
func Edit(ctx context.Context, host Host, change func(doc *json5.Value) error) (r *Revision, err error) {
	err = locked(ctx, host, func(d *Document) error {
		want := d.Value()
		if err := change(want); err != nil {
			return err
		}
		if want, err = d.Unmask(want); err != nil {
			return err
		}
		if r, err = d.Revise(want); err != nil {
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

// Unread lists the keys that the revision brings and that chela does not support.
func (r *Revision) Unread() []UnsupportedKey {
	known := map[string]bool{}
	for _, key := range r.Before.config.Unsupported() {
		known[key.Key] = true
	}
	return slices.DeleteFunc(r.After.config.Unsupported(), func(key UnsupportedKey) bool { return known[key.Key] })
}

// NeedsRestart reports whether a running gateway takes up some of the changes only when it starts.
func (r *Revision) NeedsRestart() bool {
	return slices.ContainsFunc(r.Changes, func(c Change) bool {
		return slices.Contains([]string{"gateway.port", "gateway.bind", "gateway.customBindHost", "agents.defaults.maxConcurrent"}, c.Path.String())
	})
}

// Save writes the revision, or fails with [ErrStale].
func (r *Revision) Save(ctx context.Context) error {
	return locked(ctx, r.Before.config.host, func(d *Document) error {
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
	if err := checkRepeats(want, &place{file: "the new value"}); err != nil {
		return nil, err
	}
	want = newNode(want, place{}).value() // without nulls
	r := &Revision{Changes: Diff(d.Value(), want), Before: d, After: d}
	if len(r.Changes) == 0 {
		return r, nil
	}
	for _, change := range r.Changes {
		if slices.Contains(change.Path, includeKey) || change.Path[0] == originKey {
			return nil, fmt.Errorf("%s can only be changed by hand", change.Path)
		}
		if anyIn(change.New, func(v *json5.Value) bool { return v.Get(includeKey) != nil }) {
			return nil, fmt.Errorf("%s: %s can only be added by hand", change.Path, includeKey)
		}
	}
	drafts, err := r.draft(want)
	if err != nil {
		return nil, err
	}
	if r.After, err = open(d.config.host, drafts); err != nil {
		return nil, err
	}
	if astray := Diff(r.After.Value(), want); len(astray) > 0 {
		return nil, fmt.Errorf("the way that the config's includes overlap would also change %s; edit the files by hand", astray[0].Path)
	}
	return r, r.validate()
}

// draft fills r.writes, and returns the content of all the files.
func (r *Revision) draft(want *json5.Value) (map[string][]byte, error) {
	old := r.Before.config
	drafts := map[string][]byte{}
	for _, f := range old.files {
		drafts[f.path] = f.data
	}
	// A second parse gives values that may be changed.
	c := &Config{Path: old.Path, host: old.host, where: old.where, env: old.env}
	if err := cmp.Or(c.readFiles(drafts), c.followOrigin()); err != nil {
		return nil, err
	}
	c.root.become(want)
	adopting := c.Path != c.where.ownFile()
	if adopting {
		if err := c.adopt(); err != nil {
			return nil, err
		}
		if old.Path != "" {
			r.baseline = old.encodeBaseline(old.Path, r.Before.Value())
		}
	}
	for _, f := range slices.Backward(c.files) { // chela.json comes last, as it brings the others into use
		data, err := textfile.Revise(f.data, func(text string, _ func(string) string) (string, error) {
			if _, err := json5.Parse(text); err != nil && len(f.value.Members) == 0 {
				return text, nil // still empty
			}
			return json5.Rewrite(text, f.value)
		})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", f.path, err)
		}
		if adopting || !bytes.Equal(data, f.data) {
			r.writes = slices.DeleteFunc(r.writes, func(w write) bool { return w.path == f.path }) // it may be included twice
			r.writes = append(r.writes, write{f.path, data})
			drafts[f.path] = append([]byte{}, data...)
		}
	}
	return drafts, nil
}
