// Package sandbox turns a script into a command that runs it confined, under
// bubblewrap or Docker. Both get the same plan of mounts, which is drawn up anew
// for each command from the files as they then are.
package sandbox

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/chela-agent/chela/internal/base/process"
)

// A Backend is the program that does the confining.
type Backend string

// The backends.
const (
	Bubblewrap Backend = "bubblewrap"
	Docker     Backend = "docker"
)

// A Spec describes a sandbox. Host paths are absolute.
type Spec struct {
	Backend Backend
	Mounts  Mounts
	Workdir string   // a guest path
	Env     []string // NAME=value, on top of PATH, HOME and LANG
	// Hide are host files and folders that cannot be read, under any name that the
	// mounts have for them. A mount from inside a hidden folder stays visible.
	Hide []string
	// Protect are host paths that cannot be created, changed, renamed or replaced.
	// An empty folder stands in for a missing one while commands run.
	Protect []string
	Docker  DockerOptions
}

// An Error says that a sandbox could not start, so that the command did not run.
type Error struct{ Cause error }

func (e *Error) Error() string { return "the sandbox cannot start: " + e.Cause.Error() }
func (e *Error) Unwrap() error { return e.Cause }

// Command returns the command that runs script in the sandbox. The caller may set
// its Timeout, Label and Stdin, and must start it or call its Cleanup. A failure of
// the sandbox is an [*Error], either here or in the job's [process.Status.Err].
func (s Spec) Command(script string) (process.Spec, error) {
	command, err := s.command(script)
	if err != nil {
		return process.Spec{}, &Error{err}
	}
	return command, nil
}

func (s Spec) command(script string) (process.Spec, error) {
	entry, err := newEntry(script, cmp.Or(s.Workdir, "/"), s.Env)
	if err != nil {
		return process.Spec{}, err
	}
	switch s.Backend {
	case Bubblewrap:
		return s.bubblewrap(entry)
	case Docker:
		return s.docker(entry)
	default:
		return process.Spec{}, fmt.Errorf("unknown backend %q; use %q or %q", s.Backend, Bubblewrap, Docker)
	}
}

// launchError explains a backend that exited before the script began.
func launchError(pinResolution string) func(output string) error {
	return func(output string) error {
		return &Error{fmt.Errorf("%s\n%s", cmp.Or(strings.TrimSpace(output), "it gave no reason"), pinResolution)}
	}
}
