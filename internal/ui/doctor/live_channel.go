package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/config"
)

const (
	channelTimeout = 30 * time.Second
	testMessage    = "This is a test from `chela doctor --live`. Messages from chela reach you here."
)

// A channelTrial tries one chat account. It never listens, so a gateway that does, here or elsewhere, loses nothing to it.
type channelTrial struct {
	*collector
	cfg     *config.Config
	account channel.Account
	result  Trial
}

func (t *channelTrial) run(ctx context.Context) Trial {
	ctx, cancel := context.WithTimeout(ctx, channelTimeout)
	defer cancel()
	defer t.account.Close()
	t.result.Subject = fmt.Sprintf("%s (%s)", t.account.Service, t.account.ID)
	if t.account.Err != nil {
		t.result.record("account", Failed, "its settings are faulty") // They have a finding of their own.
		return t.result
	}
	if checker, can := t.account.Channel.(channel.Checker); can {
		name, err := checker.Check(ctx)
		if err != nil {
			t.result.record("account", Failed, "")
			t.report(Broken, "", err)
			return t.result
		}
		t.result.record("account", Passed, name)
	}
	t.messageOwner(ctx)
	return t.result
}

// messageOwner writes to the first owner who can be reached, and spares the others.
func (t *channelTrial) messageOwner(ctx context.Context) {
	services := channel.ServicesOf(t.cfg)
	var unreached []string
	var failures []error
	gravity := Broken
	for _, owner := range t.cfg.People.Owners(t.account.Service) {
		chat, err := services.Target(t.account.Service, t.account.ID, "user:"+owner)
		if err != nil { // A name is no address.
			continue
		}
		err = t.account.Channel.Send(ctx, channel.Outbound{Chat: chat, Text: testMessage})
		if err == nil {
			t.result.record("message", Passed, "sent to "+owner)
			gravity = Skipped
			break
		}
		unreached, failures = append(unreached, owner), append(failures, err)
	}
	for i, owner := range unreached {
		t.result.record("message", Failed, "to "+owner)
		t.report(gravity, "a message to the owner "+owner+" was not sent: ", failures[i])
	}
	if gravity == Broken && len(unreached) == 0 {
		t.result.record("message", Unsettled, "nobody is an owner there yet") // That has a finding of its own.
	}
}

// report makes a finding of an adapter's failure, which has its fix in brackets at the end, or after a semicolon or a colon.
func (t *channelTrial) report(kind Kind, lead string, err error) {
	cause, fix := splitAdvice(err.Error())
	before, after, _ := strings.Cut(cause, " (")
	if fix == "" && strings.HasSuffix(after, ")") && strings.Contains(after, " ") {
		cause, fix = before, strings.TrimSuffix(after, ")")
	}
	if failure, ok := errors.AsType[*channel.Error](err); fix == "" && ok && failure.Permanent && !strings.Contains(cause, " answered ") {
		cause, fix, _ = strings.Cut(cause, ": ")
	}
	t.add(kind, t.result.Subject, lead+cause, cmp.Or(fix, "check the network, and the settings under channels."+t.account.Service))
}
