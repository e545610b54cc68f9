package bridge

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"github.com/chela-agent/chela/internal/base/linerpc"
)

// Main serves a bridge on standard input and output, and exits when chela closes the input or a signal asks it to.
// It points [os.Stdout] at standard error, which chela logs, so that a stray print cannot break the protocol.
func Main(open Open) {
	if info, err := os.Stdin.Stat(); err == nil && info.Mode()&os.ModeCharDevice != 0 {
		fmt.Fprintln(os.Stderr, "This program is a bridge, which chela starts by itself. To set it up, run `chela channels add`.")
		os.Exit(2)
	}
	out := os.Stdout
	os.Stdout = os.Stderr
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := Serve(ctx, os.Stdin, out, open)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// Serve answers chela's requests until in or ctx ends. It then cancels the calls under way, waits for them and closes the bridge.
func Serve(ctx context.Context, in io.Reader, out io.Writer, open Open) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s := &server{conn: linerpc.New(in, out), open: open, cancels: map[int64]context.CancelFunc{}}
	ended := make(chan error, 1)
	go func() { ended <- s.conn.Run(func(r linerpc.Request) error { return s.take(ctx, r) }) }()
	var err error
	select {
	case err = <-ended:
	case <-ctx.Done():
	}
	s.mu.Lock()
	cancel() // Under the lock, so that no call starts after it.
	s.mu.Unlock()
	s.calls.Wait()
	if closer, ok := s.bridge.(io.Closer); ok {
		err = errors.Join(err, closer.Close())
	}
	return err
}

type server struct {
	conn  *linerpc.Conn
	open  Open
	calls sync.WaitGroup

	mu      sync.Mutex
	bridge  Bridge            // nil until hello has succeeded
	methods map[string]method // those of bridge
	cancels map[int64]context.CancelFunc
}

// take starts the work on a request.
func (s *server) take(ctx context.Context, r linerpc.Request) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if r.Method == linerpc.MethodCancel {
		var given linerpc.Cancel
		err := r.Decode(&given)
		if cancel := s.cancels[given.Request]; cancel != nil {
			cancel()
		}
		return err
	}
	run := s.find(ctx, r.Method)
	callCtx, cancel := context.WithCancel(ctx)
	s.cancels[r.ID] = cancel
	s.calls.Go(func() {
		defer cancel()
		result, err := run(callCtx, r)
		s.mu.Lock()
		delete(s.cancels, r.ID)
		s.mu.Unlock()
		_ = s.conn.Reply(ctx, r, result, toWire(err)) // If chela has gone, the input ends too.
	})
	return nil
}

// find returns the method that has a name, or one that fails. ctx is that of the whole bridge.
func (s *server) find(ctx context.Context, name string) method {
	switch {
	case name == MethodHello && s.bridge == nil:
		return withResult(func(_ context.Context, hello Hello) (Welcome, error) { return s.welcome(ctx, hello) })
	case s.methods[name] != nil:
		return s.methods[name]
	}
	return withoutResult(func(context.Context, struct{}) error {
		return &Error{Kind: Permanent, Message: fmt.Sprintf("the bridge does not take the request %q", name)}
	})
}

func (s *server) welcome(ctx context.Context, hello Hello) (Welcome, error) {
	if hello.Version != Version {
		return Welcome{}, &Error{Kind: Permanent, Message: linerpc.VersionMismatch(Version, hello.Version)}
	}
	b, info, err := s.open(ctx, hello)
	if err != nil {
		return Welcome{}, err
	}
	methods, capabilities := methodsOf(b, peer{s.conn})
	s.mu.Lock()
	defer s.mu.Unlock()
	s.bridge, s.methods = b, methods
	return Welcome{Version: Version, Capabilities: capabilities, Info: info}, nil
}

func toWire(err error) *linerpc.Error {
	if err == nil {
		return nil
	}
	wire := &linerpc.Error{Kind: string(Transient), Message: err.Error()}
	if failure, ok := errors.AsType[*Error](err); ok {
		wire.Kind, wire.RetryAfter = string(failure.Kind), failure.RetryAfter.Seconds()
	}
	return wire
}
