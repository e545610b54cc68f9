//go:build unix

package process

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// guardScript ends a process group if its input closes without a line, as it does
// when chela is killed. Linux's parent-death signal would miss the grandchildren.
const guardScript = `read -r _ || { kill -s TERM -- "-$1" && sleep 1 && kill -s KILL -- "-$1"; }`

// A group is the processes of one job: a session, apart from the user's terminal.
type group struct {
	id       int
	guard    *exec.Cmd
	lifeline io.Writer // the guard's input
}

// detached keeps a child from the terminal, and so from its Ctrl-C.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func startGroup(cmd *exec.Cmd) (*group, error) {
	withholdDescriptors()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	g := &group{id: cmd.Process.Pid}
	if err := g.startGuard(); err != nil {
		g.kill()
		_ = cmd.Wait() // The command was just killed.
		return nil, fmt.Errorf("cannot watch over the command: %w", err)
	}
	return g, nil
}

// withholdDescriptors keeps from commands the open files that chela itself inherited.
// Go would pass them on, and one that is a folder leads out of a sandbox.
func withholdDescriptors() {
	entries, _ := os.ReadDir("/dev/fd")
	for _, entry := range entries {
		if fd, err := strconv.Atoi(entry.Name()); err == nil && fd > 2 {
			unix.CloseOnExec(fd)
		}
	}
}

func (g *group) startGuard() (err error) {
	g.guard = exec.Command("/bin/sh", "-c", guardScript, "chela-guard", strconv.Itoa(g.id))
	g.guard.Env = []string{"PATH=" + os.Getenv("PATH")}
	g.guard.SysProcAttr = detached()
	g.lifeline, err = g.guard.StdinPipe()
	if err != nil {
		return err
	}
	return g.guard.Start()
}

// release dismisses the guard, which may be gone already.
func (g *group) release() {
	_, _ = io.WriteString(g.lifeline, "\n")
	_ = g.guard.Wait()
}

func (g *group) alive() bool { return len(g.processGroups()) > 0 }
func (g *group) terminate()  { g.signal(unix.SIGTERM) }

func (g *group) kill() {
	_ = unix.Kill(-g.id, unix.SIGKILL) // A listing can miss a process that keeps forking.
	g.signal(unix.SIGKILL)
}

func (g *group) signal(signal unix.Signal) {
	for _, id := range g.processGroups() {
		_ = unix.Kill(-id, signal) // The group may just have ended.
	}
}

// processGroups returns those of the session that have a live member. There can
// be several, since programs such as timeout start their own. Without /proc,
// only the first is known.
func (g *group) processGroups() (ids []int) {
	entries, _ := os.ReadDir("/proc")
	if len(entries) == 0 && unix.Kill(-g.id, 0) == nil {
		return []int{g.id}
	}
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if session, err := unix.Getsid(pid); err != nil || session != g.id || isZombie(pid) {
			continue
		}
		if id, err := unix.Getpgid(pid); err == nil && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// isZombie matters in containers, where nothing may collect an orphan that has ended.
func isZombie(pid int) bool {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	return bytes.Contains(status, []byte("\nState:\tZ")) && bytes.Contains(status, []byte("\nThreads:\t1\n"))
}
