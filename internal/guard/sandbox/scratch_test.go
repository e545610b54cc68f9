//go:build unix

package sandbox_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chela-agent/chela/internal/base/process"
	"github.com/chela-agent/chela/internal/guard/sandbox"
)

// A scratch is a folder with a workspace, w, that is mounted writable at /workspace.
type scratch struct {
	testing.TB
	sandbox.Spec
	dir   string
	table process.Table
}

// newScratch runs setup in the workspace, on the host.
func newScratch(t testing.TB, backend sandbox.Backend, setup string) *scratch {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err = errors.Join(err, os.Mkdir(filepath.Join(dir, "w"), 0o755)); err != nil {
		t.Fatal(err)
	}
	s := &scratch{TB: t, dir: dir}
	s.Spec = sandbox.Spec{Backend: backend, Workdir: "/workspace"}
	s.mount(".", "/workspace", true)
	t.Cleanup(s.table.Close)
	s.host(setup)
	return s
}

func (s *scratch) path(name string) string { return filepath.Join(s.dir, "w", name) }

func (s *scratch) paths(names string) (paths []string) {
	for name := range strings.FieldsSeq(names) {
		paths = append(paths, s.path(name))
	}
	return paths
}

func (s *scratch) mount(name, guest string, writable bool) {
	s.Mounts = append(s.Mounts, sandbox.Mount{Host: s.path(name), Guest: guest, Writable: writable})
}

func (s *scratch) host(script string) string {
	s.Helper()
	cmd := exec.Command("/bin/sh", "-ec", script)
	cmd.Dir = s.path(".")
	out, err := cmd.CombinedOutput()
	if err != nil {
		s.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func (s *scratch) start(script string) *process.Job {
	s.Helper()
	command, err := s.Command(script)
	if err != nil {
		s.Fatal(err)
	}
	command.Stdin, command.Timeout = true, time.Minute
	job, err := s.table.Start(command)
	if err != nil {
		s.Fatal(err)
	}
	return job
}

// startAndAwait returns once the script has printed something.
func (s *scratch) startAndAwait(script string) *process.Job {
	job := s.start(script)
	for job.Log() == "" && job.Wait(s.Context(), time.Millisecond).State == process.Running { //nolint:revive // Wait is the body
	}
	return job
}

func (s *scratch) finish(job *process.Job) string {
	s.Helper()
	job.CloseStdin()
	if status := job.Wait(s.Context(), 0); status.State != process.Exited {
		s.Fatalf("%v\n%s", status, job.Log())
	}
	return job.Log()
}

func (s *scratch) run(script string) string {
	s.Helper()
	return s.finish(s.start(script))
}

func (s *scratch) same(got, want string) {
	s.Helper()
	if got != want {
		s.Errorf("got %q, want %q", got, want)
	}
}

// refused expects the sandbox's own failure, before or after its backend is started.
func (s *scratch) refused(words ...string) {
	s.Helper()
	command, err := s.Command("touch ran")
	if err == nil {
		var job *process.Job
		if job, err = s.table.Start(command); err == nil {
			err = job.Wait(s.Context(), 0).Err
		}
	}
	for _, word := range words {
		if _, ok := errors.AsType[*sandbox.Error](err); !ok || !strings.Contains(err.Error(), word) {
			s.Errorf("got %v, want a sandbox error with %q", err, word)
		}
	}
	s.host("test ! -e ran")
}

// install puts a shell script first on PATH.
func (s *scratch) install(program, script string) {
	if err := os.WriteFile(filepath.Join(s.dir, program), []byte("#!/bin/sh\n"+script), 0o755); err != nil {
		s.Fatal(err)
	}
	s.Setenv("PATH", s.dir+":"+os.Getenv("PATH"))
}
