//go:build unix

package service

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/chela-agent/chela/internal/setup/service/servicetest"
	"github.com/chela-agent/chela/internal/testutil/golden"
	"github.com/chela-agent/chela/internal/testutil/testenv"
)

// odd has all that means something to a unit, a shell or XML.
const odd = `o'Neil & "Søn" <100%h> $HOME ${X} a=b; \n`

func TestMain(m *testing.M) { testscript.Main(m, servicetest.Programs()) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path, text string) string {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(text), 0o700))
	return path
}

func onEachSystem(t *testing.T, test func(t *testing.T, s *Service, home string)) {
	for _, system := range []string{"linux", "darwin"} {
		t.Run(system, func(t *testing.T) {
			home := t.TempDir()
			t.Setenv("HOME", home)
			t.Cleanup(func() { servicetest.Stop(home) })
			s, err := New(system, home, filepath.Join(home, odd, "state"))
			must(t, err)
			test(t, s, home)
		})
	}
}

func expectState(t *testing.T, s *Service, want State) (pid int) {
	t.Helper()
	status, err := s.Status(t.Context())
	if err != nil || status.State != want {
		t.Fatalf("the service is %q (%v), want %q", status.State, err, want)
	}
	return status.PID
}

func TestFiles(t *testing.T) {
	for name, home := range map[string]string{"plain": "/home/ann", "odd": "/home/" + odd} {
		for system, extension := range map[string]string{"linux": ".service", "darwin": ".plist"} {
			s, err := New(system, home, home+"/.chela")
			must(t, err)
			job := Job{Argv: []string{home + "/go/bin/chela", "gateway", "--port=18790"}, Environ: []string{"HOME=" + home, "PATH=/usr/bin:/bin"}}
			golden.Check(t, name+extension, s.manager.define(job))
		}
	}
}

// The check reads the file alone, and speaks to no running systemd.
func TestSystemdAcceptsTheUnit(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("systemd is Linux's")
	}
	testenv.Need(t, "systemd-analyze")
	for _, folder := range []string{"plain", "100%h & søn", odd} {
		home := t.TempDir()
		program := write(t, filepath.Join(home, folder, "chela"), "")
		s := newSystemd("chela-gateway", home)
		write(t, s.File, s.manager.define(Job{Argv: []string{program, odd}, Environ: []string{"ODD=" + odd}}))
		must(t, os.Chmod(s.File, 0o644))
		verify := exec.Command("systemd-analyze", "--user", "verify", "--man=no", s.File)
		verify.Env = []string{"HOME=" + home, "XDG_RUNTIME_DIR=" + home}
		if out, err := verify.CombinedOutput(); err != nil || strings.Contains(string(out), s.Name) {
			t.Errorf("in %s: %v\n%s", folder, err, out)
		}
	}
}

func TestLifeOfAService(t *testing.T) {
	onEachSystem(t, func(t *testing.T, s *Service, home string) {
		ctx, seen := t.Context(), filepath.Join(home, "seen")
		program := write(t, filepath.Join(home, odd, "chela"), "#!/bin/sh\nprintf '%s|%s' \"$1\" \"$ODD\" >\"$SEEN\"\nexec /bin/sleep 600\n")
		write(t, filepath.Join(home, ".manager", "disabled"), "")
		expectState(t, s, Absent)
		for _, arg := range []string{odd, "installed again"} {
			must(t, s.Install(ctx, Job{Argv: []string{program, arg}, Environ: []string{"ODD=" + odd, "SEEN=" + seen}}))
			must(t, s.Await(ctx, func(int) bool {
				got, _ := os.ReadFile(seen)
				return string(got) == arg+"|"+odd
			}))
		}
		first := expectState(t, s, Running)
		must(t, s.Restart(ctx))
		if expectState(t, s, Running) == first {
			t.Error("a restart left the process as it was")
		}
		must(t, errors.Join(s.Stop(ctx), s.Stop(ctx)))
		expectState(t, s, Stopped)
		must(t, s.Restart(ctx))
		expectState(t, s, Running)

		must(t, errors.Join(s.Uninstall(ctx), s.Uninstall(ctx)))
		expectState(t, s, Absent)
		if left, err := s.manager.status(ctx); err != nil || left.State != Stopped {
			t.Errorf("the manager still has the job: %v, %v", left, err)
		}
		if err := s.Restart(ctx); !errors.Is(err, errNotInstalled) {
			t.Errorf("starting what is not installed gave %v", err)
		}
	})
}

func TestAFailedStartNamesTheLog(t *testing.T) {
	onEachSystem(t, func(t *testing.T, s *Service, _ string) {
		must(t, s.Install(t.Context(), Job{Argv: []string{"/bin/sh", "-c", "exit 1"}}))
		err := s.Await(t.Context(), func(int) bool { return false })
		if err == nil || !strings.Contains(err.Error(), "ended in an error") || !strings.HasSuffix(err.Error(), s.Log) {
			t.Errorf("got %v", err)
		}
	})
}

func TestARefusedInstallLeavesNoFile(t *testing.T) {
	onEachSystem(t, func(t *testing.T, s *Service, home string) {
		write(t, filepath.Join(home, ".manager", "down"), "")
		for value, want := range map[string]string{"two\nlines": "control character", "caf\xe9": "not UTF-8", "fine": "cannot reach your"} {
			err := s.Install(t.Context(), Job{Argv: []string{"/bin/sh"}, Environ: []string{"A=" + value}})
			if err == nil || !strings.Contains(err.Error(), want) || s.Installed() {
				t.Errorf("with %q: got %v, want %q and no file", value, err, want)
			}
		}
	})
}

func TestEachStateFolderHasItsOwnName(t *testing.T) {
	for stateDir, want := range map[string]string{"/h/.chela": "", "/h/.chela-work": "-work", "/srv/chela": "-fda194df", "/h/.chela-a/b": "-4a63ed9d"} {
		if got := suffix("/h", stateDir); got != want {
			t.Errorf("%s gives %q, want %q", stateDir, got, want)
		}
	}
}
