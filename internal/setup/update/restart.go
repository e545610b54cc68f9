package update

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"github.com/chela-agent/chela/internal/base/atomicfile"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/store"
)

const (
	pollEvery = 250 * time.Millisecond
	// restartTimeout leaves room for turns to stop and for the check of the new start.
	restartTimeout = 2 * time.Minute
)

// A Restart asks the gateway on this machine to start afresh. It is kept in a
// file, as it outlives the process and concerns no other machine.
type Restart struct {
	// Update is what led to it, if anything did.
	Update Result `json:"update,omitzero"`
	// Asker is nil if another process asked, and waits for the outcome.
	Asker *Conversation `json:"asker,omitempty"`

	// Outcome is set by the gateway, once it runs again.
	Outcome string `json:"outcome,omitempty"`
	Failed  bool   `json:"failed,omitempty"`
}

// A Conversation is where a turn of the gateway asked for a restart, and is to hear of it.
type Conversation struct {
	Key       string        `json:"key"`
	SessionID string        `json:"sessionId"`
	Chat      *channel.Chat `json:"chat,omitempty"`
}

// ErrNoGateway reports that there is nothing to restart.
var ErrNoGateway = errors.New("no gateway is running")

// serving says that this process is the gateway, and so cannot wait for its own restart.
var serving atomic.Bool

// A Desk is where restarts are asked for: a state folder.
type Desk string

func (d Desk) file() string {
	host, _ := os.Hostname() // machines may share the folder
	return filepath.Join(string(d), store.LocksName, "restart-"+url.PathEscape(host)+".json")
}

func (d Desk) lock() *flock.Flock { return flock.New(d.file() + ".lock") }

// Ask has the gateway restart, and returns what there is to say of it. A turn of
// the gateway itself gets a promise, and its conversation the outcome.
func Ask(ctx context.Context, cfg *config.Config, after Result, from *Conversation) (string, error) {
	d := Desk(cfg.StateDir)
	if serving.Load() {
		return "The gateway restarts when this turn has ended, and will report here.", d.write(Restart{Update: after, Asker: from})
	}
	if !d.attended() {
		return "", ErrNoGateway
	}
	if err := d.write(Restart{Update: after}); err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, restartTimeout)
	defer cancel()
	r, found := d.await(ctx, func(r Restart) bool { return r.Outcome != "" })
	switch {
	case !found:
		return "", errors.New("the gateway has not come back yet; see its log")
	case r.Failed:
		return "", errors.New(r.Outcome)
	}
	return r.Outcome, nil
}

// Activate has a running gateway restart on an updated binary, and returns all that there is to say of the update.
func (r Result) Activate(ctx context.Context, cfg *config.Config, from *Conversation) (string, error) {
	if r.Binary == "" {
		return r.String(), nil
	}
	text, err := Ask(ctx, cfg, r, from)
	if errors.Is(err, ErrNoGateway) {
		return r.String() + " It is used from the next start.", nil
	}
	return r.String() + " " + text, err
}

func (d Desk) attended() bool {
	lock := d.lock()
	defer lock.Close()
	free, err := lock.TryRLock()
	return !free && err == nil
}

// Attend tells [Ask], until leave, that this process is the gateway and will
// answer. Of several gateways on one state folder, only the first attends.
func (d Desk) Attend(ctx context.Context) (leave func(), attending bool) {
	ctx, cancel := context.WithTimeout(ctx, pollEvery) // to outlast a glance by another process
	defer cancel()
	lock := d.lock()
	if os.MkdirAll(filepath.Dir(d.file()), 0o700) == nil {
		attending, _ = lock.TryLockContext(ctx, 5*time.Millisecond)
	}
	serving.Store(attending)
	return func() { _ = lock.Close() }, attending
}

// Succeed is [Desk.Attend] for a further gateway. It waits until the first is gone, and not merely restarting, or ctx ends.
func (d Desk) Succeed(ctx context.Context) (leave func(), attending bool) {
	for tick := time.Tick(time.Second); ; {
		select {
		case <-tick:
		case <-ctx.Done():
			return func() {}, false
		}
		if d.attended() {
			continue
		}
		if _, restarting := d.Pending(); !restarting {
			if leave, attending = d.Attend(ctx); attending {
				return leave, true
			}
		}
	}
}

// Pending returns the restart that has no outcome yet, if there is one.
func (d Desk) Pending() (Restart, bool) {
	r, found := d.read()
	return r, found && r.Outcome == ""
}

// Next waits for a restart to be asked for, or for ctx to end.
func (d Desk) Next(ctx context.Context) (Restart, bool) {
	return d.await(ctx, func(r Restart) bool { return r.Outcome == "" })
}

// Close records a restart's outcome.
func (d Desk) Close(r Restart) error { return d.write(r) }

func (d Desk) await(ctx context.Context, wanted func(Restart) bool) (Restart, bool) {
	for tick := time.Tick(pollEvery); ; {
		if r, found := d.read(); found && wanted(r) {
			return r, true
		}
		select {
		case <-tick:
		case <-ctx.Done():
			return Restart{}, false
		}
	}
}

func (d Desk) read() (r Restart, found bool) {
	data, err := os.ReadFile(d.file())
	return r, err == nil && json.Unmarshal(data, &r) == nil
}

func (d Desk) write(r Restart) error {
	if earlier, pending := d.Pending(); pending { // a plain restart must not lose the way back from an update
		r.Update = cmp.Or(r.Update, earlier.Update)
	}
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return atomicfile.Write(d.file(), data)
}
