//go:build unix

package process_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/chela-agent/chela/internal/base/process"
	"github.com/chela-agent/chela/internal/testutil/testenv"
)

func newTable(t testing.TB) *process.Table {
	table := new(process.Table)
	t.Cleanup(table.Close)
	return table
}

func shell(script string) process.Spec {
	return process.Spec{Argv: process.Shell(script), Env: []string{"PATH=" + os.Getenv("PATH")}}
}

func start(t testing.TB, table *process.Table, spec process.Spec) *process.Job {
	t.Helper()
	job, err := table.Start(spec)
	if err != nil {
		t.Fatal(err)
	}
	return job
}

func expect(t *testing.T, job *process.Job, want string) {
	t.Helper()
	status := job.Wait(t.Context(), time.Minute)
	if got := job.Log() + status.String(); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// A witness is a pipe that a job's processes inherit as descriptor 3, so it ends when the last of them does.
type witness struct {
	*bufio.Reader
	writer *os.File
}

func newWitness(t *testing.T) witness {
	r, w, err := os.Pipe()
	if err = errors.Join(err, r.SetReadDeadline(time.Now().Add(time.Minute))); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { r.Close() })
	return witness{bufio.NewReader(r), w}
}

func (w witness) awaitLine(t *testing.T) {
	t.Helper()
	w.writer.Close()
	if _, err := w.ReadString('\n'); err != nil {
		t.Fatal(err)
	}
}

func (w witness) awaitEnd(t *testing.T) {
	t.Helper()
	if _, err := io.ReadAll(w); err != nil {
		t.Fatalf("a process is left: %v", err)
	}
}

func startWitnessed(t *testing.T, table *process.Table, spec process.Spec) (*process.Job, witness) {
	w := newWitness(t)
	spec.Files = []*os.File{w.writer}
	job := start(t, table, spec)
	w.awaitLine(t)
	return job, w
}

func TestOutcomes(t *testing.T) {
	for script, want := range map[string]string{
		`echo out; echo err >&2; echo out; exit 3`:      "out\nerr\nout\nexit status 3",
		`cat; echo read nothing`:                        "read nothing\nexit status 0",
		`kill -KILL $$`:                                 "ended by signal 9 (killed)",
		`printf '\033[1m1%%\r2%%\033[0m\n\377'`:         "2%\n\ufffdexit status 0",
		`(: </dev/tty) 2>/dev/null || echo no terminal`: "no terminal\nexit status 0",
	} {
		expect(t, start(t, newTable(t), shell(script)), want)
	}
}

func TestFolderAndEnvironment(t *testing.T) {
	t.Setenv("SECRET", "x")
	spec := process.Spec{Argv: process.Shell(`echo "${PWD##*/} [$SECRET]"`), Dir: t.TempDir()}
	expect(t, start(t, newTable(t), spec), filepath.Base(spec.Dir)+" []\nexit status 0")
}

func TestInheritedDescriptorsAreWithheld(t *testing.T) {
	fd, err := syscall.Open(t.TempDir(), syscall.O_RDONLY, 0) // unlike os.Open, not closed on exec
	if err != nil {
		t.Fatal(err)
	}
	defer syscall.Close(fd)
	expect(t, start(t, newTable(t), shell(fmt.Sprintf("test -d /dev/fd/%d", fd))), "exit status 1")
}

func TestFailedStartCleansUp(t *testing.T) {
	t.Setenv("PATH", "")
	for want, spec := range map[string]process.Spec{
		"need a POSIX shell":       {Argv: process.Shell("true")},
		"executable file not":      {Argv: []string{"no-such-program"}, Stdin: true},
		"cannot work in /no/where": {Argv: []string{"/bin/sh"}, Dir: "/no/where"},
		"no command":               {},
	} {
		cleanups := 0
		spec.Cleanup = func() { cleanups++ }
		if _, err := newTable(t).Start(spec); err == nil || !strings.Contains(err.Error(), want) || cleanups != 1 {
			t.Errorf("got %v and %d cleanups, want %q and one", err, cleanups, want)
		}
	}
}

func TestEveryEndTakesGrandchildren(t *testing.T) {
	for name, end := range map[string]func(*process.Table, *process.Job){
		"kill":   func(_ *process.Table, job *process.Job) { job.Kill() },
		"remove": (*process.Table).Remove,
		"close":  func(table *process.Table, _ *process.Job) { table.Close() },
		"cancel": func(_ *process.Table, job *process.Job) {
			ctx, cancel := context.WithCancel(t.Context())
			cancel()
			job.Wait(ctx, 0)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var cleanups atomic.Int32
			table, spec := newTable(t), shell(`trap 'echo asked; exit' TERM; (trap '' TERM; sleep 300 & echo >&3; wait) & wait`)
			spec.Cleanup = func() { cleanups.Add(1) }
			job, w := startWitnessed(t, table, spec)
			end(table, job)
			w.awaitEnd(t)
			expect(t, job, "asked\nkilled")
			if table.Close(); cleanups.Load() != 1 {
				t.Errorf("%d cleanups", cleanups.Load())
			}
		})
	}
}

func TestKillReachesOtherGroupsOfTheSession(t *testing.T) {
	testenv.Need(t, "timeout")
	job, w := startWitnessed(t, newTable(t), shell(`timeout 300 sh -c 'echo >&3; sleep 300'; true`))
	job.Kill()
	w.awaitEnd(t)
}

func TestTimeout(t *testing.T) {
	spec := shell(`sleep 300`)
	spec.Timeout = 20 * time.Millisecond
	expect(t, start(t, newTable(t), spec), "timed out after 20ms")
}

func TestLeftoverChildRunsUntilClose(t *testing.T) {
	table, spec := newTable(t), shell(`exec 4<&0; (read -r line <&4; echo "$line"; echo >&3; sleep 300) & echo first; echo >&3`)
	spec.Stdin = true
	job, w := startWitnessed(t, table, spec)
	expect(t, job, "first\nexit status 0")
	if err := job.Write(t.Context(), "second\n"); err != nil {
		t.Fatal(err)
	}
	w.awaitLine(t)
	table.Close()
	w.awaitEnd(t)
	if job.Status().String() != "exit status 0" {
		t.Errorf("the status became %v", job.Status())
	}
}

func TestJobsDieWithTheirParent(t *testing.T) {
	if os.Getenv("ACT_AS_PARENT") != "" {
		spec := shell(`(trap '' TERM; read -r _ <&4; echo >&3; sleep 300) & wait`)
		gate, open, _ := os.Pipe()
		spec.Files = []*os.File{os.NewFile(3, "witness"), gate}
		job := start(t, newTable(t), spec)
		fmt.Fprintln(open)
		job.Wait(t.Context(), 0)
		return
	}
	w := newWitness(t)
	parent := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env, parent.ExtraFiles = append(os.Environ(), "ACT_AS_PARENT=1"), []*os.File{w.writer}
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	w.awaitLine(t)
	if err := parent.Process.Kill(); err != nil || parent.Wait() == nil {
		t.Fatalf("the parent was not killed: %v", err)
	}
	w.awaitEnd(t)
}

func TestBackgroundJob(t *testing.T) {
	spec := shell(`echo ready; cat`)
	spec.Stdin = true
	job := start(t, newTable(t), spec)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for seen := ""; seen != "ready\n"; seen += job.Poll().String() {
		if job.Watch(cancelled, 0).State != process.Running || job.Wait(t.Context(), time.Millisecond).State != process.Running {
			t.Fatal("the job has ended")
		}
	}
	if err := job.Write(t.Context(), "more\n"); err != nil {
		t.Fatal(err)
	}
	job.CloseStdin()
	expect(t, job, "ready\nmore\nexit status 0")
	if got := job.Poll().String() + job.Poll().String(); got != "more\n" || !job.Status().OK() {
		t.Errorf("polled %q", got)
	}
	if job.Write(t.Context(), "late") == nil {
		t.Error("a write to closed input succeeded")
	}
}

func TestWriteGivesUp(t *testing.T) {
	spec := shell(`sleep 300`)
	for _, want := range []string{"takes no input", "is not reading"} {
		job := start(t, newTable(t), spec)
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		if err := job.Write(ctx, strings.Repeat("x", 4<<20)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		cancel()
		spec.Stdin = true
	}
}

func TestLauncherFailureIsNotTheCommands(t *testing.T) {
	for script, want := range map[string]string{
		`printf 'no room'; exit 1`:   "no roomdid not start: no room",
		`printf '\0no room'; exit 1`: "no roomexit status 1",
	} {
		spec := shell(script)
		spec.LaunchError = errors.New
		expect(t, start(t, newTable(t), spec), want)
	}
}

func TestTable(t *testing.T) {
	table := newTable(t)
	table.MaxRunning = 2
	first, second := start(t, table, shell("sleep 300")), start(t, table, shell("sleep 300"))
	if _, err := table.Start(shell("true")); err == nil || !strings.Contains(err.Error(), "2 jobs are running") {
		t.Errorf("past the cap: %v", err)
	}
	table.Remove(second)
	for range 40 {
		start(t, table, shell("true")).Wait(t.Context(), 0)
	}
	if jobs := table.List(); len(jobs) != 34 || jobs[0] != first || table.Get(first.ID) != first || table.Get(second.ID) != nil {
		t.Errorf("%d jobs, want the running one and the latest 33", len(jobs))
	}
	table.Close()
	if _, err := table.Start(shell("true")); err == nil {
		t.Error("a closed table started a job")
	}
}

func BenchmarkCommand(b *testing.B) {
	table := newTable(b)
	for b.Loop() {
		start(b, table, shell("true")).Wait(b.Context(), 0)
	}
}

func BenchmarkFlood(b *testing.B) {
	const size = 1 << 30
	b.SetBytes(size)
	b.ReportAllocs()
	table := newTable(b)
	for b.Loop() {
		start(b, table, shell(fmt.Sprintf("yes | head -c %d", size))).Wait(b.Context(), 0)
	}
}
