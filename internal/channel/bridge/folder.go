package bridge

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	protocol "github.com/chela-agent/chela/bridge"
)

// A folder holds all that is kept of one account: the bridge's own state, and what chela's processes tell each other of it.
type folder string

func (f folder) state() string      { return filepath.Join(string(f), "state") }
func (f folder) outgoing() string   { return filepath.Join(string(f), "outgoing") }
func (f folder) relay() string      { return filepath.Join(string(f), "relay") }
func (f folder) lock() *flock.Flock { return flock.New(filepath.Join(string(f), "lock")) }

// errClaimed is the failure to claim a folder.
var errClaimed = errors.New("another chela process is running this account's bridge")

// isClaimed reports whether any process has claimed the folder.
func (f folder) isClaimed() bool {
	lock := f.lock()
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

// claim prepares the folder for a bridge, and keeps chela's other processes from starting one until release.
// It waits a little for another's bridge to end.
func (f folder) claim(ctx context.Context, wait time.Duration) (release func(), err error) {
	if err := os.MkdirAll(f.state(), 0o700); err != nil {
		return nil, err
	}
	waiting, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	lock := f.lock()
	_, err = lock.TryLockContext(waiting, 20*time.Millisecond)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return nil, errClaimed
	}
	if err != nil {
		return nil, err
	}
	release = func() { lock.Close() }
	// What is left in these was for a bridge that is gone.
	for _, dir := range []string{f.outgoing(), f.relay()} {
		_ = os.RemoveAll(dir) // Another process may be adding a file.
		if err := os.MkdirAll(dir, 0o700); err != nil {
			release()
			return nil, err
		}
	}
	return release, nil
}

// A record is what was last learnt from an account's bridge. Its JSON form is stored.
type record struct {
	Welcome protocol.Welcome `json:"welcome"`
	Status  protocol.Status  `json:"status"`
	// SignedIn is when the account last passed a sign-in, which a gateway that waits for one watches.
	SignedIn time.Time `json:"signedIn,omitzero"`
}

func (f folder) recordPath() string { return filepath.Join(string(f), "record.json") }

// load returns the zero record if none can be read. The next start of the bridge writes it again.
func (f folder) load() (r record) {
	_ = readJSON(f.recordPath(), &r)
	return r
}

// update changes the record. The caller has claimed the folder.
func (f folder) update(change func(*record)) error {
	r := f.load()
	change(&r)
	return writeJSON(f.recordPath(), r)
}
