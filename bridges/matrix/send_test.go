package main

import (
	"bytes"
	"crypto/rand"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/chela-agent/chela/bridge"
)

func TestADirectRoomThatGainsAMemberGetsNothingPrivate(t *testing.T) {
	b, ann, room := chat(t)
	ann.say(room, "between us")
	asked := b.next("between us")
	preview := b.send(bridge.Outgoing{Chat: asked.Chat, Text: "Your ▍"})
	if asked.Chat != direct(room) {
		t.Fatalf("the chat is %+v", asked.Chat)
	}

	b.start() // No sync tells it of the invitation.
	eve := shared.person(t, "Eve")
	ann.invite(room, eve.UserID)
	edit := bridge.Edit{MessageRef: bridge.MessageRef{Chat: asked.Chat, ID: preview}, Text: "Your secret"}
	wantFailure(t, b.Edit(t.Context(), edit), bridge.Permanent, "M_NOT_FOUND")
	b.send(bridge.Outgoing{Chat: asked.Chat, Text: "Your secret", ReplyTo: asked.ID})
	if moved := ann.await(ann.acceptInvitation(), "Your secret"); !moved.Mautrix.WasEncrypted {
		t.Error("the new room is not encrypted")
	}

	b.listen()
	ann.say(room, "among three")
	if m := b.after("among three", "between us"); m.Chat.Kind != bridge.Group {
		t.Errorf("with a third invited, the chat is %+v", m.Chat)
	}
	ann.await(room, "Others can read this room")
	if texts := ann.texts(room); slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, "secret") }) {
		t.Errorf("the shared room shows %q", texts)
	}
}

func TestADirectRoomIsNeverHandedToAnother(t *testing.T) {
	b, ann, room := chat(t)
	ann.say(room, "between us")
	b.next("between us")
	eve := shared.person(t, "Eve")
	ann.invite(room, eve.UserID)
	_, err := eve.LeaveRoom(t.Context(), room)
	must(t, err)
	ann.say(room, "alone again")
	if m := b.next("alone again"); m.Chat != direct(room) {
		t.Errorf("after a declined invitation, the chat is %+v", m.Chat)
	}

	ann.invite(room, eve.UserID)
	eve.join(room)
	_, err = ann.LeaveRoom(t.Context(), room)
	must(t, err)
	eve.say(room, "it is mine now")
	if m := b.next("it is mine now"); m.Chat.Kind != bridge.Group {
		t.Errorf("the chat is %+v", m.Chat)
	}
	b.send(bridge.Outgoing{Chat: direct(room), Text: "Ann's reminder"})
	ann.await(ann.acceptInvitation(), "Ann's reminder")

	b.dir = t.TempDir() // The bridge has lost its records.
	_, err = b.start().Send(t.Context(), bridge.Outgoing{Chat: direct(room), Text: "Ann's reminder"})
	wantFailure(t, err, bridge.Permanent, "not a direct chat")
}

func TestARoomOfTwoThatOthersCanEnterIsAGroup(t *testing.T) {
	h := synapse(t)
	b, ann := h.bot(t).listen(), h.person(t, "Ann")
	readable := event.Content{Parsed: &event.HistoryVisibilityEventContent{HistoryVisibility: event.HistoryVisibilityWorldReadable}}
	for _, request := range []*mautrix.ReqCreateRoom{
		{Preset: "public_chat"},
		{Preset: "private_chat", InitialState: []*event.Event{{Type: event.StateHistoryVisibility, StateKey: new(""), Content: readable}}},
	} {
		request.Name, request.IsDirect, request.Invite = "#family:localhost", true, []id.UserID{b.id}
		room := ann.create(request)
		ann.say(room, "hello")
		if m := b.next("hello"); m.Chat.Kind != bridge.Group || m.Chat.Name != "family:localhost" {
			t.Errorf("the chat is %+v", m.Chat)
		}
		_, err := b.Send(t.Context(), bridge.Outgoing{Chat: direct(room), Text: "private"})
		wantFailure(t, err, bridge.Permanent, "not a direct chat")
	}
}

func TestKeysFollowTheDevicesInARoom(t *testing.T) {
	b, ann, room := chat(t)
	eve := shared.person(t, "Eve")
	ann.invite(room, eve.UserID)
	eve.join(room)
	group := bridge.Chat{Kind: bridge.Group, ID: room.String()}
	b.start().send(bridge.Outgoing{Chat: group, Text: "for three"})
	withEve := eve.await(room, "for three")

	b.listen().send(bridge.Outgoing{Chat: group, Text: "while it listens"})
	phone := shared.device(t, ann.UserID)
	phone.say(room, "from the phone")
	b.next("from the phone")
	b.send(bridge.Outgoing{Chat: group, Text: "for the phone too"})
	phone.await(room, "for the phone too")
	eve.await(room, "for the phone too")

	_, err := eve.LeaveRoom(t.Context(), room)
	must(t, err)
	b.start()
	sealed, err := ann.GetEvent(t.Context(), room, id.EventID(b.send(bridge.Outgoing{Chat: group, Text: "without Eve"})))
	must(t, err)
	must(t, sealed.Content.ParseRaw(event.EventEncrypted))
	must(t, eve.catchUp(t.Context()))
	if _, err := eve.machine.DecryptMegolmEvent(t.Context(), sealed); err == nil {
		t.Error("somebody who has left can still decrypt")
	}
	if trust := withEve.Mautrix.TrustState; trust < id.TrustStateCrossSignedUntrusted {
		t.Errorf("the bot's device is %v", trust)
	}
}

func TestTargets(t *testing.T) {
	h := synapse(t)
	b, ann := h.bot(t).start(), h.person(t, "Ann")
	b.send(bridge.Outgoing{Chat: direct(ann.UserID), Text: "first"})
	b.start().send(bridge.Outgoing{Chat: direct(ann.UserID), Text: "second", Silent: true})
	room := ann.acceptInvitation()
	ann.await(room, "first")
	if kind := ann.await(room, "second").Content.AsMessage().MsgType; kind != event.MsgNotice {
		t.Errorf("a silent message is an %s", kind)
	}
	for target, want := range map[string]string{
		"@nobody:localhost": "there is no user", "#nowhere:localhost": "M_NOT_FOUND", ann.room().String(): "invite it", "x": "not the id",
	} {
		_, err := b.Send(t.Context(), bridge.Outgoing{Chat: bridge.Chat{Kind: bridge.Group, ID: target}, Text: "lost"})
		wantFailure(t, err, bridge.Permanent, want)
	}
}

func TestFilesAndTheLongestTextAreSentEncrypted(t *testing.T) {
	b, ann, room := chat(t)
	outgoing := func(name, mediaType string, data []byte) bridge.Outgoing {
		file := &bridge.File{Path: filepath.Join(t.TempDir(), name), Name: name, MediaType: mediaType, Size: int64(len(data))}
		must(t, os.WriteFile(file.Path, data, 0o600))
		return bridge.Outgoing{Chat: direct(room), File: file}
	}
	var picture bytes.Buffer
	must(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 30, 20))))
	b.send(outgoing("chart.png", "image/png", picture.Bytes()))
	got := ann.await(room, "chart.png").Content.AsMessage()
	if got.MsgType != event.MsgImage || got.Info.Width != 30 || !bytes.Equal(ann.open(got), picture.Bytes()) {
		t.Errorf("got %+v", got)
	}

	_, err := b.Send(t.Context(), outgoing("large.bin", "", make([]byte, 2<<20)))
	wantFailure(t, err, bridge.Permanent, "the homeserver takes at most 1048576")

	longest := "*a*" + strings.Repeat("<", maxText-3)
	sent := b.send(bridge.Outgoing{Chat: direct(room), Text: longest})
	must(t, b.Edit(t.Context(), bridge.Edit{MessageRef: bridge.MessageRef{Chat: direct(room), ID: sent}, Text: longest}))
	ann.await(room, longest[3:])
}

func TestARateLimitSaysHowLongToWait(t *testing.T) {
	b, _, room := chat(t)
	must(t, shared.admin.DeleteUserRatelimit(t.Context(), b.id))
	var err error
	for i := 0; i < 50 && err == nil; i++ {
		_, err = b.Send(t.Context(), bridge.Outgoing{Key: rand.Text(), Chat: direct(room), Text: "again"})
	}
	wantFailure(t, err, bridge.Transient, "M_LIMIT_EXCEEDED")
	if classify(err).RetryAfter <= 0 {
		t.Errorf("got %#v", err)
	}
}

func TestTypingMarksTheRoomAsReadAndEndsWithTheReply(t *testing.T) {
	b, ann, room := chat(t)
	asked := ann.say(room, "Hello?")
	b.next("Hello?")
	since, signs := "", map[string]string{}
	await := func(kind event.Type, text string) {
		t.Helper()
		eventually(t, kind.Type+" with "+text, func() bool {
			sync, err := ann.SyncRequest(t.Context(), 100, since, "", false, "")
			must(t, err)
			since = sync.NextBatch
			if news := sync.Rooms.Join[room]; news != nil {
				for _, evt := range news.Ephemeral.Events {
					signs[evt.Type.Type] = string(evt.Content.VeryRaw)
				}
			}
			return strings.Contains(signs[kind.Type], text)
		})
	}
	must(t, b.Typing(t.Context(), direct(room)))
	await(event.EphemeralEventTyping, b.id.String())
	await(event.EphemeralEventReceipt, asked.String())
	b.send(bridge.Outgoing{Chat: direct(room), Text: "Hello."})
	await(event.EphemeralEventTyping, "[]")
}
