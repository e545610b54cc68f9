package execenv

import (
	"context"
	"sync/atomic"

	"github.com/chela-agent/chela/internal/base/process"
)

// keyNotes is the [process.Observer] that tells the model of the keys that a command did not get.
type keyNotes struct {
	process.Unobserved
	env  *Environment
	keys commandKeys
	told atomic.Bool
}

func newKeyNotes(e *Environment, keys commandKeys) *keyNotes { return &keyNotes{env: e, keys: keys} }

func (k *keyNotes) Notes(_ context.Context, status process.Status, output string) (notes []string) {
	if !k.told.Swap(true) {
		notes = k.keys.Notes
	}
	if status.State == process.Exited && !status.OK() {
		notes = append(notes, k.env.keyring().explainFailure(k.keys, output)...)
	}
	return notes
}
