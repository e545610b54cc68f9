package outbox

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/agent/reply"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/gateway/mailbox"
	"github.com/chela-agent/chela/internal/tool"
)

// A deliveryReceipt says how far a message has come. The zero value means that the service took it.
type deliveryReceipt struct {
	// Pending says that it is still being tried, and Cause why, if that is known.
	Pending bool
	Cause   string
	// Repeat says that the chat has just been sent the same text, as the model's message before the call.
	Repeat bool
}

// result tells the model of the receipt, with the text done if the service took the message.
func (r deliveryReceipt) result(done string) tool.Result {
	if r.Repeat {
		return tool.Result{Text: "You wrote that text before this call, which sent it to this chat, so it was not sent twice."}
	}
	if !r.Pending {
		return tool.Result{Text: done}
	}
	text := "It is not delivered yet (" + cmp.Or(r.Cause, "it is on its way") + "). " +
		"It is being tried for a day, so do not send it again; the owner is told if it fails."
	return tool.Result{Text: text, Pending: true}
}

// A recipient is a chat. What it leaves out is taken from the chat that the turn is in.
type recipient struct {
	Channel string `json:"channel,omitempty"`
	Target  string `json:"target,omitempty" alias:"to chatId channelId" jsonschema:"a chat's id, user:ID or channel:ID; this chat unless given"`
	Account string `json:"accountId,omitempty"`
	Thread  string `json:"threadId,omitempty"`
}

type messageInput struct {
	Action string `json:"action" oneof:"send react" jsonschema:"send or react"`
	recipient
	Message   string `json:"message,omitempty" alias:"text content caption" for:"send" jsonschema:"Markdown"`
	Media     string `json:"media,omitempty" alias:"path filePath mediaUrl" for:"send" jsonschema:"the path of a file to attach"`
	ReplyTo   string `json:"replyTo,omitempty" for:"send"`
	Silent    bool   `json:"silent,omitempty" for:"send"`
	MessageID string `json:"messageId,omitempty" for:"react" jsonschema:"to react to; the latest unless given"`
	Emoji     string `json:"emoji,omitempty" for:"react"`

	Buttons json.RawMessage `json:"buttons,omitempty" unsupported:"a message has no buttons; list the choices in its text"`
	DryRun  bool            `json:"dryRun,omitempty" unsupported:"a call always sends"`
	Remove  bool            `json:"remove,omitempty" unsupported:"a reaction cannot be taken back"`
}

func messageTool(m messenger, files tool.Attacher) tool.Tool {
	return tool.Define(tool.Tool{
		Name:      "message",
		Summary:   "write to another chat, or react",
		Signature: "{action:send|react, message?, channel?, target?, media?:path, emoji?}",
		Description: "Your reply reaches this chat by itself; if you have sent it here instead, reply with only NO_REPLY. " +
			"channel is " + channel.ServicesOf(m.run.Config).String() + ".",
		Unlisted: []string{"silent"},
	}, func(ctx context.Context, in messageInput, _ int) (tool.Result, error) {
		if in.Action == "send" {
			return in.send(ctx, m, files)
		}
		if in.Emoji == "" {
			return tool.Result{}, errors.New("emoji is missing")
		}
		receipt, err := m.React(ctx, in.recipient, in.MessageID, in.Emoji)
		return receipt.result("Reacted."), err
	})
}

func (in messageInput) send(ctx context.Context, m messenger, files tool.Attacher) (tool.Result, error) {
	if strings.TrimSpace(in.Message)+in.Media == "" {
		return tool.Result{}, errors.New("give a message, or media")
	}
	if strings.Contains(in.Media, "://") {
		return tool.Result{}, errors.New("media must be a file on this machine; download it first, or put its address in the message")
	}
	said := reply.Message{Text: in.Message} // A script passes on what others wrote, in which no line may attach a file.
	if !tool.ByCommand(ctx) {
		said = reply.Parse(in.Message)
	}
	if in.Media != "" && !slices.Contains(said.Media, in.Media) {
		said.Media = append(said.Media, in.Media)
	}
	if said.Text == "" && len(said.Media) == 0 {
		return tool.Result{Text: "Nothing was sent, as the message has no text for a reader."}, nil
	}
	attached, err := files.AttachAll(ctx, said.Media)
	if err != nil {
		return tool.Result{}, err
	}
	d := mailbox.Delivery{Text: said.Text, Files: attached, ReplyTo: cmp.Or(in.ReplyTo, said.ReplyTo), Silent: in.Silent}
	receipt, err := m.Send(ctx, in.recipient, d)
	return receipt.result("Sent."), err
}
