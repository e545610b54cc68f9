// Package worker runs a parser of untrusted files in a child process of this program, with limits on time and memory.
// Whatever a file makes the parser do, the caller gets an error, and none of the parser's memory stays with it.
package worker

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"time"
)

// MaxMemory is what one child may use, in bytes.
const MaxMemory = 768 << 20

// The errors of a job that its child did not finish.
var (
	ErrMemory  = fmt.Errorf("reading it takes more than %d MiB of memory", MaxMemory>>20)
	ErrTime    = errors.New("reading it takes too long")
	ErrCrashed = errors.New("it is damaged in a way that the reader cannot follow")
)

// slots bounds the children that run at once, and so the memory of all of them.
var slots = make(chan struct{}, 2)

// A Job is a function of a file's content and of options. Options and result travel as JSON, and an error as its text.
type Job[Options, Result any] struct {
	Name    string
	Timeout time.Duration
	// Grace is the most time that the job may spend in [Untimed].
	Grace time.Duration
	Run   func(data []byte, options Options) (Result, error)
}

type reply[Result any] struct {
	Result Result
	Error  string
}

// A request is the first line of a child's input, which the file follows. Arguments would show a password to other users.
type request[Options any] struct {
	Options Options
	Size    int64
}

// flag is the only argument of the job's child.
func (j Job[Options, Result]) flag() string { return "--worker=" + j.Name }

// Call runs the job in a child, which gets none of this process's environment.
func (j Job[Options, Result]) Call(ctx context.Context, file *io.SectionReader, options Options) (Result, error) {
	var answer reply[Result]
	encoded, err := json.Marshal(request[Options]{options, file.Size()})
	if err != nil {
		return answer.Result, err
	}
	input := io.MultiReader(bytes.NewReader(append(encoded, '\n')), io.NewSectionReader(file, 0, file.Size()))
	output, err := j.runChild(ctx, input)
	if err != nil {
		return answer.Result, err
	}
	if err := json.Unmarshal(output, &answer); err != nil {
		return answer.Result, fmt.Errorf("the reader's answer is garbled: %w", err)
	}
	if answer.Error != "" {
		return answer.Result, errors.New(answer.Error)
	}
	return answer.Result, nil
}

func (j Job[Options, Result]) runChild(ctx context.Context, input io.Reader) ([]byte, error) {
	program, err := ownProgram()
	if err != nil {
		return nil, fmt.Errorf("cannot start the reader: %w", err)
	}
	select {
	case slots <- struct{}{}:
		defer func() { <-slots }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	tooSlow := fmt.Errorf("%w (over %v)", ErrTime, j.Timeout)
	ctx, cancel := context.WithTimeoutCause(ctx, j.Timeout+j.Grace, tooSlow)
	defer cancel()

	var output bytes.Buffer
	cmd := exec.CommandContext(ctx, program, j.flag())
	cmd.Args[0] = "chela"
	cmd.Env = []string{"GORACE=atexit_sleep_ms=0"} // A build with the race detector would linger for a second.
	cmd.Stdin, cmd.Stdout = input, &output
	err = cmd.Run()
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil:
		return output.Bytes(), nil
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case !exited:
		return nil, fmt.Errorf("cannot run the reader: %w", err)
	case exit.ExitCode() == exitMemory:
		return nil, ErrMemory
	case exit.ExitCode() == exitTime:
		return nil, tooSlow
	case !exit.Exited():
		return nil, fmt.Errorf("the reader was ended from outside (%w); the machine may be short of memory", exit)
	}
	return nil, ErrCrashed
}

// ownProgram prefers Linux's link to the running program, which holds even after an update has replaced the file.
func ownProgram() (string, error) {
	const link = "/proc/self/exe"
	if _, err := os.Stat(link); err == nil && runtime.GOOS == "linux" {
		return link, nil
	}
	return os.Executable()
}
