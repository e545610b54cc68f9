package main

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.mau.fi/whatsmeow/types/events"

	"github.com/chela-agent/chela/bridge"
	"github.com/chela-agent/chela/bridge/bridgetest"
)

func TestConformanceBeforeLinking(t *testing.T) {
	service := newService()
	bridgetest.Run(t, bridgetest.Subject{Open: opener(service.newClient)})
	if service.client != nil {
		t.Error("a client was made for an account that is not linked")
	}
}

func TestConformanceWhenLinked(t *testing.T) {
	service, dir := newService(), t.TempDir()
	db, err := openDatabase(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(link(t.Context(), db.devices.NewDevice()), db.Close()); err != nil {
		t.Fatal(err)
	}
	bridgetest.Run(t, bridgetest.Subject{
		Open: opener(service.newClient), StateDir: dir,
		Say: func(_ context.Context, text string) error {
			service.push(event(fromAnn, rand.Text(), plain(text)))
			return nil
		},
		Seen: func(context.Context) ([]string, error) { return service.textsTo(annPhone), nil },
		SayInGroup: func(_ context.Context, text string) error {
			service.push(event(annInFamily, rand.Text(), plain(text)))
			return nil
		},
		Attach: func(ctx context.Context, path string) error {
			info, err := os.Stat(path)
			if err != nil {
				return err
			}
			m, err := upload(ctx, &fakeClient{fakeService: service}, bridge.File{Path: path, Name: info.Name(), Size: info.Size()}, nil)
			service.push(event(fromAnn, rand.Text(), m))
			return err
		},
		SeenFile: func(context.Context) ([]byte, error) { return service.lastDocument(), nil },
	})
}

func TestTheRealClientAcknowledgesOnlyWhatWasTaken(t *testing.T) {
	r := linkedRig(t, false, "")
	device, _, err := r.conn.usableDevice(t.Context())
	r.must(err)
	c := newWebClient(device, func(any) bool { return false }).(webClient)            // It is never connected.
	failed := c.DangerousInternals().DispatchEvent(event(fromAnn, "1", plain("Hi."))) //nolint:staticcheck // Nothing else sends an event.
	if !failed || !c.SynchronousAck || !c.EnableDecryptedEventBuffer {
		t.Error("a message that was not taken would be acknowledged")
	}
	// The buffer is written in a transaction, which the library's own SQLite driver is not here to vouch for.
	hash := [32]byte{1}
	r.must(device.EventBuffer.DoDecryptionTxn(t.Context(), func(ctx context.Context) error {
		return device.EventBuffer.PutBufferedEvent(ctx, hash, []byte("Hi."), time.Now())
	}))
	if kept, err := device.EventBuffer.GetBufferedEvent(t.Context(), hash); err != nil || string(kept.Plaintext) != "Hi." {
		t.Errorf("the buffer has %+v, %v", kept, err)
	}
}

func TestOnlyANumberThatIsKnownToBeSpareOffersPairing(t *testing.T) {
	for _, c := range []struct {
		name, settings     string
		dedicated, pairing bool
	}{
		{name: "nothing is known"},
		{name: "self-chat is off", settings: `{"selfChatMode": false}`},
		{name: "the config says that it is the owner's", settings: `{"selfChatMode": true}`, dedicated: true},
		{name: "it was linked as a spare", dedicated: true, pairing: true},
	} {
		synctest.Test(t, func(t *testing.T) {
			r := linkedRig(t, c.dedicated, c.settings).listen()
			if r.self.ID != selfChat.ID || r.self.Personal == c.pairing || c.pairing && !r.info.Pairing {
				t.Errorf("%s: the account is %+v, and the bridge %+v", c.name, r.self, r.info)
			}
		})
	}
}

func TestAMessageIsNotAcknowledgedUntilItIsOnDisk(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := linkedRig(t, true, "").listen()
		_, err := r.store.Exec(`CREATE TRIGGER full BEFORE INSERT ON chela_spool BEGIN SELECT RAISE(FAIL, 'the disk is full'); END`)
		r.must(err)
		if heard := r.hear(event(fromAnn, "1", plain("Hi."))); len(heard) > 0 || len(r.service.waiting) != 1 {
			t.Fatalf("%d were delivered, and WhatsApp holds %d", len(heard), len(r.service.waiting))
		}
		if len(r.problems) != 1 || !strings.Contains(r.problems[0], "the disk is full") {
			t.Errorf("chela was told %q", r.problems)
		}
		_, err = r.store.Exec(`DROP TRIGGER full`)
		r.must(err)
		r.pass(firstPause)
		if heard := r.hear(); len(heard) != 1 || len(r.service.waiting) > 0 {
			t.Errorf("%d were delivered, and WhatsApp holds %d", len(heard), len(r.service.waiting))
		}
	})
}

func TestWhatArrivesDuringASendWaitsForTheNextListener(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := linkedRig(t, true, "")
		r.send(bridge.Outgoing{Chat: annChat, Text: "Good morning."})
		r.hear(event(fromAnn, "1", plain("One.")), event(fromAnn, "2", plain("Two.")))
		r.restart()
		if heard := r.listen().hear(); len(heard) != 2 || heard[0].Text != "One." {
			t.Errorf("got %+v", heard)
		}
	})
}

func TestAMessageThatChelaCanNeverTakeHoldsNoOtherUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := linkedRig(t, true, "").listen()
		r.refusal = permanent("it is too long")
		r.hear(event(fromAnn, "1", plain("One.")))
		r.refusal = nil
		if heard := r.hear(event(fromAnn, "2", plain("Two."))); len(heard) != 1 || heard[0].Text != "Two." {
			t.Errorf("got %+v", heard)
		}
	})
}

func TestItReconnectsWithGrowingPauses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := linkedRig(t, true, "").listen()
		r.pass(time.Hour)
		r.hear(&events.KeepAliveTimeout{ErrorCount: 1}, &events.Disconnected{})
		if r.service.dials != 2 || len(r.problems) > 0 {
			t.Errorf("a routine disconnection gave %d dials, and the problems %q", r.service.dials, r.problems)
		}
		r.service.dialErr = errors.New("no route")
		r.hear(&events.KeepAliveTimeout{ErrorCount: missedPings})
		r.pass(time.Hour)
		if last := r.problems[len(r.problems)-1]; r.service.dials > 40 || last != "WhatsApp cannot be reached: no route" {
			t.Errorf("an hour offline gave %d dials, and %q", r.service.dials, last)
		}
		r.service.dialErr = nil
		r.pass(longestPause)
		if heard := r.hear(event(fromAnn, "1", plain("Back?"))); len(heard) != 1 {
			t.Errorf("got %+v", heard)
		}
	})
}

func TestTheEndOfALinkIsToldTruthfully(t *testing.T) {
	for _, c := range []struct {
		event any
		kind  bridge.ErrorKind
		text  string
	}{
		{&events.LoggedOut{Reason: events.ConnectFailureLoggedOut}, bridge.SignedOut, "removed on the phone"},
		{&events.LoggedOut{Reason: events.ConnectFailureUnknownLogout}, bridge.SignedOut, "banned number"},
		{&events.StreamReplaced{}, bridge.Permanent, "another program"},
		{&events.ClientOutdated{}, bridge.Permanent, "install a newer one"},
	} {
		synctest.Test(t, func(t *testing.T) {
			r := linkedRig(t, true, "").listen()
			r.hear(c.event)
			wantFailure(t, r.ended, c.kind, c.text)
			_, err := r.Send(t.Context(), bridge.Outgoing{Key: "1", Chat: annChat, Text: "Hi."})
			if err == nil || kindOf(err) == bridge.Permanent || r.service.dials != 1 {
				t.Errorf("after %T a send gave %v, and there were %d dials", c.event, err, r.service.dials)
			}
			if c.kind == bridge.SignedOut {
				r.restart()
				_, err := r.Check(t.Context())
				wantFailure(t, err, c.kind, c.text)
			}
		})
	}
}

func TestABanIsWaitedOutAcrossRestarts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := linkedRig(t, true, "")
		r.service.refusal = &events.TemporaryBan{Code: events.TempBanBlockedByUsers, Expire: 5 * time.Hour}
		r.listen().restart()
		r.service.refusal = nil
		r.listen().pass(5*time.Hour - time.Second)
		const want = "(102: too many people blocked you); chela stays away until 2000-01-01 05:00 UTC"
		if r.service.dials != 1 || len(r.problems) != 2 || !strings.HasSuffix(r.problems[1], want) {
			t.Errorf("there were %d dials, and the problems %q", r.service.dials, r.problems)
		}
		r.pass(time.Second)
		if r.self.ID == "" || r.self.Personal {
			t.Errorf("after the ban the account is %+v", r.self)
		}
	})
}
