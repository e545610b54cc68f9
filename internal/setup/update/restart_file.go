package update

import (
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"github.com/chela-agent/chela/internal/base/atomicfile"
	"github.com/chela-agent/chela/internal/store"
)

const pollInterval = 250 * time.Millisecond

// isGateway says that this process carries restarts out, and so cannot wait for one.
var isGateway atomic.Bool

// A RestartFile holds the latest [Restart] of one machine. The gateway that carries restarts out holds a lock beside it.
type RestartFile struct{ path string }

// RestartFileIn returns this machine's file in a state folder, which several machines may share.
func RestartFileIn(stateDir string) RestartFile {
	host, _ := os.Hostname()
	return RestartFile{filepath.Join(stateDir, store.LocksName, "restart-"+url.PathEscape(host)+".json")}
}

func (f RestartFile) newLock() *flock.Flock { return flock.New(f.path + ".lock") }

func (f RestartFile) isLocked() bool {
	lock := f.newLock()
	defer lock.Close()
	free, err := lock.TryRLock()
	return !free && err == nil
}

// TryLock tells [RequestRestart], until unlock is called, that this process is the gateway
// and will answer. Of several gateways on one machine, only the first gets the lock.
func (f RestartFile) TryLock(ctx context.Context) (unlock func(), locked bool) {
	ctx, cancel := context.WithTimeout(ctx, pollInterval) // Another process holds the lock for a moment when it tests it.
	defer cancel()
	lock := f.newLock()
	if err := os.MkdirAll(filepath.Dir(f.path), 0o700); err == nil {
		locked, _ = lock.TryLockContext(ctx, 5*time.Millisecond)
	}
	isGateway.Store(locked)
	return func() { _ = lock.Close() }, locked
}

// TakeOver is [RestartFile.TryLock] for a further gateway. It waits until the first is gone, and not merely restarting, or until ctx ends.
func (f RestartFile) TakeOver(ctx context.Context) (unlock func(), locked bool) {
	tick := time.Tick(time.Second)
	for !locked {
		select {
		case <-tick:
		case <-ctx.Done():
			return func() {}, false
		}
		if f.isLocked() {
			continue
		}
		if _, restarting := f.Pending(); !restarting {
			unlock, locked = f.TryLock(ctx)
		}
	}
	return unlock, true
}

// Pending returns the restart that has no outcome yet, if there is one.
func (f RestartFile) Pending() (Restart, bool) {
	r, found := f.read()
	return r, found && r.Outcome == ""
}

// AwaitRequest waits until a restart is pending. It reports false if ctx ends first.
func (f RestartFile) AwaitRequest(ctx context.Context) (Restart, bool) {
	return f.await(ctx, func(r Restart) bool { return r.Outcome == "" })
}

func (f RestartFile) await(ctx context.Context, wanted func(Restart) bool) (Restart, bool) {
	tick := time.Tick(pollInterval)
	for {
		r, found := f.read()
		if found && wanted(r) {
			return r, true
		}
		select {
		case <-tick:
		case <-ctx.Done():
			return Restart{}, false
		}
	}
}

func (f RestartFile) read() (r Restart, found bool) {
	data, err := os.ReadFile(f.path)
	if err == nil {
		err = json.Unmarshal(data, &r)
	}
	return r, err == nil
}

// Write stores a request or, with its Outcome set, the answer to one.
func (f RestartFile) Write(r Restart) error {
	// A plain restart keeps the update that is pending, which may yet have to be rolled back.
	if earlier, pending := f.Pending(); pending {
		r.Update = cmp.Or(r.Update, earlier.Update)
	}
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return atomicfile.Write(f.path, data)
}
