package bridge

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/chela-agent/chela/internal/base/linerpc"
)

// chunkSize leaves room in a line for base64.
const chunkSize = MaxLine / 4

// A method answers one kind of request.
type method func(context.Context, linerpc.Request) (result any, err error)

// withResult makes a method of a function that has a result.
func withResult[Params, Result any](f func(context.Context, Params) (Result, error)) method {
	return func(ctx context.Context, r linerpc.Request) (any, error) {
		var params Params
		if err := r.Decode(&params); err != nil {
			return nil, &Error{Kind: Permanent, Message: err.Error()}
		}
		return f(ctx, params)
	}
}

// withoutResult makes a method of a function that has no result.
func withoutResult[Params any](f func(context.Context, Params) error) method {
	return withResult(func(ctx context.Context, params Params) (struct{}, error) { return struct{}{}, f(ctx, params) })
}

// methodsOf returns a bridge's methods by name, and the names of those that are optional.
func methodsOf(b Bridge, chela peer) (methods map[string]method, optional []string) {
	methods = map[string]method{}
	if b, ok := b.(Fetcher); ok {
		methods[MethodFetch] = withoutResult(func(ctx context.Context, f Fetch) error {
			return b.Fetch(ctx, f.Ref, chunker{ctx, chela, f.Transfer})
		})
	}
	if b, ok := b.(Typer); ok {
		methods[MethodTyping] = withoutResult(func(ctx context.Context, t Typing) error { return b.Typing(ctx, t.Chat) })
	}
	if b, ok := b.(Reactor); ok {
		methods[MethodReact] = withoutResult(b.React)
	}
	if b, ok := b.(Editor); ok {
		methods[MethodEdit], methods[MethodDelete] = withoutResult(b.Edit), withoutResult(b.Delete)
	}
	if b, ok := b.(Authenticator); ok {
		methods[MethodSignIn] = withResult(func(ctx context.Context, _ struct{}) (Account, error) { return b.SignIn(ctx, chela) })
	}
	optional = slices.Sorted(maps.Keys(methods))

	methods[MethodPing] = withoutResult(func(context.Context, struct{}) error { return nil })
	methods[MethodCheck] = withResult(func(ctx context.Context, _ struct{}) (Account, error) { return b.Check(ctx) })
	methods[MethodListen] = withoutResult(func(ctx context.Context, _ struct{}) error { return b.Listen(ctx, chela) })
	methods[MethodSend] = withResult(b.Send)
	return methods, optional
}

// A peer is chela, as an [Inbox] and a [Dialogue].
type peer struct{ conn *linerpc.Conn }

func (p peer) call(ctx context.Context, method string, params, result any) error {
	err := p.conn.Call(ctx, method, params, result)
	if failure, ok := errors.AsType[*linerpc.Error](err); ok {
		return &Error{Kind: ErrorKind(failure.Kind), Message: failure.Message}
	}
	if errors.Is(err, linerpc.ErrTooLong) {
		return &Error{Kind: Permanent, Message: err.Error()}
	}
	return err
}

func (p peer) Deliver(ctx context.Context, m Message) error {
	return p.call(ctx, MethodMessage, m, nil)
}

func (p peer) Admits(ctx context.Context, chat Chat, sender Person) (Admission, error) {
	var admission Admission
	err := p.call(ctx, MethodAdmits, Inquiry{chat, sender}, &admission)
	return admission, err
}

func (p peer) Connected(a Account) { p.report(Status{Connected: true, Account: a}) }

func (p peer) Disconnected(cause error) { p.report(Status{Problem: cause.Error()}) }

func (p peer) report(s Status) {
	_ = p.conn.Notify(context.Background(), MethodStatus, s) // It fails only if chela has gone.
}

func (p peer) Show(ctx context.Context, n Notice) error { return p.call(ctx, MethodShow, n, nil) }

func (p peer) Ask(ctx context.Context, q Question) (string, error) {
	var answer Answer
	err := p.call(ctx, MethodAsk, q, &answer)
	return answer.Text, err
}

// A chunker sends what is written to it as the content of one fetch.
type chunker struct {
	ctx      context.Context
	chela    peer
	transfer int64
}

func (c chunker) Write(data []byte) (written int, err error) {
	for part := range slices.Chunk(data, chunkSize) {
		if err := c.chela.call(c.ctx, MethodChunk, Chunk{c.transfer, part}, nil); err != nil {
			return written, err
		}
		written += len(part)
	}
	return written, nil
}
