package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/base/picture"
	"github.com/chela-agent/chela/internal/base/textfile"
	"github.com/chela-agent/chela/internal/gateway"
	"github.com/chela-agent/chela/internal/ui/command"
	"github.com/chela-agent/chela/internal/ui/terminal"
	"github.com/chela-agent/chela/llm"
)

// maxInputBytes bounds a message's file, well above what any model takes.
const maxInputBytes = 32 << 20

// turnFlags are those of `chela agent`.
type turnFlags struct {
	message           agent.Message
	file              string
	images, files     []string
	thinking, verbose string
	timeout           uint32
	local             bool
}

// agentCommands are `chela agent`.
type agentCommands struct{ *invocation }

func (a agentCommands) command() *cobra.Command {
	var f turnFlags
	cmd := &cobra.Command{
		Use:   "agent --message TEXT",
		Short: "Send a message, and print the reply",
		Example: `  chela agent -m "What is on my list?"
  chela agent -m "When is this due?" --file invoice.pdf
  chela agent --local -m "/compact"
  (echo "Explain this:"; git diff) | chela agent`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("%.40q follows no flag; a message goes in quotes after -m", args[0])
			}
			return nil
		},
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			if f.file == "-" || f.file == "" && !cmd.Flags().Changed("message") && !terminal.Is(os.Stdin) {
				text, err := readStdin(cmd.Context())
				if err != nil {
					a.started = true
					return err
				}
				f.file, f.message.Text = "", text
			}
			return f.check()
		},
		RunE: a.action(func(ctx context.Context, rt *agent.Runtime, _ []string) error {
			if err := f.readFiles(ctx); err != nil {
				return err
			}
			if err := attachFiles(ctx, rt, a.address, &f.message, f.files); err != nil {
				return err
			}
			return a.send(ctx, rt, f)
		}),
	}
	flags := cmd.Flags()
	flags.BoolVar(&f.local, "local", false, "run the turn in this process, and not in the gateway")
	flags.StringVarP(&f.message.Text, "message", "m", "", "the message, or a command such as /compact (default: standard input)")
	flags.StringVar(&f.file, "message-file", "", "read the message from a file, or from standard input for -")
	flags.StringArrayVar(&f.files, "file", nil, "attach a copy of any file; may be repeated")
	flags.StringArrayVar(&f.images, "image", nil, "show the model a picture, and keep no file of it; may be repeated")
	flags.StringVar(&f.message.Model, "model", "", "provider/model or an alias, for this turn")
	flags.StringVar(&f.thinking, "thinking", "", "off, minimal, low, medium, high, xhigh, max or adaptive, for this turn")
	flags.Uint32Var(&f.timeout, "timeout", 0, "the most seconds that the turn may take (default: agents.defaults.timeoutSeconds)")
	flags.StringVar(&f.verbose, "verbose", "off", "on shows each tool call on standard error")
	cmd.MarkFlagsMutuallyExclusive("message", "message-file")
	return a.senderFlag(a.sessionFlags(cmd))
}

func (f *turnFlags) check() (err error) {
	f.message.Timeout = time.Duration(f.timeout) * time.Second
	switch {
	case strings.TrimSpace(f.message.Text) == "" && f.file == "" && len(f.files) == 0:
		return errors.New("give a message with --message, or on standard input")
	case f.verbose != "on" && f.verbose != "off":
		return fmt.Errorf("--verbose is on or off, not %q", f.verbose)
	case f.thinking != "":
		f.message.Thinking, err = llm.ParseThinking(f.thinking)
	}
	return err
}

func (f *turnFlags) readFiles(ctx context.Context) error {
	f.message.Text = strings.ToValidUTF8(f.message.Text, "\uFFFD")
	if f.file != "" {
		text, err := textfile.ReadFile(f.file, maxInputBytes)
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", f.file, err)
		case text.BadLine > 0:
			return fmt.Errorf("%s: line %d is not UTF-8; save the file as UTF-8", f.file, text.BadLine)
		case strings.TrimSpace(text.Content) == "":
			return fmt.Errorf("%s is empty", f.file)
		}
		f.message.Text = text.Content
	}
	for _, path := range f.images {
		var fitted picture.Fitted
		data, err := textfile.Bytes(os.DirFS(filepath.Dir(path)), filepath.Base(path), picture.MaxBytes)
		if err == nil {
			fitted, err = picture.Fit(ctx, data)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		f.message.Images = append(f.message.Images, fitted.Images...)
		if fitted.Note != "" {
			f.message.Text += "\n" + fitted.Note
		}
	}
	return nil
}

// send has the message answered, by the gateway if one runs and --local is not set, and prints the reply.
func (a agentCommands) send(ctx context.Context, rt *agent.Runtime, f turnFlags) (err error) {
	defer a.printNotices(ctx, rt)
	began := time.Now()
	printer := &turnPrinter{console: a.console, quiet: a.json, verbose: f.verbose == "on"}
	presence, remote := a.findGateway(rt, f)
	request := gateway.Request{Address: a.address, Message: f.message, Emit: printer.handle, Asker: a.asker()}
	answer, err := runTurn(ctx, rt, request, presence, remote)

	result := newTurnResult(answer, time.Since(began), err != nil)
	switch {
	case !a.json:
		return errors.Join(err, printer.finish())
	case err != nil && len(answer.Outputs) == 0:
		return err
	case f.local:
		return errors.Join(err, a.printJSON(result))
	}
	return errors.Join(err, a.printJSON(newRunResult(result)))
}

// runTurn has a message answered by the gateway at p if remote, and else in this process.
func runTurn(ctx context.Context, rt *agent.Runtime, r gateway.Request, p gateway.Presence, remote bool) (gateway.Answer, error) {
	waiting := time.AfterFunc(time.Second, func() {
		r.Emit(agent.Progress{Text: "waiting for another turn in this conversation"})
	})
	defer waiting.Stop()
	if remote {
		return askGateway(ctx, rt.Config, p, r, func() { waiting.Stop() })
	}
	rt.Warm(r.Address)
	var answer gateway.Answer
	err := rt.With(ctx, r.Address, r.Message.Timeout, func(s *agent.Session) (err error) {
		waiting.Stop()
		s.Asker = r.Asker
		answer.Reply, err = command.Respond(ctx, s, r.Message, r.Emit)
		answer.SessionID = s.Conversation.SessionID
		return err
	})
	return answer, err
}

func (a *invocation) findGateway(rt *agent.Runtime, f turnFlags) (p gateway.Presence, running bool) {
	if f.local {
		return p, false
	}
	p, running = gateway.Find(rt)
	if !running {
		a.note("no gateway is running, so this turn runs here, as with --local")
	}
	return p, running
}

// A turnResult has the shape of OpenClaw's `agent --local --json`.
type turnResult struct {
	Payloads []payload `json:"payloads"`
	Meta     struct {
		DurationMs int64 `json:"durationMs"`
		Aborted    bool  `json:"aborted"`
		Agent      struct {
			SessionID string `json:"sessionId"`
			Provider  string `json:"provider"`
			Model     string `json:"model"`
			Usage     struct {
				llm.Usage
				Total int `json:"total"`
			} `json:"usage"`
		} `json:"agentMeta"`
	} `json:"meta"`
}

type payload struct {
	Text      string   `json:"text"`
	MediaURL  string   `json:"mediaUrl,omitempty"` // the first of MediaURLs
	MediaURLs []string `json:"mediaUrls,omitempty"`
}

func newTurnResult(reply gateway.Answer, took time.Duration, aborted bool) turnResult {
	r := turnResult{Payloads: []payload{}}
	for _, output := range reply.Outputs {
		r.Payloads = append(r.Payloads, payload{output.Text, cmp.Or(output.Paths...), output.Paths})
	}
	r.Meta.DurationMs, r.Meta.Aborted = took.Milliseconds(), aborted
	meta := &r.Meta.Agent
	meta.SessionID, meta.Provider, meta.Model = reply.SessionID, reply.Model.Provider, reply.Model.ID
	meta.Usage.Usage, meta.Usage.Total = reply.Usage, reply.Usage.Input()+reply.Usage.Output
	return r
}
