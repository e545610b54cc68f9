package main

import (
	"context"
	"maps"
	"slices"
	"strings"
	"testing"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/crypto"
	"maunium.net/go/mautrix/crypto/attachment"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"
)

// A person is a Matrix app with its own device and keys. It uses none of the bridge's code, and syncs only when it is asked what it sees.
type person struct {
	*mautrix.Client
	t       *testing.T
	machine *crypto.OlmMachine
	since   string
	events  []*event.Event // from others, decrypted if there was a key
	invites []id.RoomID
}

func (h *homeserver) person(t *testing.T, name string) *person {
	t.Helper()
	return h.device(t, h.register(t, name))
}

// device signs a user in on another app.
func (h *homeserver) device(t *testing.T, user id.UserID) *person {
	t.Helper()
	client, state := h.logIn(t, user), mautrix.NewMemoryStateStore()
	client.StateStore = state
	machine := crypto.NewOlmMachine(client, nil, crypto.NewMemoryStore(nil), state.(crypto.StateStore))
	must(t, machine.Load(t.Context()))
	must(t, machine.ShareKeys(t.Context(), -1))
	return &person{Client: client, t: t, machine: machine}
}

// room makes an encrypted room, and invites others. With one guest, the app calls it a direct chat.
func (p *person) room(guests ...id.UserID) id.RoomID {
	p.t.Helper()
	encryption := event.Content{Parsed: &event.EncryptionEventContent{Algorithm: id.AlgorithmMegolmV1}}
	return p.create(&mautrix.ReqCreateRoom{
		Preset: "trusted_private_chat", IsDirect: len(guests) == 1, Invite: guests,
		InitialState: []*event.Event{{Type: event.StateEncryption, StateKey: new(""), Content: encryption}},
	})
}

func (p *person) create(request *mautrix.ReqCreateRoom) id.RoomID {
	p.t.Helper()
	created, err := p.CreateRoom(p.t.Context(), request)
	must(p.t, err)
	return created.RoomID
}

func (p *person) invite(room id.RoomID, guest id.UserID) {
	p.t.Helper()
	_, err := p.InviteUser(p.t.Context(), room, &mautrix.ReqInviteUser{UserID: guest})
	must(p.t, err)
}

func (p *person) join(room id.RoomID) {
	p.t.Helper()
	_, err := p.JoinRoomByID(p.t.Context(), room)
	must(p.t, err)
}

func (p *person) hasJoined(room id.RoomID, user id.UserID) bool {
	p.t.Helper()
	members, err := p.JoinedMembers(p.t.Context(), room)
	must(p.t, err)
	_, found := members.Joined[user]
	return found
}

func (p *person) awaitJoin(room id.RoomID, user id.UserID) {
	p.t.Helper()
	eventually(p.t, user.String()+" to join", func() bool { return p.hasJoined(room, user) })
}

func plainText(body string) *event.MessageEventContent {
	return &event.MessageEventContent{MsgType: event.MsgText, Body: body}
}

func (p *person) say(room id.RoomID, body string) id.EventID {
	p.t.Helper()
	return p.send(room, plainText(body))
}

func (p *person) send(room id.RoomID, content *event.MessageEventContent) id.EventID {
	p.t.Helper()
	eventID, err := p.trySend(p.t.Context(), room, content)
	must(p.t, err)
	return eventID
}

// trySend encrypts each message with a new key, so that every test also has keys on their way.
func (p *person) trySend(ctx context.Context, room id.RoomID, content *event.MessageEventContent) (id.EventID, error) {
	state, err := p.State(ctx, room)
	if err != nil {
		return "", err
	}
	if state[event.StateEncryption] == nil {
		return p.post(ctx, room, event.EventMessage, content)
	}
	members, err := p.StateStore.GetRoomJoinedOrInvitedMembers(ctx, room)
	if err != nil {
		return "", err
	}
	if _, err := p.machine.FetchKeys(ctx, members, true); err != nil {
		return "", err
	}
	return p.sendFor(ctx, room, content, members)
}

// sendFor shares the message's key with the given users alone.
func (p *person) sendFor(ctx context.Context, room id.RoomID, content *event.MessageEventContent, users []id.UserID) (id.EventID, error) {
	if err := p.machine.CryptoStore.RemoveOutboundGroupSession(ctx, room); err != nil {
		return "", err
	}
	if err := p.machine.ShareGroupSession(ctx, room, users); err != nil {
		return "", err
	}
	sealed, err := p.machine.EncryptMegolmEvent(ctx, room, event.EventMessage, content)
	if err != nil {
		return "", err
	}
	return p.post(ctx, room, event.EventEncrypted, sealed)
}

func (p *person) post(ctx context.Context, room id.RoomID, kind event.Type, content any) (id.EventID, error) {
	sent, err := p.SendMessageEvent(ctx, room, kind, content)
	if err != nil {
		return "", err
	}
	return sent.EventID, nil
}

// sayWithoutKey sends a message whose key reaches a user only when share is called.
func (p *person) sayWithoutKey(room id.RoomID, body string, user id.UserID) (share func()) {
	p.t.Helper()
	ctx := p.t.Context()
	must(p.t, p.machine.CryptoStore.RemoveOutboundGroupSession(ctx, room))
	must(p.t, p.machine.ShareGroupSession(ctx, room, nil))
	session, err := p.machine.CryptoStore.GetOutboundGroupSession(ctx, room)
	must(p.t, err)
	key := session.ShareContent()
	sealed, err := p.machine.EncryptMegolmEvent(ctx, room, event.EventMessage, plainText(body))
	must(p.t, err)
	_, err = p.post(ctx, room, event.EventEncrypted, sealed)
	must(p.t, err)
	return func() {
		p.t.Helper()
		for _, device := range p.machine.LoadDevices(ctx, user) {
			must(p.t, p.machine.SendEncryptedToDevice(ctx, device, event.ToDeviceRoomKey, key))
		}
	}
}

// file uploads an encrypted file, and returns its message.
func (p *person) file(kind event.MessageType, name, mediaType string, data []byte) *event.MessageEventContent {
	p.t.Helper()
	key, sealed := attachment.NewEncryptedFile(), slices.Clone(data)
	key.EncryptInPlace(sealed)
	stored, err := p.UploadBytes(p.t.Context(), sealed, "application/octet-stream")
	must(p.t, err)
	return &event.MessageEventContent{
		MsgType: kind, Body: name, FileName: name, Info: &event.FileInfo{MimeType: mediaType, Size: len(data)},
		File: &event.EncryptedFileInfo{EncryptedFile: *key, URL: stored.ContentURI.CUString()},
	}
}

// open downloads and decrypts the file of a message.
func (p *person) open(content *event.MessageEventContent) []byte {
	p.t.Helper()
	if content.File == nil || content.URL != "" {
		p.t.Fatalf("the file is not encrypted: %+v", content)
	}
	data, err := p.DownloadBytes(p.t.Context(), content.File.URL.ParseOrIgnore())
	must(p.t, err)
	must(p.t, content.File.DecryptInPlace(data))
	return data
}

func (p *person) catchUp(ctx context.Context) error {
	sync, err := p.SyncRequest(ctx, 100, p.since, `{"room":{"timeline":{"limit":200}}}`, false, "")
	if err != nil {
		return err
	}
	p.machine.ProcessSyncResponse(ctx, sync, p.since)
	p.since = sync.NextBatch
	p.invites = slices.AppendSeq(p.invites, maps.Keys(sync.Rooms.Invite))
	for room, news := range sync.Rooms.Join {
		for _, evt := range news.Timeline.Events {
			evt.RoomID, evt.Type.Class = room, event.MessageEventType
			if evt.Sender == p.UserID || evt.StateKey != nil || evt.Content.ParseRaw(evt.Type) != nil {
				continue
			}
			if plain, err := p.machine.DecryptMegolmEvent(ctx, evt); err == nil {
				evt = plain
			}
			p.events = append(p.events, evt)
		}
	}
	return nil
}

// messages returns those of others in a room as the app shows them, with edits applied and without what was deleted.
func (p *person) messages(room id.RoomID) (shown []*event.Event) {
	for _, evt := range p.events {
		content := evt.Content.AsMessage()
		edited := slices.IndexFunc(shown, func(old *event.Event) bool { return old.ID == content.RelatesTo.GetReplaceID() })
		switch {
		case evt.RoomID != room:
		case evt.Type == event.EventRedaction:
			target := []id.EventID{evt.Redacts, evt.Content.AsRedaction().Redacts}
			shown = slices.DeleteFunc(shown, func(old *event.Event) bool { return slices.Contains(target, old.ID) })
		case edited >= 0:
			shown[edited].Content.AsMessage().Body = content.NewContent.Body
			shown[edited].Content.AsMessage().FormattedBody = content.NewContent.FormattedBody
		case evt.Type == event.EventMessage && content.NewContent == nil:
			shown = append(shown, evt)
		}
	}
	return shown
}

func (p *person) texts(room id.RoomID) (texts []string) {
	for _, evt := range p.messages(room) {
		texts = append(texts, evt.Content.AsMessage().Body)
	}
	return texts
}

// await returns the first message in a room that has a text, and is no unfinished preview.
func (p *person) await(room id.RoomID, text string) (found *event.Event) {
	p.t.Helper()
	defer func() {
		if found == nil {
			p.t.Logf("the room shows %q", p.texts(room))
		}
	}()
	eventually(p.t, "a message with "+text, func() bool {
		must(p.t, p.catchUp(p.t.Context()))
		for _, evt := range p.messages(room) {
			if body := evt.Content.AsMessage().Body; strings.Contains(body, text) && !strings.HasSuffix(body, "▍") {
				found = evt
				return true
			}
		}
		return false
	})
	return found
}

// acceptInvitation joins the next room that the person is invited to.
func (p *person) acceptInvitation() id.RoomID {
	p.t.Helper()
	eventually(p.t, "an invitation", func() bool {
		must(p.t, p.catchUp(p.t.Context()))
		return len(p.invites) > 0
	})
	room := p.invites[0]
	p.invites = p.invites[1:]
	p.join(room)
	return room
}
