package main

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"maunium.net/go/mautrix/id"

	"github.com/chela-agent/chela/bridge"
)

// isVerified reports whether the bot's account vouches for its device, as another's app sees it.
func isVerified(b *bot, observer *person) bool {
	b.t.Helper()
	device := observer.machine.LoadDevices(b.t.Context(), b.id)[b.device()]
	trust, err := observer.machine.ResolveTrustContext(b.t.Context(), device)
	must(b.t, err)
	return trust >= id.TrustStateCrossSignedUntrusted
}

func TestAPasswordGivesOneDeviceUntilThatIsSignedOut(t *testing.T) {
	b, ann, room := chat(t)
	first := b.device()
	if again := b.listen().device(); again != first {
		t.Errorf("the device was %s, and after a restart is %s", first, again)
	}
	if info, err := os.Stat(filepath.Join(b.dir, "matrix.db")); err != nil || info.Mode().Perm() != 0o600 && runtime.GOOS != "windows" {
		t.Errorf("the database is %v, %v", info.Mode(), err)
	}

	c, err := b.connect(t.Context(), nil)
	must(t, err)
	_, err = c.client.Logout(t.Context())
	must(t, err)
	b.send(bridge.Outgoing{Chat: direct(room), Text: "from a new device"})
	ann.await(room, "from a new device")
	ann.say(room, "to the new device")
	b.next("to the new device")
	if b.device() == first || !isVerified(b, ann) {
		t.Error("there is no new device that is verified")
	}
}

// answers is somebody who types these lines.
type answers []string

func (*answers) Show(context.Context, bridge.Notice) error { return nil }

func (a *answers) Ask(context.Context, bridge.Question) (string, error) {
	answer := (*a)[0]
	*a = (*a)[1:]
	return answer, nil
}

func TestSigningIn(t *testing.T) {
	b := synapse(t).bot(t)
	b.settings.Password = "wrong"
	wantFailure(t, b.start().Listen(t.Context(), b), bridge.SignedOut, "refuses the password of "+b.id.String())

	b.settings = settings{Homeserver: b.settings.Homeserver, AccessToken: "syt_revoked"}
	wantFailure(t, b.start().Listen(t.Context(), b), bridge.SignedOut, "refuses accessToken")
	_, err := b.SignIn(t.Context(), &answers{b.id.String(), "wrong"})
	wantFailure(t, err, bridge.SignedOut, "refuses the password")
	who, err := b.SignIn(t.Context(), &answers{b.id.String(), password})
	if err != nil || who.ID != b.id.String() {
		t.Fatalf("got %+v, %v", who, err)
	}
	b.listen()

	fresh := shared.logIn(t, b.id)
	b.settings.AccessToken = fresh.AccessToken
	if got := b.listen().device(); got != fresh.DeviceID {
		t.Errorf("with a new token, the device is %s", got)
	}
}

func TestTheTokenOfAnotherAppsDevice(t *testing.T) {
	h := synapse(t)
	b, ann := h.bot(t), h.person(t, "Ann")
	app := h.device(t, b.id)
	recoveryKey, err := app.machine.GenerateAndVerifyWithRecoveryKey(t.Context())
	must(t, err)
	b.settings = settings{Homeserver: h.url, AccessToken: app.AccessToken}
	b.listen()
	room := ann.room(b.id)
	ann.say(room, "unreadable")
	ann.await(room, "put the password in channels.matrix.password")
	_, err = b.Send(t.Context(), bridge.Outgoing{Chat: direct(room), Text: "never in the clear"})
	wantFailure(t, err, bridge.Permanent, "the room is encrypted")

	b.settings.Encryption = new(true)
	wantFailure(t, b.start().Listen(t.Context(), b), bridge.SignedOut, "another program has")

	b.settings.Password = password
	if b.listen().device() == app.DeviceID || isVerified(b, ann) {
		t.Error("it took over the other app's device or identity")
	}
	b.settings.RecoveryKey = "wrong"
	_, err = b.start().Check(t.Context())
	wantFailure(t, err, bridge.Permanent, "not the recovery key")
	b.settings.RecoveryKey = recoveryKey
	if !isVerified(b.listen(), ann) {
		t.Error("the recovery key did not verify the device")
	}
}

func TestAnAddressThatIsNoHomeserver(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	b := &bot{t: t, dir: t.TempDir(), stop: func() {}, settings: settings{Homeserver: server.URL, AccessToken: "token"}}
	_, err := b.start().Check(t.Context())
	wantFailure(t, err, bridge.Transient, "(HTTP 404) is not a Matrix homeserver's")
	server.Close()
	_, err = b.start().Check(t.Context())
	b.stop()
	wantFailure(t, err, bridge.Transient, "the homeserver cannot be reached: dial tcp")
}
