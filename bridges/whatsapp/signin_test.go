package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"go.mau.fi/whatsmeow"

	"github.com/chela-agent/chela/bridge"
)

// A user answers from a list, and calls act when they are shown the notice that has cue in it.
type user struct {
	answers []string
	cue     string
	act     func()
	shown   []string
}

func (u *user) Show(_ context.Context, n bridge.Notice) error {
	u.shown = append(u.shown, n.Text+n.QR)
	if strings.Contains(n.Text+n.QR, u.cue) {
		u.act()
	}
	return nil
}

func (u *user) Ask(_ context.Context, q bridge.Question) (answer string, err error) {
	if len(u.answers) == 0 {
		return "", errors.New("no answer to: " + q.Text)
	}
	answer, u.answers = u.answers[0], u.answers[1:]
	return answer, nil
}

func TestLinking(t *testing.T) {
	for _, c := range []struct {
		name, settings, cue string
		answers             []string
		personal            bool
	}{
		{name: "by the second QR code", cue: "code.second", answers: []string{"", ""}, personal: true},
		{name: "a spare number", cue: "code.second", answers: []string{" Yes", ""}},
		{name: "an unclear answer", cue: "code.second", answers: []string{"not sure", ""}, personal: true},
		{
			name: "by a code that is typed", settings: `{"selfChatMode": true}`, cue: "ABCD-1234",
			answers: []string{"0555 0100", "+1 555 555 0100"}, personal: true,
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			r := unlinkedRig(t, c.settings)
			u := &user{answers: c.answers, cue: c.cue, act: func() { r.must(r.service.client.agree(t.Context())) }}
			account, err := r.SignIn(t.Context(), u)
			if err != nil || account.ID != selfChat.ID || account.Personal != c.personal || len(u.answers) > 0 {
				t.Fatalf("%s: got %+v, %v after %q", c.name, account, err, u.shown)
			}
			if byCode := slices.Contains(r.service.signals, "code for +1 555 555 0100"); byCode != (len(u.shown) == 2) {
				t.Errorf("%s: the user was shown %q", c.name, u.shown)
			}
			r.restart()
			again, err := r.SignIn(t.Context(), &user{})
			if err != nil || again != account || r.service.dials != 2 {
				t.Errorf("%s: a second sign-in gave %+v, %v, and there were %d dials", c.name, again, err, r.service.dials)
			}
			if info, err := os.Stat(filepath.Join(r.dir, "whatsapp.db")); err != nil || info.Mode().Perm() != 0o600 && runtime.GOOS != "windows" {
				t.Errorf("the keys are in %v, %v", info, err)
			}
		})
	}
}

func TestALinkThatFailsSaysWhy(t *testing.T) {
	for _, c := range []struct {
		step whatsmeow.QRChannelItem
		kind bridge.ErrorKind
		text string
	}{
		{whatsmeow.QRChannelTimeout, bridge.SignedOut, "in time"},
		{whatsmeow.QRChannelClientOutdated, bridge.Permanent, "install a newer one"},
		{whatsmeow.QRChannelItem{Event: whatsmeow.QRChannelEventPasskeyRequest}, bridge.Permanent, "passkey"},
		{whatsmeow.QRChannelItem{Event: whatsmeow.QRChannelEventError, Error: errors.New("bad signature")}, bridge.Transient, "bad signature"},
	} {
		synctest.Test(t, func(t *testing.T) {
			r := unlinkedRig(t, "")
			_, err := r.SignIn(t.Context(), &user{answers: []string{"", ""}, cue: "second", act: func() { r.service.client.steps <- c.step }})
			wantFailure(t, err, c.kind, c.text)
			_, err = r.Check(t.Context())
			wantFailure(t, err, bridge.SignedOut, "not linked")
		})
	}
	synctest.Test(t, func(t *testing.T) {
		r := unlinkedRig(t, "")
		r.service.dialErr = errors.New("no route")
		_, err := r.SignIn(t.Context(), &user{answers: []string{"", ""}})
		wantFailure(t, err, bridge.Transient, "cannot be reached: no route")
	})
}
