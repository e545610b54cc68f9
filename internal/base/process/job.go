package process

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"time"
)

const writeTimeout = 5 * time.Second

// A Job is a command and the processes that it started. Its methods are safe for concurrent use.
type Job struct {
	ID       string
	Label    string
	Started  time.Time
	Timeout  time.Duration
	Terminal bool
	Observer // It is never nil.

	stdin *os.File // nil without Spec.Stdin
	// midLine says that the input so far ends in half a line.
	midLine atomic.Bool
	output  output
	stop    context.CancelFunc
	status  Status        // set before done is closed
	done    chan struct{} // the command has ended
	// lingered says that the command left processes running. It is set before done is closed.
	lingered bool
	// leftovers is how chela ended those, or Running if it did not. It is set before gone is closed.
	leftovers Status
	gone      chan struct{} // all that it started has ended, and Cleanup has run
}

// Wait waits for a command in the foreground: until it ends or, if yield is
// positive, until that has passed. If ctx ends first, the job is killed.
func (j *Job) Wait(ctx context.Context, yield time.Duration) Status {
	j.Watch(ctx, yield)
	if ctx.Err() != nil {
		j.Kill()
	}
	return j.Status()
}

// Watch is Wait for a background job, which outlives ctx. It does not yield while a person is being asked
// about the command, since ending the turn would end the command and its question.
func (j *Job) Watch(ctx context.Context, yield time.Duration) Status {
	for {
		limited, cancel := withLimit(ctx, yield)
		select {
		case <-j.done:
		case <-limited.Done():
		}
		cancel()
		if isClosed(j.done) || ctx.Err() != nil || !j.IsAsking() {
			return j.Status()
		}
	}
}

// Status says how the command stands now.
func (j *Job) Status() Status {
	if !isClosed(j.done) {
		return Status{State: Running}
	}
	return j.status
}

// Alive reports whether the command, or a process that it left behind, still runs.
func (j *Job) Alive() bool { return !isClosed(j.done) || j.lingered && !isClosed(j.gone) }

// FinalStatus is [Job.Status] for the job as a whole: it counts what the command left running, too.
func (j *Job) FinalStatus() Status {
	switch {
	case j.Alive():
		return Status{State: Running}
	case j.lingered && j.leftovers.State != Running:
		return j.leftovers
	}
	return j.status
}

// Kill ends the command and what it started, and returns when they are gone.
func (j *Job) Kill() {
	j.stop()
	<-j.gone
	<-j.done // This may close after gone, and it settles the status.
}

// Poll returns the output since the last Poll.
func (j *Job) Poll() Output { return j.output.poll(isClosed(j.done)) }

// Output returns all the output so far or, if that is long, its start and its end.
func (j *Job) Output() Output { return j.output.log(isClosed(j.done)) }

// Log is [Job.Output] as one text.
func (j *Job) Log() string { return j.Output().String() }

// Write sends text to standard input, if the observer allows it. It gives up when ctx ends, or after five seconds.
func (j *Job) Write(ctx context.Context, text string) error {
	if j.stdin == nil {
		return errors.New("the job takes no input; start it in the background to write to it")
	}
	if text != "" {
		if err := j.AllowInput(ctx, text); err != nil {
			return err
		}
		j.midLine.Store(!strings.ContainsAny(text[len(text)-1:], "\r\n"))
	}
	return j.write(ctx, text)
}

func (j *Job) write(ctx context.Context, text string) error {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	// Closing is the one way to interrupt a write on every system.
	defer context.AfterFunc(ctx, func() { j.stdin.Close() })()
	n, err := j.stdin.WriteString(text)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("the job is not reading: its input took %d of %d bytes, and is now closed", n, len(text))
	default:
		return errors.New("the job's input is closed")
	}
}

// CloseStdin lets the command see the end of its input.
func (j *Job) CloseStdin() {
	if !j.Terminal {
		j.stdin.Close()
		return
	}
	// A terminal stays open, and is sent Ctrl-D. After half a line, the first one only hands that over.
	eof := "\x04"
	if j.midLine.Swap(false) {
		eof += eof
	}
	_ = j.write(context.Background(), eof) // A command that has ended needs none.
}

func withLimit(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	if limit <= 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, limit)
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
