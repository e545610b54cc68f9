package process

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"time"
)

const (
	grace = time.Second // between asking processes to end and forcing them
	// settle is how long output is awaited from a pipe that a leftover child holds open.
	settle = 100 * time.Millisecond
)

// A run takes a job from its start to the end of its last process.
type run struct {
	*Job
	spec    Spec
	cmd     *exec.Cmd
	group   *group
	pipe    *os.File      // the reading end of the output
	exited  chan struct{} // cmd has been waited for
	drained chan struct{} // pipe has been read to its end
}

func start(id string, spec Spec) (*Job, error) {
	cmd, err := spec.command()
	if err != nil {
		return nil, err
	}
	job := &Job{
		ID: id, Label: spec.Label, Started: time.Now(), Timeout: spec.Timeout, Terminal: spec.Terminal,
		done: make(chan struct{}), gone: make(chan struct{}),
	}
	job.Observer = cmp.Or[Observer](spec.Observer, Unobserved{})
	r := &run{Job: job, spec: spec, cmd: cmd, exited: make(chan struct{}), drained: make(chan struct{})}
	if err := r.spawn(); err != nil {
		r.closePipes()
		return nil, err
	}
	go func() {
		defer close(r.drained)
		_, _ = io.Copy(&job.output, r.pipe) // The copy fails only after closePipes, or when a terminal has no process left.
	}()
	go func() {
		defer close(r.exited)
		_ = cmd.Wait() // ProcessState has the outcome
	}()
	var ctx context.Context
	ctx, job.stop = withLimit(context.Background(), spec.Timeout)
	go r.supervise(ctx)
	return job, nil
}

// spawn makes the pipes itself: with those of [exec.Cmd], Wait would wait for leftover children.
func (r *run) spawn() (err error) {
	r.cmd.SysProcAttr = detached()
	if r.spec.Terminal {
		return r.spawnOnTerminal()
	}
	var in, out *os.File
	r.pipe, out, err = os.Pipe()
	if err != nil {
		return err
	}
	defer out.Close()
	r.cmd.Stdout, r.cmd.Stderr = cmp.Or(r.spec.Stdout, out), out
	if r.spec.Stdin {
		in, r.stdin, err = os.Pipe()
		if err != nil {
			return err
		}
		defer in.Close()
		r.cmd.Stdin = in
	}
	r.group, err = startGroup(r.cmd)
	return err
}

func (r *run) supervise(ctx context.Context) {
	defer r.stop()
	r.status = r.awaitCommand(ctx)
	if r.group.alive() { // The command left something running.
		r.lingered = true
		r.conclude(settle)
		close(r.done)
		// Keep looking, since an empty group's id can be given to a stranger.
		if !r.awaitGroup(ctx, 250*time.Millisecond) {
			r.leftovers = r.endedBy(ctx)
			r.endGroup()
		}
	} else {
		r.conclude(grace)
		defer close(r.done)
	}
	r.group.release()
	r.closePipes()
	r.spec.cleanUp()
	close(r.gone)
}

func (r *run) awaitCommand(ctx context.Context) Status {
	select {
	case <-r.exited:
		return statusOf(r.cmd.ProcessState)
	case status := <-r.spec.Ended:
		return status
	case <-ctx.Done():
	}
	r.endGroup()
	return r.endedBy(ctx)
}

// endedBy returns the status of processes that are ended because ctx has.
func (r *run) endedBy(ctx context.Context) Status {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return Status{State: TimedOut, Timeout: r.spec.Timeout}
	}
	return Status{State: Killed}
}

// conclude collects the last output, and with it settles the status.
func (r *run) conclude(timeout time.Duration) {
	select {
	case <-r.drained:
	case <-time.After(timeout):
	}
	if r.spec.LaunchError != nil && r.status.State == Exited && !r.output.hadNUL() {
		r.status = Status{State: NotStarted, Err: r.spec.LaunchError(r.output.log(true).String())}
	}
}

// endGroup gives up on a process that not even force can end, such as one stuck on a dead disk.
func (r *run) endGroup() {
	for _, end := range []func(){r.group.terminate, r.group.kill} {
		if !r.group.alive() {
			return
		}
		end()
		ctx, cancel := context.WithTimeout(context.Background(), grace)
		r.awaitGroup(ctx, 5*time.Millisecond)
		cancel()
	}
}

// awaitGroup reports whether the group emptied before ctx ended.
func (r *run) awaitGroup(ctx context.Context, interval time.Duration) bool {
	for r.group.alive() {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(interval):
		}
	}
	return true
}

func (r *run) closePipes() {
	r.pipe.Close()
	r.stdin.Close()
}
