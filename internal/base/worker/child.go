package worker

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
	"time"
)

// A child's exit statuses. A panic gives 2.
const (
	exitMemory = 3
	exitTime   = 4
)

// maxStack ends a recursion that a file has made endless.
const maxStack = 64 << 20

// ServeIfChild does the job and exits, if this process was started for it. The job's package calls it from init,
// so that any program that can call the job, a test included, can also be its child.
func (j Job[Options, Result]) ServeIfChild() {
	if len(os.Args) != 2 || os.Args[1] != j.flag() {
		return
	}
	debug.SetMaxStack(maxStack)
	debug.SetMemoryLimit(MaxMemory * 3 / 4) // Garbage alone must not reach the limit.
	// The limits need a thread of their own, as the runtime cannot interrupt compiled WebAssembly.
	runtime.GOMAXPROCS(max(runtime.GOMAXPROCS(0), 2))
	go enforceLimits(j.Timeout)

	var answer reply[Result]
	var err error
	answer.Result, err = j.serve(bufio.NewReader(os.Stdin))
	if err != nil {
		answer.Error = err.Error()
	}
	if err := json.NewEncoder(os.Stdout).Encode(answer); err != nil {
		os.Exit(1)
	}
	os.Exit(0)
}

func (j Job[Options, Result]) serve(input *bufio.Reader) (result Result, err error) {
	line, err := input.ReadBytes('\n')
	if err != nil {
		return result, err
	}
	var asked request[Options]
	if err := json.Unmarshal(line, &asked); err != nil {
		return result, err
	}
	data := make([]byte, asked.Size)
	if _, err := io.ReadFull(input, data); err != nil {
		return result, fmt.Errorf("the file could not be read to its end: %w", err)
	}
	return j.Run(data, asked.Options)
}

var untimed atomic.Bool

// Untimed runs work that does not count towards the job's timeout, because no file has a say in how long it takes.
func Untimed(work func()) {
	untimed.Store(true)
	defer untimed.Store(false)
	work()
}

// enforceLimits exits when the process passes a limit. Asking the runtime works on every system, unlike a resource
// limit, and sees a huge allocation before much of it is touched.
func enforceLimits(timeout time.Duration) {
	last := time.Now()
	memory := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	for now := range time.Tick(10 * time.Millisecond) {
		metrics.Read(memory)
		if memory[0].Value.Uint64()-memory[1].Value.Uint64() > MaxMemory {
			os.Exit(exitMemory)
		}
		if !untimed.Load() {
			timeout -= now.Sub(last)
		}
		last = now
		if timeout < 0 {
			os.Exit(exitTime)
		}
	}
}
