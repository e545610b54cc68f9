package bridgetest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"sync/atomic"
	"time"

	"github.com/chela-agent/chela/bridge"
	"github.com/chela-agent/chela/internal/base/linerpc"
)

// exitTime is how long chela gives a bridge to exit.
const exitTime = 5 * time.Second

// A trial is one check of a subject.
type trial struct {
	Subject
	ctx     context.Context
	started []*process
}

// A process is a running bridge, to which the trial plays chela.
type process struct {
	ctx     context.Context
	conn    *linerpc.Conn
	input   io.Closer
	abort   func()
	exited  chan struct{}
	welcome bridge.Welcome

	connected atomic.Bool
	messages  chan linerpc.Request // They wait for their answers.
	download  download
	listened  chan error // gets the answer to listen
	broke     chan error // gets what was wrong with its output, or nil, once that has ended
}

func skip(reason string) error { return fmt.Errorf("%w: %s", ErrSkipped, reason) }

// launch starts the bridge, and says nothing to it.
func (t *trial) launch() (*process, error) {
	theirInput, input := io.Pipe()
	output, theirOutput := io.Pipe()
	life, abort := context.WithCancel(context.WithoutCancel(t.ctx))
	p := &process{
		ctx: t.ctx, conn: linerpc.New(output, input), input: input, abort: abort, exited: make(chan struct{}),
		messages: make(chan linerpc.Request, 1024), listened: make(chan error, 1), broke: make(chan error, 1),
	}
	wait, err := t.spawn(life, theirInput, theirOutput)
	if err != nil {
		abort()
		return nil, err
	}
	go func() {
		wait()
		theirInput.Close()
		theirOutput.Close()
		close(p.exited)
	}()
	go func() {
		p.broke <- p.conn.Run(p.take)
		output.Close()
	}()
	t.started = append(t.started, p)
	return p, nil
}

func (t *trial) spawn(life context.Context, in io.Reader, out io.Writer) (wait func(), err error) {
	if t.Open != nil {
		return func() { _ = bridge.Serve(life, in, out, t.Open) }, nil
	}
	if len(t.Command) == 0 {
		return nil, errors.New("the subject has neither Command nor Open")
	}
	cmd := exec.CommandContext(life, t.Command[0], t.Command[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = append(os.Environ(), t.Env...), out, os.Stderr, time.Second
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	go func() {
		_, _ = io.Copy(stdin, in) // It ends when either side does.
		stdin.Close()
	}()
	return func() { _ = cmd.Wait() }, cmd.Start()
}

func (t *trial) hello() (bridge.Hello, error) {
	settings, err := json.Marshal(t.Settings)
	if t.Settings == nil {
		settings = []byte("{}")
	}
	return bridge.Hello{Version: bridge.Version, Channel: "test", Account: "default", Settings: settings, StateDir: t.StateDir}, err
}

// start returns a bridge that has answered hello.
func (t *trial) start() (*process, error) {
	hello, err := t.hello()
	if err != nil {
		return nil, err
	}
	p, err := t.launch()
	if err != nil {
		return nil, err
	}
	return p, p.call(bridge.MethodHello, hello, &p.welcome)
}

// listen returns a bridge that has been asked to listen.
func (t *trial) listen() (*process, error) {
	p, err := t.start()
	if err == nil {
		go func() { p.listened <- p.call(bridge.MethodListen, nil, nil) }()
	}
	return p, err
}

// finish ends the trial's bridges, and returns what was wrong with their output.
func (t *trial) finish() (faults error) {
	for _, p := range t.started {
		_ = p.stop() // One check is about that.
		p.kill()
		faults = errors.Join(faults, <-p.broke)
	}
	return faults
}

// take lets everyone in, and holds each message for the check to answer.
func (p *process) take(r linerpc.Request) error {
	var result any
	switch r.Method {
	case linerpc.MethodCancel:
	case bridge.MethodAdmits:
		result = bridge.Admission{Admitted: true}
	case bridge.MethodChunk:
		if err := p.download.add(r); err != nil {
			return err
		}
	case bridge.MethodStatus:
		var status bridge.Status
		if err := r.Decode(&status); err != nil {
			return err
		}
		if status.Connected && status.Account.ID == "" {
			return errors.New("a status says connected, and has no account.id")
		}
		p.connected.CompareAndSwap(false, status.Connected)
	case bridge.MethodMessage:
		if !p.connected.Load() || r.ID == 0 || len(p.messages) == cap(p.messages) {
			return errors.New("a message must follow a status that says connected, have an id, and wait for its answer")
		}
		p.messages <- r
		return nil
	default:
		return fmt.Errorf("the bridge called %q, which nothing asked for", r.Method)
	}
	go p.conn.Reply(p.ctx, r, result, nil) //nolint:errcheck // a bridge that has gone fails the check anyway
	return nil
}

func (p *process) call(method string, params, result any) error {
	if err := p.conn.Call(p.ctx, method, params, result); err != nil {
		return fmt.Errorf("%s: %w", method, err)
	}
	return nil
}

func (p *process) has(method string) bool { return slices.Contains(p.welcome.Capabilities, method) }

// stop ends the bridge's input, and waits for it to exit.
func (p *process) stop() error {
	p.input.Close()
	select {
	case <-p.exited:
		return nil
	case <-time.After(exitTime):
		return fmt.Errorf("it was still running %v after its input had ended", exitTime)
	}
}

func (p *process) kill() {
	p.abort()
	<-p.exited
}

// kindOf returns the kind of an error that the bridge answered with, or "" for any other outcome.
func kindOf(err error) bridge.ErrorKind {
	failure, ok := errors.AsType[*linerpc.Error](err)
	if !ok {
		return ""
	}
	return cmp.Or(bridge.ErrorKind(failure.Kind), bridge.Transient)
}

// poll waits until a condition holds or fails.
func (t *trial) poll(what string, holds func() (bool, error)) error {
	for {
		if ok, err := holds(); ok || err != nil {
			return err
		}
		select {
		case <-t.ctx.Done():
			return fmt.Errorf("waited in vain for %s", what)
		case <-time.After(50 * time.Millisecond):
		}
	}
}
