package tools

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/reply"
)

// A Messenger queues messages for chats.
type Messenger interface {
	// Send takes "current" for replyTo as the message that is being answered.
	Send(ctx context.Context, to Recipient, text, replyTo string, files []channel.File) error
	React(ctx context.Context, to Recipient, messageID, emoji string) error
}

// A Recipient is a chat. What it leaves out is taken from the chat that the turn is in.
type Recipient struct {
	Channel string `json:"channel,omitempty" jsonschema:"telegram, discord or slack"`
	Target  string `json:"target,omitempty" jsonschema:"a chat's id, user:ID or channel:ID; this chat unless given"`
	Account string `json:"accountId,omitempty"`
	Thread  string `json:"threadId,omitempty"`
}

type messageInput struct {
	Action string `json:"action" jsonschema:"send or react"`
	Recipient
	Message   string `json:"message,omitempty" jsonschema:"Markdown"`
	Media     string `json:"media,omitempty" jsonschema:"the path of a file to attach"`
	ReplyTo   string `json:"replyTo,omitempty"`
	MessageID string `json:"messageId,omitempty" jsonschema:"to react to; the latest unless given"`
	Emoji     string `json:"emoji,omitempty"`
}

// Message returns the message tool.
func Message(m Messenger, files Attacher) Tool {
	return define(Tool{
		Name:        "message",
		Summary:     "write to a chat, or react",
		Description: "Your reply reaches this chat by itself; if you have sent it here instead, reply with only NO_REPLY.",
	}, func(ctx context.Context, in messageInput, _ int) (Result, error) {
		queued := Result{Text: "Queued for delivery."}
		switch {
		case in.Action == "react" && in.Emoji != "":
			return queued, m.React(ctx, in.Recipient, in.MessageID, in.Emoji)
		case in.Action != "send" || strings.TrimSpace(in.Message)+in.Media == "":
			return Result{}, errors.New("use action send with a message or media, or react with an emoji")
		}
		said := reply.Parse(in.Message)
		if in.Media != "" && !slices.Contains(said.Media, in.Media) {
			said.Media = append(said.Media, in.Media)
		}
		if said.Text == "" && len(said.Media) == 0 {
			return Result{Text: "Nothing was sent, as the message has no text for a reader."}, nil
		}
		attached, err := files.AttachAll(ctx, said.Media)
		if err != nil {
			return Result{}, err
		}
		return queued, m.Send(ctx, in.Recipient, said.Text, cmp.Or(in.ReplyTo, said.ReplyTo), attached)
	})
}
