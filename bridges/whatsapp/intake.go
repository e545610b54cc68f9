package main

import (
	"context"
	"log/slog"
	"strings"

	"go.mau.fi/whatsmeow/proto/waE2E"
	"go.mau.fi/whatsmeow/types"
	"go.mau.fi/whatsmeow/types/events"

	"github.com/chela-agent/chela/bridge"
)

// An intake turns WhatsApp's messages into chela's, and puts them in the spool. WhatsApp sends them on any
// connection, also on one that was made only to send, so they cannot wait for chela to listen.
type intake struct {
	settings settings
	store    *database
	chats    *chats
	// arrived has a value if the spool has grown since it was last read.
	arrived chan struct{}
}

// take returns nil once a message is on disk, or is none for the assistant.
func (in *intake) take(s *session, event *events.Message) error {
	r := reading{intake: in, session: s, event: event}
	wanted, err := r.read(s.ctx)
	if err != nil || !wanted {
		return err
	}
	if err := in.store.spool(s.ctx, r.message); err != nil {
		return err
	}
	select {
	case in.arrived <- struct{}{}:
	default:
	}
	return nil
}

// A reading is the work on one event. Each of its steps reports whether the message is to be passed on.
type reading struct {
	intake  *intake
	session *session
	event   *events.Message
	message bridge.Message
}

func (r *reading) read(ctx context.Context) (wanted bool, err error) {
	wanted, err = r.readSource(ctx)
	if err != nil || !wanted {
		return false, err
	}
	body := r.event.Message
	switch {
	case body.GetReactionMessage() != nil:
		return r.readReaction(ctx, body.GetReactionMessage())
	case body.GetProtocolMessage().GetType() == waE2E.ProtocolMessage_MESSAGE_EDIT:
		return r.readEdit(ctx, body.GetProtocolMessage().GetKey().GetID(), body)
	case body.GetSecretEncryptedMessage().GetSecretEncType() == waE2E.SecretEncryptedMessage_MESSAGE_EDIT:
		edit, err := r.session.client.DecryptSecretEncryptedMessage(ctx, r.event)
		if err != nil { // The original is older than the link, so no later attempt would have its key.
			slog.Warn("an edit cannot be decrypted", "id", r.event.Info.ID, "error", err)
			return false, ctx.Err()
		}
		return r.readEdit(ctx, body.GetSecretEncryptedMessage().GetTargetMessageKey().GetID(), edit)
	}
	return r.readNew(ctx)
}

// readSource fills in who wrote where. It leaves out statuses, broadcasts, newsletters, bots, history and the bridge's own messages.
func (r *reading) readSource(ctx context.Context) (wanted bool, err error) {
	info, self := r.event.Info, r.session.self
	isHistory := r.event.SourceWebMsg != nil && r.event.UnavailableRequestID == ""
	if isHistory || info.Category == "peer" || self.phone.IsEmpty() {
		return false, nil
	}
	sender, err := self.personID(ctx, info.Sender, info.SenderAlt)
	if err != nil || sender == "" {
		return false, err
	}
	fromSelf := sender == self.id()
	if fromSelf && info.Sender.Device == self.phone.Device {
		return false, nil
	}
	m := &r.message
	m.ID, m.At, m.Sender = info.ID, info.Timestamp, bridge.Person{ID: sender, Name: info.PushName}
	m.Chat = bridge.Chat{Kind: bridge.Direct, ID: sender}
	switch {
	case info.Chat.Server == types.GroupServer:
		m.Chat = bridge.Chat{Kind: bridge.Group, ID: info.Chat.String()}
		return true, nil
	case info.IsGroup:
		return false, nil
	case !fromSelf:
		return true, nil
	}
	m.SelfChat, err = r.isToSelf(ctx)
	return m.SelfChat && !isOff(r.intake.settings.SelfChatMode), err
}

// isToSelf tells the number's chat with itself from what its holder writes to other people, of which each device gets a copy.
func (r *reading) isToSelf(ctx context.Context) (bool, error) {
	info, self := r.event.Info, r.session.self
	to, err := self.personID(ctx, info.Chat, info.RecipientAlt)
	if err == nil && to == self.id() && info.DeviceSentMeta != nil && info.DeviceSentMeta.DestinationJID != "" {
		to, err = self.personAt(ctx, info.DeviceSentMeta.DestinationJID)
	}
	return to == self.id(), err
}

func (r *reading) readNew(ctx context.Context) (wanted bool, err error) {
	m, info, body := &r.message, r.event.Info, contentOf(r.event.Message)
	if body.isEmpty() || r.isFromAnotherAssistant(body.text) {
		return false, nil
	}
	known, err := r.intake.store.record(ctx, m.Chat.ID, m.ID)
	if err != nil || known.Assistant {
		return false, err
	}
	if err := r.readContent(ctx, body); err != nil {
		return false, err
	}
	r.intake.chats.note(*m, info, body)
	seen := record{Sender: m.Sender.ID, Address: info.Sender.ToNonAD(), At: m.At, Forwarded: m.Forwarded}
	return true, r.intake.store.remember(ctx, m.Chat.ID, m.ID, seen)
}

// isFromAnotherAssistant knows a second assistant on the same number by its prefix. The two would answer each other for ever.
func (r *reading) isFromAnotherAssistant(text string) bool {
	self := r.session.self
	if r.message.Sender.ID != self.id() || r.event.Info.Sender.Device == 0 { // Device 0 is the phone.
		return false
	}
	for _, prefix := range []string{"[openclaw]", defaultPrefix, r.intake.settings.prefix(self)} {
		if prefix != "" && strings.HasPrefix(text, prefix) {
			return true
		}
	}
	return false
}

// readEdit takes only an edit by the original's sender, which WhatsApp leaves to its clients to check.
func (r *reading) readEdit(ctx context.Context, id string, edit *waE2E.Message) (wanted bool, err error) {
	m := &r.message
	if inner := edit.GetProtocolMessage().GetEditedMessage(); inner != nil {
		edit = inner
	}
	body := contentOf(edit)
	original, err := r.intake.store.record(ctx, m.Chat.ID, id)
	if err != nil || original.Sender != m.Sender.ID || original.Assistant || body.isEmpty() {
		return false, err
	}
	m.ID, m.At, m.Edited = id, original.At, r.event.Info.Timestamp
	return true, r.readContent(ctx, body)
}

func (r *reading) readReaction(ctx context.Context, reaction *waE2E.ReactionMessage) (wanted bool, err error) {
	m := &r.message
	m.ID, m.Reaction = reaction.GetKey().GetID(), reaction.GetText()
	original, err := r.intake.store.record(ctx, m.Chat.ID, m.ID)
	if original.Assistant {
		m.Addressed, m.Quote, m.OwnQuote = true, original.Text, true
	}
	return m.ID != "" && m.Reaction != "", err // One that is taken back has no emoji.
}

func (r *reading) readContent(ctx context.Context, body content) error {
	m := &r.message
	m.Text, m.Attachments = body.text, body.attachments()
	if err := r.readMentions(ctx, body.context.GetMentionedJID()); err != nil {
		return err
	}
	if body.context.GetIsForwarded() {
		m.Text, m.Forwarded = strings.TrimSpace("[forwarded]\n"+m.Text), true // It is no command, whatever it starts with.
	}
	return r.readQuote(ctx, body.context)
}

// readMentions puts people's ids in the place of their LIDs. A mention of the owner's own number is for the owner.
func (r *reading) readMentions(ctx context.Context, mentioned []string) error {
	m, self := &r.message, r.session.self
	names := map[string]string{}
	for _, address := range mentioned {
		id, err := self.personAt(ctx, address)
		if err != nil {
			return err
		}
		user, _, _ := strings.Cut(address, "@")
		if strings.HasPrefix(id, "+") {
			names[user] = id
		}
		m.Addressed = m.Addressed || id == self.id() && !self.personal
	}
	m.Text = renameMentions(m.Text, names)
	if rest, found := strings.CutPrefix(m.Text, "@"+self.id()+" "); found && m.Addressed {
		m.Text = strings.TrimSpace(rest)
	}
	return nil
}

// renameMentions replaces each "@DIGITS" that has a name.
func renameMentions(text string, names map[string]string) string {
	parts := strings.Split(text, "@")
	for i := 1; i < len(parts); i++ {
		rest := strings.TrimLeft(parts[i], "0123456789")
		if name, found := names[strings.TrimSuffix(parts[i], rest)]; found {
			parts[i] = name + rest
		}
	}
	return strings.Join(parts, "@")
}

// readQuote trusts only the bridge's own records on who wrote a quote, since the sender's app supplies both its text and its author.
func (r *reading) readQuote(ctx context.Context, info *waE2E.ContextInfo) error {
	m := &r.message
	if info.GetStanzaID() == "" {
		return nil
	}
	original, err := r.intake.store.record(ctx, m.Chat.ID, info.GetStanzaID())
	if err != nil {
		return err
	}
	quoted := contentOf(info.GetQuotedMessage())
	m.ReplyTo, m.Quote = info.GetStanzaID(), quoted.text
	m.OwnQuote = original.Assistant || original.Sender == m.Sender.ID && !original.Forwarded
	if original.Assistant {
		m.Quote, m.Addressed = original.Text, true
	}
	files := quoted.attachments()
	for i := range files {
		files[i].Quoted = true
	}
	m.Attachments = append(files, m.Attachments...)
	return nil
}
