// Package service has the user's service manager, systemd or launchd, keep a gateway running.
package service

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

const (
	// stopSeconds leaves a gateway time to finish or suspend its turns before it is killed.
	stopSeconds = 30
	// retrySeconds pass between a failure and the next start.
	retrySeconds = 5
	pollEvery    = 100 * time.Millisecond
)

// errNotInstalled reports that a state folder has no service.
var errNotInstalled = errors.New("the service is not installed; `chela gateway install` does that")

// A Job is what a service runs. It is written to a file, so it must hold no secret.
type Job struct {
	Argv    []string // starts with an absolute path
	Environ []string // NAME=value
}

// State is the condition of a service.
type State string

// The states of a service.
const (
	Absent  State = "not installed"
	Stopped State = "stopped"
	Running State = "running"
	Failing State = "failing" // it ended in an error, and may be started again
)

// Status is what the manager says of a service.
type Status struct {
	State State `json:"state"`
	PID   int   `json:"pid,omitempty"`
}

// A Service is the gateway of one state folder, whether installed or not.
type Service struct {
	Name string `json:"name"`
	File string `json:"file"`
	// Log is the file, or the command, that shows what the gateway printed.
	Log string `json:"log"`

	manager manager
}

type manager interface {
	define(Job) string
	status(context.Context) (Status, error)
	// restart runs the job as its file now has it, and has it start at each login.
	restart(context.Context) error
	stop(context.Context) error
	// remove stops the job, and has the manager forget it and its file.
	remove(context.Context) error
	outlastLogin(context.Context)
	advice(context.Context) string
}

// New returns the service of a state folder on a system, as runtime.GOOS names it.
func New(system, home, stateDir string) (*Service, error) {
	name := "chela-gateway" + suffix(home, stateDir)
	switch system {
	case "linux":
		return newSystemd(name, home), nil
	case "darwin":
		return newLaunchd(name, home, stateDir), nil
	}
	return nil, fmt.Errorf("a service needs systemd or launchd; on %s, have the system start `chela gateway`", system)
}

// suffix gives each state folder a service of its own, named for its profile if it is a profile's.
func suffix(home, stateDir string) string {
	profile, isUsual := strings.CutPrefix(stateDir, filepath.Join(home, ".chela"))
	if isUsual && regexp.MustCompile(`^(-[\w-]+)?$`).MatchString(profile) {
		return profile
	}
	sum := sha256.Sum256([]byte(stateDir))
	return fmt.Sprintf("-%x", sum[:4])
}

// Installed reports whether the service's file exists. It asks the manager nothing.
func (s *Service) Installed() bool {
	_, err := os.Lstat(s.File)
	return err == nil
}

// Status asks the manager for the service's state.
func (s *Service) Status(ctx context.Context) (Status, error) {
	if !s.Installed() {
		return Status{State: Absent}, nil
	}
	return s.manager.status(ctx)
}

// Install has the job run from now on, in place of any earlier one.
func (s *Service) Install(ctx context.Context, job Job) error {
	for _, text := range slices.Concat(job.Argv, job.Environ) {
		if !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
			return fmt.Errorf("a service's file cannot hold %q, which has a control character or is not UTF-8", text)
		}
	}
	if _, err := s.manager.status(ctx); err != nil { // If the manager cannot be reached, no file is written.
		return err
	}
	if err := os.MkdirAll(filepath.Dir(s.File), 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(s.File, []byte(s.manager.define(job)), 0o644); err != nil {
		return err
	}
	return s.manager.restart(ctx)
}

// Uninstall stops the service and removes its file.
func (s *Service) Uninstall(ctx context.Context) error {
	if !s.Installed() {
		return nil
	}
	return s.manager.remove(ctx)
}

// Restart starts the service, after stopping it if it runs.
func (s *Service) Restart(ctx context.Context) error {
	if !s.Installed() {
		return errNotInstalled
	}
	return s.manager.restart(ctx)
}

// Stop returns once the service has ended. It starts again at the next login.
func (s *Service) Stop(ctx context.Context) error {
	if !s.Installed() {
		return errNotInstalled
	}
	return s.manager.stop(ctx)
}

// Await waits until the service's process is ready, which a manager cannot tell.
func (s *Service) Await(ctx context.Context, ready func(pid int) bool) error {
	err := poll(ctx, func() (bool, error) {
		status, err := s.Status(ctx)
		if status.State == Failing {
			return false, errors.New("it ended in an error, and is tried again until you stop it")
		}
		return ready(status.PID), err
	})
	if err != nil {
		return fmt.Errorf("the gateway has not started: %w. Its log: %s", err, s.Log)
	}
	return nil
}

// OutlastLogin asks the system to run the service from boot, and after the user has logged out. If it will not, [Service.Advice] says so.
func (s *Service) OutlastLogin(ctx context.Context) { s.manager.outlastLogin(ctx) }

// Advice says what the user must still do for the service to outlast a login, or is "".
func (s *Service) Advice(ctx context.Context) string { return s.manager.advice(ctx) }

func poll(ctx context.Context, done func() (bool, error)) error {
	const timeout = 2 * stopSeconds * time.Second
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("%v have passed", timeout))
	defer cancel()
	tick := time.Tick(pollEvery)
	for {
		if finished, err := done(); finished || err != nil {
			return err
		}
		select {
		case <-tick:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// run returns a program's output. An error quotes its standard error.
func run(ctx context.Context, program string, args ...string) (string, error) {
	out, err := exec.CommandContext(ctx, program, args...).Output()
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		err = fmt.Errorf("%s %s: %s (%w)", program, strings.Join(args, " "), strings.TrimSpace(string(exit.Stderr)), err)
	}
	return string(out), err
}

// field returns the rest of the first line that starts with prefix.
func field(output, prefix string) string {
	_, rest, _ := strings.Cut("\n"+output, "\n"+prefix)
	value, _, _ := strings.Cut(rest, "\n")
	return value
}
