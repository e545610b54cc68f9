package process

import (
	"fmt"
	"os"
	"syscall"
	"time"
)

// A State is how far a job has come.
type State int

// A job is Running until it takes one of the other states, which is final.
const (
	Running    State = iota
	Exited           // by itself, with Status.Code
	Signaled         // by Status.Signal, which chela did not send
	TimedOut         // after Status.Timeout
	Killed           // on request
	NotStarted       // its launcher failed, for the reason in Status.Err
)

// A Status says how a job stands.
type Status struct {
	State   State
	Code    int
	Signal  syscall.Signal
	Timeout time.Duration
	Err     error
}

// OK reports whether the command ran to its end and succeeded.
func (s Status) OK() bool { return s.State == Exited && s.Code == 0 }

// String is worded for the model.
func (s Status) String() string {
	switch s.State {
	case Running:
		return "running"
	case Exited:
		return fmt.Sprintf("exit status %d", s.Code)
	case Signaled:
		return fmt.Sprintf("ended by signal %d (%v)", s.Signal, s.Signal)
	case TimedOut:
		return fmt.Sprintf("timed out after %v", s.Timeout)
	case Killed:
		return "killed"
	default:
		return fmt.Sprintf("did not start: %v", s.Err)
	}
}

func statusOf(state *os.ProcessState) Status {
	if state != nil {
		if wait, ok := state.Sys().(syscall.WaitStatus); ok && wait.Signaled() {
			return Status{State: Signaled, Signal: wait.Signal()}
		}
	}
	return Status{State: Exited, Code: state.ExitCode()}
}
