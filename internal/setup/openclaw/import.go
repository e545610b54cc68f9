// Package openclaw imports what chela cannot use in place from an OpenClaw state
// folder: conversations, cron jobs, pairings and approvals. It only reads there.
//
// It knows the files of OpenClaw 2026.2 and the SQLite databases of 2026.9. A memo
// records each thing that was imported, so that a repeat adds only what is new, and
// brings back nothing that was changed or removed in chela since.
package openclaw

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/gateway/cron"
	"github.com/chela-agent/chela/internal/store"
)

const stateDatabase = "state/openclaw.sqlite"

// Options describe an import.
type Options struct {
	Dir    string // OpenClaw's state folder
	Config *config.Config
	Store  *store.Store
	Now    time.Time
	// DryRun has the import read and check everything, and store nothing.
	DryRun bool
	// Progress is called with how many of an agent's conversations are done.
	Progress func(agent string, done, total int)
}

// Kind is the kind of an [Item].
type Kind string

// The kinds.
const (
	Conversation Kind = "conversation"
	Job          Kind = "cron job"
	Pairing      Kind = "pairing"
	Approvals    Kind = "approvals"
	Other        Kind = "other"
)

// Outcome is what became of an [Item].
type Outcome string

// The outcomes.
const (
	Imported  Outcome = "imported"
	Updated   Outcome = "updated"   // it had changed in OpenClaw since the last import
	Unchanged Outcome = "unchanged" // chela has it already
	Skipped   Outcome = "skipped"   // on purpose
	Failed    Outcome = "failed"
)

// An Item is one thing that was found.
type Item struct {
	Kind      Kind    `json:"kind"`
	Name      string  `json:"name"`
	SessionID string  `json:"sessionId,omitempty"`
	Outcome   Outcome `json:"outcome"`
	Messages  int64   `json:"messages,omitempty"`
	// Notes give the cause of a skip or a failure, or else what differs from the original.
	Notes []string `json:"notes,omitempty"`
	// Job is the job that this import adds, if it is one.
	Job *cron.Job `json:"-"`
}

// A skip is an error that says why an item is left out on purpose.
type skip string

func (s skip) Error() string { return string(s) }

type importer struct {
	Options
	state *database // the database that OpenClaw's agents share
	items []Item
	// addedJobs are those that were imported or, in a dry run, would be.
	addedJobs []cron.Job
}

// Import brings over all that it can. Each failure is an item of the result. An
// error means that the import could not start, or that ctx ended.
func Import(ctx context.Context, o Options) (Result, error) {
	if _, err := os.ReadDir(o.Dir); errors.Is(err, fs.ErrNotExist) {
		return Result{}, fmt.Errorf("OpenClaw has no state folder at %s; --from names another", o.Dir)
	} else if err != nil {
		return Result{}, err
	}
	im := &importer{Options: o, items: []Item{}}
	im.state = im.open(ctx, filepath.Join(o.Dir, stateDatabase))
	defer im.state.close()
	const authProfiles = `(SELECT value_json FROM config_machine_state WHERE state_key = 'authProfiles.store')`
	im.credentials(ctx, im.state, "config_machine_state", authProfiles)
	for _, step := range []func(context.Context){im.links, im.pairings, im.approvals, im.jobs, im.agents} {
		if ctx.Err() == nil {
			step(ctx)
		}
	}
	return Result{o.Dir, o.DryRun, im.items}, ctx.Err()
}

// record adds an item to the result. With an error, the item counts as skipped or failed.
func (im *importer) record(item Item, err error) {
	if cause, ok := errors.AsType[skip](err); ok {
		item.Outcome, item.Messages, item.Notes = Skipped, 0, []string{string(cause)}
	} else if err != nil {
		item.Outcome, item.Messages, item.Notes = Failed, 0, []string{err.Error()}
	}
	im.items = append(im.items, item)
}

// check records a failure to read a source of items.
func (im *importer) check(kind Kind, path string, err error) {
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		im.record(Item{Kind: kind, Name: path}, err)
	}
}

func (im *importer) open(ctx context.Context, path string) *database {
	d, err := openDatabase(ctx, path)
	im.check(Other, path, err)
	return d
}

func (im *importer) apply(ctx context.Context, changes ...store.Change) error {
	if im.DryRun {
		return nil
	}
	return im.Store.Apply(ctx, changes...)
}

func memoName(kind Kind, id string) string { return "imported " + string(kind) + " " + id }
