package bridgetest

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	"github.com/chela-agent/chela/bridge"
	"github.com/chela-agent/chela/internal/base/linerpc"
)

// A delivery is a message that the bridge has passed on, and that has no answer yet.
type delivery struct {
	bridge.Message
	request linerpc.Request
}

// newText returns a text that no other check uses, and that no markup changes.
func newText() string { return "check " + strings.ToLower(rand.Text()) }

func newKey() string {
	key := make([]byte, 16)
	rand.Read(key)
	return hex.EncodeToString(key)
}

// errListenEnded says that listen was answered while a message was awaited.
var errListenEnded = errors.New("listen ended")

// await returns the message that has a text. It acknowledges those before it, and fails if one of them has the forbidden text.
func (p *process) await(text, forbidden string) (delivery, error) {
	return p.awaitMatch(fmt.Sprintf("the message %q", text), forbidden, func(m bridge.Message) bool { return m.Text == text })
}

// awaitMatch is [process.await] for any kind of message, which what describes.
func (p *process) awaitMatch(what, forbidden string, matches func(bridge.Message) bool) (delivery, error) {
	for {
		var d delivery
		select {
		case d.request = <-p.messages:
		case err := <-p.listened:
			return d, errors.Join(errListenEnded, err)
		case <-p.ctx.Done():
			return d, fmt.Errorf("%s was not delivered", what)
		}
		switch err := d.request.Decode(&d.Message); {
		case err != nil || matches(d.Message):
			return d, err
		case forbidden != "" && strings.Contains(d.Text, forbidden):
			return d, fmt.Errorf("%q was delivered where %s was due", d.Text, what)
		}
		if err := p.acknowledge(d); err != nil {
			return d, err
		}
	}
}

func (p *process) acknowledge(d delivery) error { return p.conn.Reply(p.ctx, d.request, nil, nil) }

// hear returns a listening bridge, and a new message that it has delivered.
func (t *trial) hear() (*process, delivery, error) {
	p, err := t.settled()
	if err != nil {
		return nil, delivery{}, err
	}
	text := newText()
	if err := t.Say(t.ctx, text); err != nil {
		return nil, delivery{}, err
	}
	d, err := p.await(text, "")
	return p, d, err
}

// converse is [trial.hear] with the message acknowledged.
func (t *trial) converse() (*process, delivery, error) {
	p, d, err := t.hear()
	if err != nil {
		return nil, d, err
	}
	return p, d, p.acknowledge(d)
}

func deliversInOrder(t *trial) error {
	p, d, err := t.hear()
	switch {
	case err != nil:
		return err
	case d.ID == "" || d.Chat.ID == "" || d.Sender.ID == "" || d.Chat.Kind != bridge.Direct:
		return fmt.Errorf("a message needs id, sender.id, chat.id and the right chat.kind; got %+v", d.Message)
	}
	second, third := newText(), newText()
	if err := errors.Join(t.Say(t.ctx, second), t.Say(t.ctx, third), p.acknowledge(d)); err != nil {
		return err
	}
	next, err := p.await(second, third)
	if err != nil {
		return err
	}
	if next.ID == d.ID || next.Chat.ID != d.Chat.ID || next.Sender.ID != d.Sender.ID {
		return fmt.Errorf("two messages of one chat need two ids, one chat and one sender; got %+v and %+v", d.Message, next.Message)
	}
	if err := p.acknowledge(next); err != nil {
		return err
	}
	last, err := p.await(third, "")
	if err != nil {
		return err
	}
	return p.acknowledge(last)
}

// deliversRefusedAgain lets the bridge try again by itself, or end listen and leave that to its next process.
func deliversRefusedAgain(t *trial) error {
	p, first, err := t.hear()
	if err != nil {
		return err
	}
	refusal := &linerpc.Error{Kind: string(bridge.Transient), Message: "the disk is full"}
	if err := p.conn.Reply(t.ctx, first.request, nil, refusal); err != nil {
		return err
	}
	again, err := p.await(first.Text, "")
	if errors.Is(err, errListenEnded) && kindOf(err) != bridge.Permanent && kindOf(err) != bridge.SignedOut {
		return t.wantAfterRestart(p, first)
	}
	if err != nil {
		return err
	}
	return p.acknowledgeRepeat(first, again)
}

func deliversAfterRestart(t *trial) error {
	p, first, err := t.hear()
	if err != nil {
		return err
	}
	return t.wantAfterRestart(p, first)
}

func (t *trial) wantAfterRestart(p *process, first delivery) error {
	p.kill()
	p, err := t.listen()
	if err != nil {
		return err
	}
	again, err := p.await(first.Text, "")
	if err != nil {
		return err
	}
	return p.acknowledgeRepeat(first, again)
}

func (p *process) acknowledgeRepeat(first, again delivery) error {
	if again.ID != first.ID || again.Chat.ID != first.Chat.ID || !again.At.Equal(first.At) {
		return fmt.Errorf("a repeat needs the same id, chat.id and at; got %+v and then %+v", first.Message, again.Message)
	}
	return p.acknowledge(again)
}

// send sends a text, and waits until the person has seen it.
func (t *trial) send(p *process, out bridge.Outgoing) (sent bridge.Sent, err error) {
	if err := p.call(bridge.MethodSend, out, &sent); err != nil {
		return sent, err
	}
	return sent, t.poll("the person to see "+out.Text, func() (bool, error) {
		n, err := t.timesSeen(out.Text)
		return n > 0, err
	})
}

func (t *trial) timesSeen(text string) (n int, err error) {
	seen, err := t.Seen(t.ctx)
	for _, s := range seen {
		if strings.Contains(s, text) {
			n++
		}
	}
	return n, err
}

func keepsOwnMessagesBack(t *trial) error {
	p, d, err := t.converse()
	if err != nil {
		return err
	}
	own, next := newText(), newText()
	if _, err := t.send(p, bridge.Outgoing{Key: newKey(), Chat: d.Chat, Text: own, ReplyTo: d.ID}); err != nil {
		return err
	}
	if err := t.Say(t.ctx, next); err != nil {
		return err
	}
	d, err = p.await(next, own)
	if err != nil {
		return err
	}
	return p.acknowledge(d)
}

func sendsOncePerKey(t *trial) error {
	p, d, err := t.converse()
	if err != nil {
		return err
	}
	out, ids := bridge.Outgoing{Key: newKey(), Chat: d.Chat, Text: newText()}, map[string]bool{}
	for range 2 {
		p.kill()
		if p, err = t.start(); err != nil {
			return err
		}
		sent, err := t.send(p, out)
		if err != nil {
			return err
		}
		ids[sent.ID] = true
	}
	// Once a later message has arrived, so has any repeat.
	if _, err := t.send(p, bridge.Outgoing{Key: newKey(), Chat: d.Chat, Text: newText()}); err != nil {
		return err
	}
	n, err := t.timesSeen(out.Text)
	if err == nil && (n != 1 || len(ids) != 1) {
		return fmt.Errorf("one key, sent by two processes, showed %d messages and gave %d ids; want one of each", n, len(ids))
	}
	return err
}

// keepsGroupApart guards what chela decides by a chat's kind: who is let in, and whether an owner's private memory is used.
func keepsGroupApart(t *trial) error {
	if t.SayInGroup == nil {
		return skip("it needs a way to write in a group")
	}
	p, direct, err := t.converse()
	if err != nil {
		return err
	}
	text := newText()
	if err := t.SayInGroup(t.ctx, text); err != nil {
		return err
	}
	d, err := p.await(text, "")
	if err != nil {
		return err
	}
	switch err := p.acknowledge(d); {
	case err != nil:
		return err
	case d.Chat.Kind != bridge.Group || d.Chat.ID == "" || strings.EqualFold(d.Chat.ID, direct.Chat.ID):
		return fmt.Errorf("a group needs the kind group, and an id of its own; got %+v", d.Chat)
	case d.Sender.ID != direct.Sender.ID:
		return fmt.Errorf("a person needs one id in every chat; got %q and then %q", direct.Sender.ID, d.Sender.ID)
	case d.Addressed:
		return errors.New("a message that neither mentions the account nor replies to it is marked as addressed")
	}
	return t.sendToGroup(p, d.Chat, direct.Chat)
}

// sendToGroup fails if a message for the group shows in the direct chat.
func (t *trial) sendToGroup(p *process, group, direct bridge.Chat) error {
	out := bridge.Outgoing{Key: newKey(), Chat: group, Text: newText()}
	if err := p.call(bridge.MethodSend, out, nil); err != nil {
		return err
	}
	// Once a later message has arrived, so has the first.
	if _, err := t.send(p, bridge.Outgoing{Key: newKey(), Chat: direct, Text: newText()}); err != nil {
		return err
	}
	n, err := t.timesSeen(out.Text)
	if err == nil && n > 0 {
		return errors.New("a message for the group was shown in the direct chat")
	}
	return err
}

func repeatsEditsAndDeletions(t *trial) error {
	p, d, err := t.converse()
	switch {
	case err != nil:
		return err
	case !p.has(bridge.MethodEdit):
		return skip("the bridge does not edit")
	}
	sent, err := t.send(p, bridge.Outgoing{Key: newKey(), Chat: d.Chat, Text: newText()})
	if err != nil {
		return err
	}
	message := bridge.MessageRef{Chat: d.Chat, ID: sent.ID}
	edit := bridge.Edit{MessageRef: message, Text: newText()}
	return errors.Join(
		p.call(bridge.MethodEdit, edit, nil), p.call(bridge.MethodEdit, edit, nil),
		p.call(bridge.MethodDelete, message, nil), p.call(bridge.MethodDelete, message, nil),
	)
}

func typesAndReacts(t *trial) error {
	p, d, err := t.converse()
	switch {
	case err != nil:
		return err
	case !p.has(bridge.MethodTyping) && !p.has(bridge.MethodReact):
		return skip("the bridge does neither")
	case p.has(bridge.MethodTyping):
		err = p.call(bridge.MethodTyping, bridge.Typing{Chat: d.Chat}, nil)
	}
	if err != nil || !p.has(bridge.MethodReact) {
		return err
	}
	return p.call(bridge.MethodReact, bridge.Reaction{MessageRef: bridge.MessageRef{Chat: d.Chat, ID: d.ID}, Emoji: "👍"}, nil)
}
