package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.mau.fi/whatsmeow/proto/waE2E"
	"go.mau.fi/whatsmeow/types"
	"go.mau.fi/whatsmeow/types/events"

	"github.com/chela-agent/chela/bridge"
)

var (
	annChat    = bridge.Chat{Kind: bridge.Direct, ID: "+" + annPhone.User}
	selfChat   = bridge.Chat{Kind: bridge.Direct, ID: "+" + ownPhone.User}
	familyChat = bridge.Chat{Kind: bridge.Group, ID: family.String()}

	fromAnn     = types.MessageSource{Chat: annLID, Sender: annLID, SenderAlt: annPhone}
	toSelf      = types.MessageSource{Chat: ownLID, Sender: ownLID, IsFromMe: true}
	annInFamily = types.MessageSource{Chat: family, Sender: annLID, SenderAlt: annPhone, IsGroup: true}
	bobInFamily = types.MessageSource{Chat: family, Sender: bobLID, IsGroup: true}
)

// event returns a message as the library passes it on.
func event(source types.MessageSource, id string, m *waE2E.Message) *events.Message {
	info := types.MessageInfo{MessageSource: source, ID: id, Timestamp: time.Now().UTC()}
	return (&events.Message{Info: info, RawMessage: m}).UnwrapRaw()
}

func plain(text string) *waE2E.Message { return &waE2E.Message{Conversation: &text} }

func extended(text string, info *waE2E.ContextInfo) *waE2E.Message {
	return &waE2E.Message{ExtendedTextMessage: &waE2E.ExtendedTextMessage{Text: &text, ContextInfo: info}}
}

// A rig is an account on the fake service, with a real database. It is also the account's inbox. It needs a synctest bubble.
type rig struct {
	*account
	t        *testing.T
	service  *fakeService
	dir      string
	settings string
	info     bridge.Info
	stop     func()

	mu       sync.Mutex
	heard    []bridge.Message
	self     bridge.Account
	problems []string
	refusal  error
	ended    error
}

func newService() *fakeService { return &fakeService{files: map[string][]byte{}} }

func unlinkedRig(t *testing.T, settings string) *rig {
	r := &rig{t: t, service: newService(), dir: t.TempDir(), settings: settings}
	r.start()
	t.Cleanup(func() { r.stop() })
	return r
}

func linkedRig(t *testing.T, dedicated bool, settings string) *rig {
	r := unlinkedRig(t, settings)
	r.must(link(t.Context(), r.store.devices.NewDevice()))
	r.must(r.store.saveLink(t.Context(), linkState{Dedicated: dedicated}))
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) start() {
	opened, info, err := opener(r.service.newClient)(r.t.Context(), bridge.Hello{StateDir: r.dir, Settings: json.RawMessage(r.settings)})
	r.must(err)
	r.account, r.info = opened.(*account), info
	r.store.SetMaxOpenConns(1) // SQLite sleeps while another connection writes, which synctest would take for being idle.
	r.stop = func() { r.must(r.Close()) }
}

// restart stands for a new process on the same state.
func (r *rig) restart() {
	r.stop()
	r.start()
}

func (r *rig) listen() *rig {
	ctx, cancel := context.WithCancel(r.t.Context())
	var listening sync.WaitGroup
	listening.Go(func() {
		err := r.Listen(ctx, r)
		r.mu.Lock()
		defer r.mu.Unlock()
		r.ended = err
	})
	closeAccount := r.stop
	r.stop = func() {
		cancel()
		listening.Wait()
		closeAccount()
	}
	synctest.Wait()
	return r
}

func (r *rig) Deliver(_ context.Context, m bridge.Message) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.refusal == nil {
		r.heard = append(r.heard, m)
	}
	return r.refusal
}

func (r *rig) Admits(context.Context, bridge.Chat, bridge.Person) (bridge.Admission, error) {
	return bridge.Admission{}, errors.New("the bridge has no invitations to ask about")
}

func (r *rig) Connected(a bridge.Account) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.self = a
}

func (r *rig) Disconnected(cause error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.problems = append(r.problems, cause.Error())
}

// hear returns what has been delivered since it was last called, once the service has sent some events.
func (r *rig) hear(events ...any) (heard []bridge.Message) {
	for _, e := range events {
		r.service.push(e)
	}
	synctest.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	heard, r.heard = r.heard, nil
	return heard
}

// pass lets time go by. It first takes the locks, since a timer does not order what the test did before what the timer starts.
func (r *rig) pass(d time.Duration) {
	r.service.locked(func() {
		r.mu.Lock()
		defer r.mu.Unlock()
	})
	<-time.After(d)
	synctest.Wait()
}

func (r *rig) send(out bridge.Outgoing) (id string) {
	r.t.Helper()
	out.Key = rand.Text()
	sent, err := r.Send(r.t.Context(), out)
	r.must(err)
	return sent.ID
}

func (r *rig) lastSent() *waE2E.Message { return r.service.sent[len(r.service.sent)-1].message }

func wantFailure(t *testing.T, err error, kind bridge.ErrorKind, text string) {
	t.Helper()
	if err == nil || kindOf(err) != kind || !strings.Contains(err.Error(), text) {
		t.Errorf("got the %s error %v; want a %s one with %q", kindOf(err), err, kind, text)
	}
}
