// Package edit changes the config's files. It keeps their text wherever a value stays the same, checks a change
// before it is written, and hides secrets from whoever asks for the change. It never writes OpenClaw's files.
package edit

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"github.com/chela-agent/chela/internal/base/json5"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/config/source"
)

// A Document is the config as written, with its includes merged in. It needs
// only to parse, so that a wrong value can be put right.
type Document struct {
	// Hash changes with any byte of the files.
	Hash string

	source *source.Source
	config *config.Config // incomplete if there is a fault
	fault  error          // why the config does not load
}

// Open reads the config's files.
func Open(host config.Host) (*Document, error) { return open(host, nil) }

func open(host config.Host, drafts source.Drafts) (*Document, error) {
	src, err := source.Read(host, drafts)
	if err != nil {
		return nil, err
	}
	if src.Root.Kind != json5.Object {
		return nil, src.Root.Mismatch("an object")
	}
	sum := sha256.New()
	for _, f := range src.Files {
		fmt.Fprintf(sum, "%q %d %s", f.Path, len(f.Data), f.Data)
	}
	d := &Document{Hash: hex.EncodeToString(sum.Sum(nil)[:8]), source: src}
	d.config, d.fault = config.Decode(src)
	return d, nil
}

// Path is the file that was read, or "" if there is none.
func (d *Document) Path() string { return d.source.File }

// Config returns the config that the document gives. That of a [Revision] is known to load.
func (d *Document) Config() *config.Config { return d.config }

// Value returns a copy of the config, with secrets and variables as written.
func (d *Document) Value() *json5.Value { return d.source.Root.Value() }
