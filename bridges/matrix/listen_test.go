package main

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/chela-agent/chela/bridge"
)

func TestHistoryIsNotAnsweredButAGapIs(t *testing.T) {
	h := synapse(t)
	b, ann := h.bot(t), h.person(t, "Ann")
	room := ann.create(&mautrix.ReqCreateRoom{Invite: []id.UserID{b.id}})
	_, err := h.logIn(t, b.id).JoinRoomByID(t.Context(), room)
	must(t, err)
	ann.say(room, "from before the first start")
	b.listen()
	ann.say(room, "new")
	b.next("new")

	b.stop()
	const missed = 60 // more than a sync has
	for i := range missed {
		_, err := ann.SendText(t.Context(), room, fmt.Sprint(i))
		must(t, err)
	}
	b.listen().after("0", "new")
	for i := 1; i < missed; i++ {
		b.next(fmt.Sprint(i))
	}
}

func TestANewRoomIsReadFromItsInvitation(t *testing.T) {
	h := synapse(t)
	b, ann := h.bot(t), h.person(t, "Ann")
	b.settings.AutoJoin = "off"
	b.listen()
	room := ann.room()
	ann.say(room, "before the invitation")
	ann.invite(room, b.id)
	ann.say(room, "while it waits")
	eventually(t, "the invitation to be stored", func() bool {
		waiting, err := loadAll[invitation](t.Context(), b.dialer.store, invitations)
		return err == nil && len(waiting) == 1
	})
	if ann.hasJoined(room, b.id) {
		t.Fatal("it joined although autoJoin is off")
	}
	b.settings.AutoJoin = ""
	b.listen().next("while it waits")
}

func TestInvitations(t *testing.T) {
	h := synapse(t)
	b, ann, eve := h.bot(t).listen(), h.person(t, "Ann"), h.person(t, "Eve")
	evesGroup := eve.room(b.id, ann.UserID)
	ann.awaitJoin(ann.room(b.id, eve.UserID), b.id)
	eve.awaitJoin(eve.room(b.id), b.id)
	if eve.hasJoined(evesGroup, b.id) {
		t.Fatal("a stranger got it into a group")
	}

	alias := "team-" + b.id.Localpart()
	b.settings.AutoJoin, b.settings.AutoJoinAllowlist = "allowlist", []string{"#" + alias + ":localhost"}
	b.settings.Groups = b.settings.AutoJoinAllowlist
	b.stop()
	unlisted := ann.room(b.id)
	listed := eve.create(&mautrix.ReqCreateRoom{RoomAliasName: alias, Preset: "private_chat", Invite: []id.UserID{b.id}})
	b.listen()
	eve.awaitJoin(listed, b.id)
	eve.say(listed, "hello")
	if got := b.next("hello").Chat; got.Kind != bridge.Group || got.Name != b.settings.Groups[0] {
		t.Errorf("a listed room of two is %+v", got)
	}
	if ann.hasJoined(unlisted, b.id) {
		t.Error("it joined a room that the allowlist lacks")
	}

	b.settings.AutoJoin = "always"
	b.listen()
	eve.awaitJoin(evesGroup, b.id)
}

func TestAKeyThatComesLate(t *testing.T) {
	b, ann, room := chat(t)
	share := ann.sayWithoutKey(room, "soon", b.id)
	ann.say(room, "is not held up")
	b.next("is not held up")
	b.listen()
	share()
	b.after("soon", "is not held up")

	share = ann.sayWithoutKey(room, "much later", b.id)
	note := b.next(lockedNote)
	b.send(bridge.Outgoing{Chat: note.Chat, Text: "I could not read that.", ReplyTo: note.ID})
	share()
	late := b.next(lateNote + "\nmuch later")
	replyTo := ann.await(room, "could not read").Content.AsMessage().RelatesTo.GetReplyTo()
	if late.ID == note.ID || replyTo.String() != late.ID || !note.Addressed {
		t.Errorf("the note is %+v, the message %+v, and the reply is to %s", note, late, replyTo)
	}
}

func TestRepliesThreadsEditsAndReactions(t *testing.T) {
	b, ann, room := chat(t)
	own := b.send(bridge.Outgoing{Chat: direct(room), Text: "Shall ▍"})
	must(t, b.Edit(t.Context(), bridge.Edit{MessageRef: bridge.MessageRef{Chat: direct(room), ID: own}, Text: "Shall I **go**?"}))

	reply := plainText("yes")
	reply.GetRelatesTo().SetReplyTo(id.EventID(own))
	root := ann.send(room, reply)
	first := b.next("yes")
	if first.Quote != "Shall I **go**?" || first.ReplyTo != own || !first.Addressed || !first.OwnQuote || first.Sender.Name != "Ann" {
		t.Errorf("the reply is %+v", first)
	}

	_, err := ann.SendReaction(t.Context(), room, id.EventID(own), "👍")
	must(t, err)
	if m := b.next(""); m.Reaction != "👍" || m.ID != own || !m.Addressed || m.Quote != first.Quote {
		t.Errorf("the reaction is %+v", m)
	}

	threaded := plainText("in a thread")
	threaded.GetRelatesTo().SetThread(root, root)
	ann.send(room, threaded)
	inThread := b.next("in a thread")
	b.send(bridge.Outgoing{Chat: inThread.Chat, Text: "answered there", ReplyTo: inThread.ID})
	related := ann.await(room, "answered there").Content.AsMessage().RelatesTo
	if inThread.Quote != "yes" || related.GetThreadParent() != root || related.GetNonFallbackReplyTo().String() != inThread.ID {
		t.Errorf("%+v was answered with %+v", inThread, related)
	}

	for _, target := range []string{own, inThread.ID} { // Nobody may edit another's message.
		edit := plainText("changed")
		edit.SetEdit(id.EventID(target))
		ann.send(room, edit)
	}
	if m := b.next("changed"); m.ID != inThread.ID || !m.At.Equal(inThread.At) || m.Edited.IsZero() || m.Chat != inThread.Chat {
		t.Errorf("the edit of %+v is %+v", inThread, m)
	}

	ann.send(room, &event.MessageEventContent{MsgType: event.MsgNotice, Body: "from a bot"})
	ann.say(room, "last")
	b.next("last")

	b.settings.ThreadReplies, b.settings.DMThreadReplies = "off", "always"
	b.listen()
	started := ann.say(room, "a topic")
	if m := b.after("a topic", "last"); m.Chat.Thread != started.String() {
		t.Errorf("under threadReplies always, the chat is %+v", m.Chat)
	}
}

func TestAVoiceNoteIsDecrypted(t *testing.T) {
	b, ann, room := chat(t)
	sound := bytes.Repeat([]byte("sound"), 20_000)
	voice := ann.file(event.MsgAudio, "Voice message.ogg", "audio/ogg", sound)
	voice.MSC3245Voice, voice.Info.Duration = &event.MSC3245Voice{}, 2600
	ann.send(room, voice)
	got := b.next("").Attachments[0]
	var fetched bytes.Buffer
	must(t, b.start().Fetch(t.Context(), got.Ref, &fetched))
	if got.Kind != bridge.Voice || got.Seconds != 3 || !bytes.Equal(fetched.Bytes(), sound) {
		t.Errorf("got %d bytes of %+v", fetched.Len(), got)
	}

	other := ann.file(event.MsgFile, "other", "", []byte("other"))
	swapped := strings.Replace(got.Ref, got.ID, string(other.File.URL), 1)
	wantFailure(t, b.Fetch(t.Context(), swapped, io.Discard), bridge.Permanent, "not the one that was sent")
	wantFailure(t, b.Fetch(t.Context(), `{"url":"mxc://localhost/gone"}`, io.Discard), bridge.Permanent, "M_NOT_FOUND")
	wantFailure(t, b.Fetch(t.Context(), `{"url":"mxc://localhost/a","key":{"v":"v2"}}`, io.Discard), bridge.Permanent, "no valid key")
}
