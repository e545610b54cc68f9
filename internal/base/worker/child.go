package worker

import (
	"encoding/json"
	"io"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"strconv"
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
	if len(os.Args) != 4 || os.Args[1] != j.flag() {
		return
	}
	debug.SetMaxStack(maxStack)
	debug.SetMemoryLimit(MaxMemory * 3 / 4) // Garbage alone must not reach the limit.
	go enforceLimits(j.Timeout)

	var answer reply[Result]
	var err error
	answer.Result, err = j.serve(os.Args[2], os.Args[3])
	if err != nil {
		answer.Error = err.Error()
	}
	if err := json.NewEncoder(os.Stdout).Encode(answer); err != nil {
		os.Exit(1)
	}
	os.Exit(0)
}

func (j Job[Options, Result]) serve(encodedOptions, encodedSize string) (result Result, err error) {
	var options Options
	if err := json.Unmarshal([]byte(encodedOptions), &options); err != nil {
		return result, err
	}
	size, err := strconv.Atoi(encodedSize)
	if err != nil {
		return result, err
	}
	data := make([]byte, size)
	if _, err := io.ReadFull(os.Stdin, data); err != nil {
		return result, err
	}
	return j.Run(data, options)
}

// enforceLimits exits when the process passes a limit. Asking the runtime works on every system, unlike a resource
// limit, and sees a huge allocation before much of it is touched. The time limit is for a child whose parent has died.
func enforceLimits(timeout time.Duration) {
	deadline := time.Now().Add(timeout)
	memory := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	for now := range time.Tick(10 * time.Millisecond) {
		metrics.Read(memory)
		if memory[0].Value.Uint64()-memory[1].Value.Uint64() > MaxMemory {
			os.Exit(exitMemory)
		}
		if now.After(deadline) {
			os.Exit(exitTime)
		}
	}
}
