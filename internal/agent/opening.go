package agent

import (
	"context"

	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/window"
)

// answerWithHooks is answer between the hooks' message events, which are only for what people send and get.
func (t *turn) answerWithHooks(ctx context.Context) error {
	if t.session.depth > 0 || t.message.Tag == HeartbeatTag || t.message.Tag == CronTag || t.message.Tag == WebhookTag {
		return t.answer(ctx)
	}
	if t.message.Tag != answerTag && t.message.Tag != reportTag {
		t.events.warn(t.plan().sources.Received(ctx, t.session.reader(), t.message.Text)...)
	}
	err := t.answer(ctx)
	if len(t.reply.Outputs) > 0 && ctx.Err() == nil {
		t.events.warn(t.plan().sources.Sent(ctx, t.session.reader(), t.reply.Text())...)
	}
	return err
}

// answer stores the message, and then has the model answer it.
func (t *turn) answer(ctx context.Context) error {
	s, w := t.session, t.transcript.window()
	if a := allowanceOf(ctx); a.unattended { // Unlike a person's message, one that cannot be answered is not worth keeping.
		if err := a.admit(ctx, s); err != nil {
			return err
		}
	}
	opening, err := withSkill(t.plan(), t.message)
	if err != nil {
		return err
	}
	if damage := s.Conversation.Damage; damage != "" {
		t.reply.Damage = "part of the stored conversation " + s.Conversation.Key + " cannot be read, so " + damage
		t.events.warn(t.reply.Damage)
	}
	t.stepper.before = *w
	t.transcript.catchUp(t.message)
	mark := markOf(ctx, t.plan(), t.message)
	input := window.Input{Text: opening.Text, Images: opening.Images, Sender: t.sender(), Tag: t.message.Tag, Written: t.message.Written}
	w.Begin(t.plan().draft, input, s.now())
	t.transcript.mark(mark)
	t.transcript.takeTicket(t.message.Ticket)
	told := t.history.Tell(w, t.events.warn)
	var records []store.Record
	if t.plan().sources.HasFiles() {
		records = append(records, store.UsedWorkspace(s.Agent.Workspace))
	}
	if err := t.transcript.commit(ctx, records...); err != nil {
		return err
	}
	told()
	if answered := s.Pausing.Answered; answered != nil {
		if err := t.state.Grants.Resume(ctx, *answered); err != nil {
			return err
		}
	}
	return t.loop(ctx, w.State.Last)
}

// sender returns what the header on the message is to say of who wrote it.
func (t *turn) sender() string {
	if t.message.Tag != "" || t.session.depth > 0 {
		return ""
	}
	return t.message.sender(t.session.Audience.Sender)
}
