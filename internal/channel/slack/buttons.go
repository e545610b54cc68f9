package slack

import (
	"context"
	"encoding/json"

	web "github.com/slack-go/slack"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/adapter"
	"github.com/chela-agent/chela/internal/channel/markup"
)

// maxSection is the longest text of a section block.
const maxSection = 3000

// SendButtons sends a message in Block Kit. Its text is also given apart, for the notification.
func (b *bot) SendButtons(ctx context.Context, chat channel.Chat, markdown string, buttons []channel.Button) (channel.Sent, error) {
	target, err := b.target(ctx, chat)
	if err != nil {
		return channel.Sent{}, classify(err)
	}
	var elements []web.BlockElement
	for _, button := range buttons {
		label := web.NewTextBlockObject(web.PlainTextType, button.Label, false, false)
		elements = append(elements, web.NewButtonBlockElement(button.Value, button.Value, label))
	}
	blocks := append(sections(markdown), web.NewActionBlock("", elements...))
	_, ts, err := b.api.PostMessageContext(ctx, target, web.MsgOptionText(toMrkdwn(markdown), false), web.MsgOptionBlocks(blocks...),
		web.MsgOptionTS(chat.Thread), web.MsgOptionDisableLinkUnfurl(), web.MsgOptionDisableMediaUnfurl())
	if err != nil {
		return channel.Sent{}, classify(err)
	}
	chat.ID = target
	return channel.Sent{Chat: chat, ID: ts, At: timeOf(ts)}, nil
}

// RemoveButtons replaces all of the message's blocks.
func (b *bot) RemoveButtons(ctx context.Context, message channel.Sent, markdown string) error {
	_, _, _, err := b.api.UpdateMessageContext(ctx, message.Chat.ID, message.ID,
		web.MsgOptionText(toMrkdwn(markdown), false), web.MsgOptionBlocks(sections(markdown)...))
	return classify(err)
}

// sections renders a piece as blocks. They are verbatim, so that Slack makes no link or mention of their words.
func sections(markdown string) []web.Block {
	fits := func(piece string) bool { return adapter.Length(toMrkdwn(piece)) <= maxSection }
	var blocks []web.Block
	for _, piece := range markup.Split(markdown, fits) {
		text := &web.TextBlockObject{Type: web.MarkdownType, Text: toMrkdwn(piece), Verbatim: true}
		blocks = append(blocks, web.NewSectionBlock(text, nil, nil))
	}
	return blocks
}

// blockActions holds the fields that chela uses of the payload of that name.
type blockActions struct {
	Type                string `json:"type"`
	User, Team, Channel struct {
		ID string `json:"id"`
	}
	Message struct {
		TS     string `json:"ts"`
		Thread string `json:"thread_ts"`
	} `json:"message"`
	Actions []struct {
		Value string `json:"value"`
		TS    string `json:"action_ts"`
	} `json:"actions"`
}

// deliverPress passes a press on. Its acknowledgement cannot carry text, so a reply is a message that only that person sees.
func (l *listener) deliverPress(ctx context.Context, payload json.RawMessage) error {
	var p blockActions
	if json.Unmarshal(payload, &p) != nil || p.Type != "block_actions" || len(p.Actions) == 0 {
		return nil
	}
	m := messageAt(p.Channel.ID, p.Message.TS)
	m.Thread = p.Message.Thread
	chat, err := l.chatOf(ctx, m, p.Team.ID)
	if err != nil {
		return err
	}
	lookup, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	press := &channel.Press{Value: p.Actions[0].Value}
	in := channel.Inbound{Chat: chat, ID: p.Actions[0].TS, Sender: l.person(lookup, p.User.ID), Addressed: true, Press: press}
	if err := l.receive(ctx, in); err != nil || press.Reply == "" {
		return err
	}
	_, err = l.api.PostEphemeralContext(lookup, chat.ID, p.User.ID, web.MsgOptionText(press.Reply, true), web.MsgOptionTS(chat.Thread))
	if err != nil {
		l.log.Warn("the reply to a press of a button was not shown", "cause", classify(err))
	}
	return nil
}
