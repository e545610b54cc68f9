// Package update replaces the running binary with a newer one, from a source
// checkout or a release feed, and has a gateway restart on it.
package update

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/chela-agent/chela/internal/config"
)

// checkTimeout is how long a new binary has to show that it starts.
const checkTimeout = time.Minute

// A Binary is the installed chela.
type Binary struct {
	Path     string
	Version  string // "dev" unless it is a release
	Revision string // the commit that it was built from, if that is known
	Checkout string // the folder that it was built in, if that is known
}

// A Result says what an update did or, in a dry run, would do.
type Result struct {
	From string `json:"from"`
	To   string `json:"to"` // the same as From if there is nothing newer
	// Source is the checkout's folder or the feed's URL.
	Source string `json:"source"`
	// Binary is the file that was replaced, and Previous is a copy of what it held. Both are "" if nothing was replaced.
	Binary   string `json:"binary,omitempty"`
	Previous string `json:"previous,omitempty"`
}

func (r Result) String() string {
	switch {
	case r.Binary != "":
		return fmt.Sprintf("Updated chela from %s to %s.", r.From, r.To)
	case r.From != r.To:
		return fmt.Sprintf("chela can be updated from %s to %s, from %s.", r.From, r.To, r.Source)
	}
	return fmt.Sprintf("chela is up to date at %s: %s has nothing newer.", r.From, r.Source)
}

// A source has newer binaries.
type source interface {
	// latest fills in a result's From, To and Source.
	latest(ctx context.Context) (Result, error)
	// fetch puts the binary that latest found at path, whose folder is its own to use.
	fetch(ctx context.Context, path string) error
	// commit runs once that binary has passed its check.
	commit(ctx context.Context) error
}

func (b Binary) source(cfg *config.Config) (source, error) {
	s, err := cfg.Update.Get()
	if err != nil {
		return nil, err
	}
	address, feedErr := s.Feed.Value()
	dir, dirErr := cfg.Source.ResolvePath(s.Source)
	dir = cmp.Or(dir, b.Checkout)
	switch {
	case feedErr != nil || dirErr != nil:
		return nil, cmp.Or(feedErr, dirErr)
	case address != "":
		return newFeed(address, b.Version)
	case dir == "":
		return nil, errors.New("there is nowhere to update from: set update.source to a git checkout of chela " +
			"or update.feed to the URL of its releases, or update it the way you installed it")
	}
	return &checkout{dir: dir, built: b.Revision, environ: cfg.Env.ForChild()}, nil
}

// buildsFrom returns the checkout that an update would build, or "".
func (b Binary) buildsFrom(cfg *config.Config) string {
	from, _ := b.source(cfg) // The update itself reports any fault.
	if c, ok := from.(*checkout); ok {
		return c.dir
	}
	return ""
}

// Check finds out whether there is a newer chela.
func (b Binary) Check(ctx context.Context, cfg *config.Config) (Result, error) {
	from, err := b.source(cfg)
	if err != nil {
		return Result{}, err
	}
	return from.latest(ctx)
}

// Update installs a newer chela, if there is one, once it has shown that it
// starts and accepts the config. After an error the binary is as it was.
func (b Binary) Update(ctx context.Context, cfg *config.Config, progress func(string)) (Result, error) {
	restart, pending := RestartFileIn(cfg.StateDir).Pending()
	if pending && restart.Update.Binary != "" && isGateway.Load() {
		return Result{}, fmt.Errorf("%s is installed, and waits for the restart", restart.Update.To)
	}
	from, err := b.source(cfg)
	if err != nil {
		return Result{}, err
	}
	r, err := from.latest(ctx)
	if err != nil || r.From == r.To {
		return r, err
	}
	installed, err := filepath.EvalSymlinks(b.Path)
	if err != nil {
		return r, err
	}
	staged, cleanUp, err := stage(installed)
	if err != nil {
		return r, err
	}
	defer cleanUp()
	progress(fmt.Sprintf("Getting %s from %s…", r.To, r.Source))
	if err := from.fetch(ctx, staged); err != nil {
		return r, err
	}
	if err := Try(ctx, cfg, staged, "config", "validate", "--load-only", "--profile", cfg.Source.Host.Profile); err != nil {
		return r, fmt.Errorf("%s does not start, so %s stays: %w", r.To, r.From, err)
	}
	if err := from.commit(ctx); err != nil {
		return r, err
	}
	r.Binary, r.Previous = installed, installed+".previous"
	return r, swap(staged, r.Binary, r.Previous)
}

// stage makes a folder beside the binary, from which a rename can replace it,
// and keeps other updates of that binary out until cleanUp.
func stage(installed string) (staged string, cleanUp func(), err error) {
	dir, name := filepath.Split(installed)
	lock := flock.New(filepath.Join(dir, "."+name+".lock"))
	locked, err := lock.TryLock()
	if err != nil {
		return "", nil, fmt.Errorf("cannot replace %s; if a package manager installed it, update it with that (%w)", installed, err)
	}
	if !locked {
		return "", nil, errors.New("another update is under way")
	}
	dir = filepath.Join(dir, "."+name+".update")
	err = os.RemoveAll(dir) // A crash may have left one.
	if err == nil {
		err = os.Mkdir(dir, 0o700)
	}
	if err != nil {
		return "", nil, errors.Join(err, lock.Close())
	}
	return filepath.Join(dir, name), func() { _, _ = os.RemoveAll(dir), lock.Close() }, nil
}

// RollBack puts the previous binary back.
func (r Result) RollBack() error { return os.Rename(r.Previous, r.Binary) }

// Try runs a chela binary in the config's environment, and reports whether it succeeds in good time.
func Try(ctx context.Context, cfg *config.Config, binary string, args ...string) error {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	_, err := run(ctx, cfg.Source.Host.WorkDir, cfg.Source.Host.Environ, binary, args...)
	return err
}

// run returns a program's output. An error has the end of its standard error.
func run(ctx context.Context, dir string, environ []string, program string, args ...string) (string, error) {
	const maxErrorBytes = 2000
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.Stderr, cmd.WaitDelay = dir, environ, &stderr, time.Second
	out, err := cmd.Output()
	text := strings.TrimSpace(stderr.String())
	if err != nil && text != "" {
		err = fmt.Errorf("%s (%w)", strings.ToValidUTF8(text[max(0, len(text)-maxErrorBytes):], ""), err)
	}
	return strings.TrimSpace(string(out)), err
}
