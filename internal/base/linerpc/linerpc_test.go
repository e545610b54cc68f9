package linerpc_test

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/chela-agent/chela/internal/base/linerpc"
)

func read(in io.Reader) (methods string, err error) {
	err = linerpc.New(in, io.Discard).Run(func(r linerpc.Request) error {
		methods += r.Method + " "
		return nil
	})
	return methods, err
}

func TestRun(t *testing.T) {
	longest := `{"method":"a"}` + strings.Repeat(" ", linerpc.MaxLine-15) + "\n"
	for _, c := range []struct{ input, methods, fault string }{
		{"{\"method\":\"a\"}\r\n\n {\"id\":1,\"method\":\"b\",\"jsonrpc\":\"2.0\"}\n", "a b ", ""},
		{"{\"id\":7,\"result\":{}}\n{\"method\":\"a\"}\n", "a ", ""},
		{"{\"method\":\"a\"}\n{\"method\":\"b\"}", "a ", ""},
		{longest, "a ", ""},
		{" " + longest, "", "longer than 1 MiB"},
		{"{}\n", "", "neither a request nor an answer"},
		{"{\"id\":\"1\",\"method\":\"a\"}\n", "", "neither a request nor an answer"},
	} {
		methods, err := read(strings.NewReader(c.input))
		if methods != c.methods || (err == nil) != (c.fault == "") || err != nil && !strings.Contains(err.Error(), c.fault) {
			t.Errorf("%.60q gave %q and %v", c.input, methods, err)
		}
	}
}

func TestACallEndsThoughTheOtherSideDoesNotRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in, theirOut := io.Pipe()
		theirIn, out := io.Pipe()
		conn := linerpc.New(in, out)
		go conn.Run(nil) //nolint:errcheck // the calls show its outcome
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if err := conn.Call(ctx, "a", nil, nil); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("the first call gave %v", err)
		}

		// Once it reads, it gets the request whole, and then word that it was given up.
		want := `{"id":1,"method":"a","params":{}}` + "\n" + `{"method":"cancel","params":{"request":1}}` + "\n"
		got := make([]byte, len(want))
		if _, err := io.ReadFull(theirIn, got); string(got) != want {
			t.Errorf("it read %q (%v)", got, err)
		}

		time.AfterFunc(time.Second, func() { theirOut.Close() })
		if err := conn.Call(t.Context(), "b", nil, nil); !errors.Is(err, linerpc.ErrClosed) {
			t.Errorf("the second call gave %v", err)
		}
		theirIn.Close()
	})
}

func FuzzRun(f *testing.F) {
	f.Add("{\"id\":1,\"method\":\"a\",\"params\":[]}\r\n{\"id\":1,\"error\":{\"retryAfter\":1e9}}\n\n{\"id\":1}\nnull\n")
	f.Fuzz(func(t *testing.T, input string) {
		whole, wholeErr := read(strings.NewReader(input))
		bytewise, bytewiseErr := read(iotest.OneByteReader(strings.NewReader(input)))
		if whole != bytewise || (wholeErr == nil) != (bytewiseErr == nil) {
			t.Errorf("read whole it gave %q (%v), and byte by byte %q (%v)", whole, wholeErr, bytewise, bytewiseErr)
		}
	})
}
