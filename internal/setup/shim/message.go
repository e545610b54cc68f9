package shim

import (
	"context"
	"errors"
	"fmt"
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
	Silent    bool   `json:"silent,omitempty"`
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

// A chatMessage is one `openclaw message`.
type chatMessage struct {
	*invocation
	arguments messageArguments
	files     []string
	dryRun    bool
}

func messageCommand(in *invocation) *cobra.Command {
	c := &chatMessage{invocation: in}
	m := &c.arguments
	send := &cobra.Command{Use: "send", Short: "Send a message or files to a chat", Args: cobra.NoArgs}
	send.Flags().StringVarP(&m.Message, "message", "m", "", "the text, in Markdown")
	send.Flags().StringArrayVar(&c.files, "media", nil, "the path of a file to attach; repeat it for more")
	send.Flags().StringVar(&m.ReplyTo, "reply-to", "", "the id of a message to reply to")
	send.Flags().BoolVar(&m.Silent, "silent", false, "notify nobody, where the service allows that")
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
		flags.BoolVar(&c.dryRun, "dry-run", false, "only say whether this run may send messages")
		cmd.RunE = func(cmd *cobra.Command, _ []string) error {
			m.Action = cmd.Name()
			if err := refuseBlank(cmd, "channel", "target", "to", "account"); err != nil {
				return err
			}
			return c.execute(cmd.Context())
		}
	}
	return group("message", "Write to a chat", send, react)
}

// execute sends the text with the first file, and each further file by itself, since the tool takes one.
func (c *chatMessage) execute(ctx context.Context) error {
	if c.dryRun {
		if err := c.tools.check("message"); err != nil {
			return err
		}
		r := receipt{OK: true, DryRun: true, Result: "Nothing was sent, as this is a dry run."}
		return c.print(r, r.Result)
	}
	if len(c.files) == 0 {
		c.files = []string{""}
	}
	var outcome receipt
	m := c.arguments
	for i, file := range c.files {
		m.Media = c.path(file)
		r, err := deliver(ctx, c.invocation, m)
		switch {
		case err != nil && i > 0:
			return fmt.Errorf("only what comes before %s was sent: %w", file, err)
		case err != nil:
			return err
		case !outcome.Pending:
			outcome = r
		}
		m.Message = ""
	}
	return c.print(outcome, outcome.Result)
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

func deliver(ctx context.Context, in *invocation, m messageArguments) (receipt, error) {
	if service, _, prefixed := strings.Cut(m.Target, ":"); prefixed && m.Channel == "" && in.services.Has(service) {
		m.Channel = service
	}
	result, err := in.tools.call(ctx, "message", m)
	return receipt{OK: true, Pending: result.Pending, Result: result.Text}, err
}
