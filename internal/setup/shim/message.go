package shim

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"
)

// messageArguments are the message tool's.
type messageArguments struct {
	Action    string `json:"action"`
	Channel   string `json:"channel,omitempty"`
	Target    string `json:"target,omitempty"`
	Account   string `json:"accountId,omitempty"`
	Thread    string `json:"threadId,omitempty"`
	Message   string `json:"message,omitempty"`
	Media     string `json:"media,omitempty"`
	ReplyTo   string `json:"replyTo,omitempty"`
	MessageID string `json:"messageId,omitempty"`
	Emoji     string `json:"emoji,omitempty"`
}

// A receipt says how far a message has come.
type receipt struct {
	OK     bool `json:"ok"`
	DryRun bool `json:"dryRun"`
	// Pending says that the service has not taken it yet, and that it is still being tried.
	Pending bool   `json:"pending"`
	Result  string `json:"result"`
}

func messageCommand(in *invocation) *cobra.Command {
	var m messageArguments
	send := &cobra.Command{Use: "send", Short: "Send a message or a file to a chat", Args: cobra.NoArgs}
	send.Flags().StringVarP(&m.Message, "message", "m", "", "the text, in Markdown")
	send.Flags().StringVar(&m.Media, "media", "", "the path of a file to attach")
	send.Flags().StringVar(&m.ReplyTo, "reply-to", "", "the id of a message to reply to")
	react := &cobra.Command{Use: "react", Short: "Put an emoji on a message", Args: cobra.NoArgs}
	react.Flags().StringVar(&m.MessageID, "message-id", "", "the message's id")
	react.Flags().StringVar(&m.Emoji, "emoji", "", "the emoji")
	for _, cmd := range []*cobra.Command{send, react} {
		flags := cmd.Flags()
		flags.StringVar(&m.Channel, "channel", "", in.services.String()+" (default: this chat's, or the only one)")
		flags.StringVarP(&m.Target, "target", "t", "", "a chat's id, user:ID or channel:ID (default: this chat)")
		flags.StringVar(&m.Target, "to", "", "the older name of --target")
		flags.StringVar(&m.Account, "account", "", "the channel's account")
		flags.StringVar(&m.Thread, "thread-id", "", "a thread or topic of that chat")
		flags.Bool("verbose", false, "there is no more to say")
		dryRun := flags.Bool("dry-run", false, "only say whether this run may send messages")
		cmd.RunE = func(cmd *cobra.Command, _ []string) error {
			m.Action, m.Media = cmd.Name(), in.path(m.Media)
			if err := refuseBlank(cmd, "channel", "target", "to", "account"); err != nil {
				return err
			}
			r, err := deliver(cmd.Context(), in, m, *dryRun)
			if err != nil {
				return err
			}
			return in.print(r, r.Result)
		}
	}
	return group("message", "Write to a chat", send, react)
}

// refuseBlank keeps a script's unset variable from sending a message to the default chat.
func refuseBlank(cmd *cobra.Command, names ...string) error {
	for _, name := range names {
		if flag := cmd.Flags().Lookup(name); flag.Changed && strings.TrimSpace(flag.Value.String()) == "" {
			return errors.New("--" + name + " is empty, so nothing was done")
		}
	}
	return nil
}

func deliver(ctx context.Context, in *invocation, m messageArguments, dryRun bool) (receipt, error) {
	if dryRun {
		return receipt{OK: true, DryRun: true, Result: "Nothing was sent, as this is a dry run."}, in.tools.check("message")
	}
	if service, _, prefixed := strings.Cut(m.Target, ":"); prefixed && m.Channel == "" && in.services.Has(service) {
		m.Channel = service
	}
	result, err := in.tools.call(ctx, "message", m)
	return receipt{OK: true, Pending: result.Pending, Result: result.Text}, err
}
