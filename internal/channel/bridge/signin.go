package bridge

import (
	"cmp"
	"context"
	"strings"
	"time"
	"unicode"

	protocol "github.com/chela-agent/chela/bridge"
	"github.com/chela-agent/chela/internal/base/linerpc"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/adapter"
)

// Precheck implements [channel.Prechecker].
func (a *account) Precheck() error {
	_, err := a.find()
	return err
}

// Check implements [channel.Checker].
func (a *account) Check(ctx context.Context) (name string, err error) {
	self, err := a.identify(ctx, func(c *child) (self protocol.Account, err error) {
		err = c.call(ctx, protocol.MethodCheck, nil, &self)
		return self, err
	})
	return cmp.Or(self.ID, self.Name), err
}

// SignIn implements [channel.Authenticator]. It ends the process afterwards, so that a gateway can start its own.
func (a *account) SignIn(ctx context.Context, user channel.Dialogue) (channel.Identity, error) {
	return a.identify(ctx, func(c *child) (self protocol.Account, err error) {
		defer c.stop()
		err = a.classify(c.call(ctx, protocol.MethodCheck, nil, &self))
		if err != nil && adapter.Failure(err).Unauthorized && has(c, protocol.MethodSignIn) {
			err = converseWithUser(ctx, c, user, &self)
		}
		if err != nil {
			return self, err
		}
		return self, a.dir.update(func(r *record) { r.SignedIn = time.Now() })
	})
}

// identify returns what ask learns from the bridge or, if a gateway is running the bridge, what that has recorded.
func (a *account) identify(ctx context.Context, ask func(*child) (protocol.Account, error)) (channel.Identity, error) {
	if a.elsewhere() != nil {
		var status protocol.Status
		settled := func() bool {
			status = a.dir.load().Status
			return status != protocol.Status{} || a.elsewhere() == nil
		}
		// The other process's bridge may be connecting, or may be about to end.
		if !settled() && !await(ctx, relayInterval, settled) {
			return channel.Identity{}, a.classify(errClaimed)
		}
		switch {
		case status.Connected:
			return a.identity(status.Account), nil
		case status.Problem != "":
			return channel.Identity{}, &channel.Error{Message: status.Problem}
		}
	}
	var self protocol.Account
	err := a.use(ctx, func(c *child) (err error) {
		self, err = ask(c)
		return err
	})
	return a.identity(self), err
}

func (a *account) identity(self protocol.Account) channel.Identity {
	return channel.Identity{ID: a.sanitize(self.ID), Name: a.sanitize(self.Name), Personal: self.Personal}
}

// converseWithUser gives up as soon as the user cannot be reached, as when nobody is at the terminal.
func converseWithUser(ctx context.Context, c *child, user channel.Dialogue, self *protocol.Account) error {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	return c.converse(ctx, topic{method: protocol.MethodSignIn}, nil, self, func(ctx context.Context, r linerpc.Request) (any, error) {
		result, err := passOn(ctx, user, r)
		if err != nil {
			abort(err)
		}
		return result, err
	})
}

func passOn(ctx context.Context, user channel.Dialogue, r linerpc.Request) (result any, err error) {
	if r.Method == protocol.MethodShow {
		notice, err := decode[protocol.Notice](r)
		if err != nil {
			return nil, err
		}
		return nil, user.Show(printable(notice.Text), printable(notice.QR))
	}
	question, err := decode[protocol.Question](r)
	if err != nil {
		return nil, err
	}
	answer, err := user.Ask(ctx, printable(question.Text), question.Secret)
	return protocol.Answer{Text: answer}, err
}

// printable leaves out the characters that would command a terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' {
			return -1
		}
		return r
	}, text)
}

// HasSignedIn implements [channel.SignInKeeper].
func (a *account) HasSignedIn() bool {
	r := a.dir.load()
	return !r.SignedIn.IsZero() || r.Status.Connected
}
