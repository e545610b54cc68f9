package bridgetest

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/chela-agent/chela/bridge"
	"github.com/chela-agent/chela/internal/base/linerpc"
)

func answersHello(t *trial) error {
	p, err := t.start()
	if err != nil {
		return err
	}
	switch w := p.welcome; {
	case w.Version != bridge.Version:
		return fmt.Errorf("version is %d, want %d", w.Version, bridge.Version)
	case w.Name == "":
		return errors.New("name is missing")
	case w.MaxText < 0 || w.EditInterval < 0:
		return errors.New("a limit is negative")
	case p.has(bridge.MethodEdit) != p.has(bridge.MethodDelete):
		return errors.New("the capabilities edit and delete go together")
	}
	return nil
}

func claimsNoOtherVersion(t *trial) error {
	hello, err := t.hello()
	if err != nil {
		return err
	}
	p, err := t.launch()
	if err != nil {
		return err
	}
	hello.Version = 9999
	err = p.call(bridge.MethodHello, hello, &p.welcome)
	if kindOf(err) == bridge.Permanent || err == nil && p.welcome.Version != hello.Version {
		return nil
	}
	return unexpected("a hello of an unknown version wants a permanent error, or the bridge's own version", err)
}

func outlivesBadRequests(t *trial) error {
	p, err := t.start()
	if err != nil {
		return err
	}
	if err := p.call("noSuchMethod", nil, nil); kindOf(err) != bridge.Permanent {
		return unexpected("an unknown method wants a permanent error", err)
	}
	if err := p.call(bridge.MethodSend, json.RawMessage(`{"chat":7}`), nil); kindOf(err) == "" {
		return unexpected("params of the wrong type want an error", err)
	}
	return errors.Join(
		p.conn.Notify(t.ctx, "noSuchNotice", nil),
		p.conn.Notify(t.ctx, linerpc.MethodCancel, linerpc.Cancel{Request: 9999}),
		p.call(bridge.MethodPing, json.RawMessage(`{"fieldOfALaterVersion":true}`), nil),
	)
}

func saysHowItsAccountStands(t *trial) error {
	p, err := t.start()
	if err != nil {
		return err
	}
	var account bridge.Account
	err = p.call(bridge.MethodCheck, nil, &account)
	switch {
	case err == nil && account.ID == "":
		return errors.New("check gave an account without an id")
	case err == nil:
		return nil
	case kindOf(err) == "" || t.Say != nil:
		return err
	case kindOf(err) != bridge.SignedOut:
		return nil
	}
	if err := p.call(bridge.MethodListen, nil, nil); kindOf(err) != bridge.SignedOut {
		return unexpected("check says signedOut, so listen must too", err)
	}
	return nil
}

// settled returns a bridge that has connected, unless the subject is not known to be able to.
func (t *trial) settled() (*process, error) {
	p, err := t.listen()
	if err != nil {
		return nil, err
	}
	return p, t.poll("a status that says connected", func() (bool, error) {
		if t.Say != nil && len(p.listened) > 0 {
			return false, unexpected("listen must go on", <-p.listened)
		}
		return t.Say == nil || p.connected.Load(), p.call(bridge.MethodPing, nil, nil)
	})
}

func answersPingWhileListening(t *trial) error {
	p, err := t.settled()
	if err != nil {
		return err
	}
	return p.call(bridge.MethodPing, nil, nil)
}

func exitsWhenInputEnds(t *trial) error {
	p, err := t.settled()
	if err != nil {
		return err
	}
	return p.stop()
}

// unexpected returns the failure of a check whose request had another outcome than a rule asks.
func unexpected(rule string, outcome error) error {
	if outcome == nil {
		return errors.New(rule + "; got success")
	}
	return fmt.Errorf("%s; got %w", rule, outcome)
}
