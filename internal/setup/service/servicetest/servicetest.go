//go:build unix

// Package servicetest has stand-ins for systemctl, loginctl and launchctl, for a test to put on its PATH.
// They read a service's file as the real ones do, run its job, and keep their state in $HOME/.manager.
//
// A file there named "down" makes the manager unreachable, "linger" has the user linger, "strict" has
// loginctl refuse to allow that, and "disabled" has launchd refuse jobs until they are enabled.
package servicetest

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/gofrs/flock"
)

// Programs returns the stand-ins by name, as testscript.Main takes them.
func Programs() map[string]func() {
	return map[string]func(){"systemctl": systemctl, "loginctl": loginctl, "launchctl": launchctl}
}

// Stop ends the jobs that were started under a home.
func Stop(home string) {
	records, _ := filepath.Glob(filepath.Join(home, ".manager", "*.json"))
	for _, record := range records {
		load(record).stop()
	}
}

// A job is what a manager remembers of a service.
type job struct {
	Argv, Environ []string // nil unless it is loaded
	PID           int      // of its latest process, unless that was stopped
	Leaving       bool
	record        string
}

func statePath(name string) string { return filepath.Join(os.Getenv("HOME"), ".manager", name) }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func jobNamed(name string) *job { return load(statePath(name + ".json")) }

func load(record string) *job {
	j := &job{record: record}
	if data, err := os.ReadFile(record); err == nil {
		check(json.Unmarshal(data, j))
	}
	return j
}

func (j *job) save() {
	data, err := json.Marshal(j)
	check(errors.Join(err, os.MkdirAll(filepath.Dir(j.record), 0o700), os.WriteFile(j.record, data, 0o600)))
}

// start gives the process nothing but the job's variables. It inherits a lock, which shows that it lives.
func (j *job) start() {
	j.save()
	lock := j.record + ".lock"
	log, err := os.Create(statePath("log"))
	check(err)
	cmd := exec.Command(j.Argv[0], j.Argv[1:]...)
	cmd.Env, cmd.Dir, cmd.Stdout, cmd.Stderr = append([]string{}, j.Environ...), "/", log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // A service outlives the terminal from which it was started.
	cmd.ExtraFiles = []*os.File{held(lock)}
	check(cmd.Start())
	j.PID = cmd.Process.Pid
	j.save()
}

func (j *job) alive() bool {
	lock := flock.New(j.record + ".lock")
	defer lock.Close()
	free, err := lock.TryRLock()
	return j.PID != 0 && !free && err == nil
}

func (j *job) stop() {
	if process, err := os.FindProcess(j.PID); err == nil && j.alive() {
		_ = process.Signal(syscall.SIGTERM) // it may just have ended
		held(j.record + ".lock").Close()
	}
	j.PID = 0
	j.save()
}

// held returns a file once it has its lock.
func held(path string) *os.File {
	file, err := os.Create(path)
	check(err)
	check(syscall.Flock(int(file.Fd()), syscall.LOCK_EX))
	return file
}

func uid() string { return strconv.Itoa(os.Getuid()) }

func fail(status int, format string, args ...any) {
	fmt.Fprintf(os.Stderr, format+"\n", args...)
	os.Exit(status)
}

func check(err error) {
	if err != nil {
		fail(1, "%v", err)
	}
}
