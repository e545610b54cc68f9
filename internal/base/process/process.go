// Package process runs commands as jobs: detached from the user's terminal, with
// bounded output, and so that ending one ends what it started.
package process

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"
)

// A Spec describes a command.
type Spec struct {
	Argv    []string
	Dir     string
	Env     []string      // the whole environment, as NAME=value; nothing is inherited
	Timeout time.Duration // zero means none; it also ends what the command left running
	Label   string
	// Stdin keeps standard input open for [Job.Write]. Otherwise it is empty.
	Stdin bool
	// Terminal gives the command a pseudo-terminal of its own for its input and output. It implies Stdin.
	Terminal bool
	// Stdout, if set, takes standard output, which leaves only standard error for the log. The caller closes it.
	Stdout *os.File
	// Files become descriptors 3 and up or, on Windows, inherited handles. The caller closes them.
	Files []*os.File
	// LaunchError marks Argv as a launcher, such as a sandbox, which prints a NUL
	// byte when it hands over to the real command. If it exits without having done
	// so, LaunchError turns its output into [Status.Err].
	LaunchError func(output string) error
	// Ended gets the real command's status from a launcher that stays for what the command has left running.
	Ended <-chan Status
	// Observer, if set, becomes the job's.
	Observer Observer
	// Cleanup runs once: when the job's last process is gone, or if it cannot start.
	Cleanup func()
}

// command checks what [exec.Cmd] would report obscurely.
func (s Spec) command() (*exec.Cmd, error) {
	if len(s.Argv) == 0 {
		return nil, errors.New("no command was given")
	}
	cmd := exec.Command(s.Argv[0], s.Argv[1:]...)
	if cmd.Err != nil && s.Argv[0] == "sh" {
		return nil, errors.New("commands need a POSIX shell, and neither bash nor sh is on PATH; on Windows, Git for Windows has one")
	}
	if s.Dir != "" {
		if info, err := os.Stat(s.Dir); err != nil || !info.IsDir() {
			return nil, fmt.Errorf("cannot work in %s: no such folder", s.Dir)
		}
	}
	cmd.Dir, cmd.ExtraFiles = s.Dir, s.Files
	cmd.Env = append([]string{}, s.Env...) // A nil Env would inherit chela's secrets.
	return cmd, nil
}

func (s Spec) cleanUp() {
	if s.Cleanup != nil {
		s.Cleanup()
	}
}
