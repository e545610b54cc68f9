package hooks

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/chela-agent/chela/internal/base/process"
)

const (
	maxAnswerBytes = 128 << 20 // twice the largest bootstrap file
	maxOutputBytes = 2000      // of what a hook prints, kept for its owner
	// gracePeriod is how long work that a handler did not await may go on.
	gracePeriod = 3 * time.Second
)

// Children are the processes of hooks. The zero value is ready for use.
type Children struct {
	jobs process.Table
	// closing keeps stopping from growing while Close waits for it. A page's request may still run a hook then.
	closing  sync.Mutex
	stopping sync.WaitGroup
}

// Close waits for what hooks left running, which is soon over.
func (c *Children) Close() error {
	c.closing.Lock()
	defer c.closing.Unlock()
	c.stopping.Wait()
	c.jobs.Close()
	return nil
}

// A child is a process whose standard output is kept separate from its log.
type child struct {
	*process.Job
	stdout *os.File
}

// start runs a program in a hook's folder, since an interpreter or its version
// manager may load code from the working one, and tools can write to the workspace.
func (c *Children) start(h *Hook, argv, env []string) (child, error) {
	stdout, out, err := os.Pipe()
	if err != nil {
		return child{}, err
	}
	defer out.Close()
	job, err := c.jobs.Start(process.Spec{Argv: argv, Dir: filepath.Dir(h.handler), Env: env, Stdin: true, Stdout: out})
	if err != nil {
		stdout.Close()
		return child{}, err
	}
	// Once the program ends, what it started is killed, since that could hold standard output open.
	go func() {
		job.Watch(context.Background(), 0)
		job.Kill()
	}()
	return child{job, stdout}, nil
}

func (c child) close() {
	c.Kill()
	c.stdout.Close()
}

// stop ends a child after its grace period, and then calls cleanUp. It does not keep the turn waiting.
func (c *Children) stop(ch child, cleanUp func()) {
	ch.CloseStdin()
	go io.Copy(io.Discard, ch.stdout) //nolint:errcheck // it ends when the pipe is closed
	c.closing.Lock()
	defer c.closing.Unlock()
	c.stopping.Go(func() {
		ch.Watch(context.Background(), gracePeriod)
		ch.close()
		cleanUp()
	})
}

// runProgram gives an executable the event on standard input, and returns its standard output and error.
func (d *dispatch) runProgram(ctx context.Context, h *Hook, e *event) (answer []byte, output string, err error) {
	request, err := json.Marshal(e)
	if err != nil {
		return nil, "", err
	}
	env := slices.Clone(d.environ())
	for name, value := range h.env {
		env = append(env, name+"="+value)
	}
	program, err := d.Children.start(h, []string{h.handler}, env)
	if err != nil {
		return nil, "", err
	}
	defer program.close()
	defer context.AfterFunc(ctx, program.close)()
	go func() {
		_ = program.Write(ctx, string(request)+"\n") // The program need not read the event.
		program.CloseStdin()
	}()
	answer, err = io.ReadAll(io.LimitReader(program.stdout, maxAnswerBytes))
	if len(answer) == maxAnswerBytes {
		return nil, "", errTooLong
	}
	status := program.Wait(ctx, 0)
	if !status.OK() {
		return nil, "", program.failure(status)
	}
	return bytes.TrimSpace(answer), tail(program.Log()), err
}

// encodingFault reports an encoding or line ends that keep a handler from starting. Node and the system do not name these causes.
func encodingFault(handler string) error {
	data, _ := os.ReadFile(handler) // If it cannot be read, the original failure says so.
	line, _, _ := strings.Cut(string(data), "\n")
	name := filepath.Base(handler)
	switch {
	case isTypeScript(handler):
		return nil
	case strings.HasPrefix(line, "\xff\xfe"), strings.HasPrefix(line, "\xfe\xff"):
		return fmt.Errorf("%s is saved as UTF-16; save it as UTF-8", name)
	case isModule(handler):
		return nil
	case strings.HasPrefix(line, "\ufeff#!"):
		return fmt.Errorf("%s has a byte-order mark before its #!; save it without one", name)
	case strings.HasPrefix(line, "#!") && strings.HasSuffix(line, "\r"):
		return fmt.Errorf("%s has Windows line ends (CRLF); save it with LF", name)
	}
	return nil
}

var errTooLong = fmt.Errorf("it wrote over %d MiB", maxAnswerBytes>>20)

func (c child) failure(status process.Status) error {
	return fmt.Errorf("%v: %s", status, cmp.Or(tail(c.Log()), "it gave no reason"))
}

// tail returns the last whole lines of a text, as far as they are worth keeping.
func tail(text string) string {
	if len(text) > maxOutputBytes {
		_, text, _ = strings.Cut(text[len(text)-maxOutputBytes:], "\n")
	}
	return strings.TrimSpace(text)
}
