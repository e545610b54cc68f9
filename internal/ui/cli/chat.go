package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/signal"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/gateway"
	"github.com/chela-agent/chela/internal/ui/command"
	"github.com/chela-agent/chela/internal/ui/report"
	"github.com/chela-agent/chela/internal/ui/terminal"
)

// maxHistoryEntry keeps an entry of the input history, once escaped, within the line that the editor can read back.
const maxHistoryEntry = 8 << 10

// chatCommands are `chela chat`, and `chela` by itself.
type chatCommands struct{ *invocation }

func (a chatCommands) command() *cobra.Command {
	var local bool
	cmd := &cobra.Command{
		Use:     "chat",
		Aliases: []string{"tui"},
		Short:   "Talk with the assistant in this terminal",
		Args:    cobra.NoArgs,
		RunE: a.action(func(ctx context.Context, rt *agent.Runtime, _ []string) error {
			if !interactive() {
				return errors.New("a chat needs a terminal; `chela agent` takes a message on standard input, and prints the reply")
			}
			return a.chat(ctx, rt, local)
		}),
	}
	cmd.Flags().BoolVar(&local, "local", false, "run turns in this process, and not in the gateway")
	return a.sessionFlags(cmd)
}

func interactive() bool { return terminal.Is(os.Stdin) && terminal.LookOf(os.Stdout).Width > 0 }

const welcome = `chela is not set up yet.

  chela onboard   chooses a model and makes a workspace
  chela prompt    shows what a model would be sent; it needs no key
  chela --help    lists the commands
`

// greet is chela without a command: a chat at a terminal, and one turn for a message that is piped in.
func (a chatCommands) greet(cmd *cobra.Command, args []string) error {
	return a.view(func(ctx context.Context, s *agent.Session, _ []string) error {
		switch {
		case s.Runtime.Config.Path == "" && s.Runtime.Models.Check(s.Agent, s.Agent.Model) != nil:
			return a.print(welcome)
		case interactive():
			return a.chat(ctx, s.Runtime, false)
		case terminal.Is(os.Stdin):
			return cmd.Help()
		}
		text, err := readStdin(ctx)
		if err != nil {
			return err
		}
		if strings.TrimSpace(text) == "" {
			return cmd.Help()
		}
		return agentCommands(a).send(ctx, s.Runtime, turnFlags{message: agent.Message{Text: text}})
	})(cmd, args)
}

// A chat is one run of `chela chat`.
type chat struct {
	*invocation
	rt         *agent.Runtime
	secrets    []string // as they were when rt was made
	local      bool
	interrupts chan os.Signal
	spent      report.RunningCost
	warned     map[string]bool
	files      pendingFiles
	// typing and queued have what was typed during a turn: the unfinished line, and those that wait.
	typing terminal.Typing
	queued lineQueue
}

func (a chatCommands) chat(ctx context.Context, rt *agent.Runtime, local bool) error {
	// Here Ctrl-C ends a turn, and only the other signals end the process.
	ctx, stop := signal.NotifyContext(context.WithoutCancel(ctx), stopSignals()...)
	defer stop()
	c := &chat{invocation: a.invocation, rt: rt, local: local, interrupts: make(chan os.Signal, 1), warned: map[string]bool{}}
	signal.Notify(c.interrupts, os.Interrupt)
	defer signal.Stop(c.interrupts)

	if err := c.banner(ctx); err != nil {
		return err
	}
	if err := os.MkdirAll(rt.Config.StateDir, 0o700); err != nil {
		return err
	}
	err := c.readLoop(ctx)
	return errors.Join(err, c.rt.CloseServices())
}

func (c *chat) banner(ctx context.Context) error {
	s, err := c.rt.Peek(ctx, c.address)
	if err != nil {
		return err
	}
	refs, err := s.Models("")
	if err != nil {
		refs = []config.ModelRef{s.Agent.Model} // The first turn says what is wrong, and /model mends it.
	}
	facts := []string{refs[0].String(), s.Conversation.Key}
	_, remote := c.gateway()
	if remote {
		facts = append(facts, "through the gateway")
	}
	hint := "/help for commands · Alt-Enter for a new line · Ctrl-D to leave"
	if len(s.Conversation.Window.Entries) > 0 {
		hint = "This goes on from last time; /new starts afresh.\n" + hint
	}
	v := c.newView()
	v.addNote(terminal.Wrap(v.look.Paint(terminal.Bold, "chela")+" "+terminal.Printable(strings.Join(facts, " · ")), v.look.Width))
	v.remark(terminal.Dim, "", hint)
	err = c.rt.Models.Check(s.Agent, refs[0])
	if err != nil && !remote { // A gateway has keys of its own.
		v.remark(terminal.Yellow, "! ", err.Error())
	}
	return c.print("\n")
}

func (c *chat) readLoop(ctx context.Context) error {
	choices := []terminal.Choice{{Word: "/exit", Meaning: "leave the chat"}, {Word: attachCommand, Meaning: "add a file to the next message"}}
	for name, summary := range command.All() {
		choices = append(choices, terminal.Choice{Word: name, Meaning: summary})
	}
	keep := func(text string) bool { return len(text) <= maxHistoryEntry && c.rt.Mask(text) == text }
	prompt := terminal.LookOf(os.Stdout).Paint(terminal.Green, "›") + " "
	editor := terminal.NewEditor(prompt, filepath.Join(c.rt.Config.StateDir, gateway.HistoryName), keep, choices)
	watching, stop := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	first := c.rt // The runtimes of later configs share its store.
	watcher.Go(func() { showNotices(watching, first, editor) })
	defer watcher.Wait()
	defer stop()
	wasInterrupted := false
	for {
		text, err := c.nextMessage(ctx, editor)
		interrupted := errors.Is(err, terminal.ErrInterrupt)
		switch {
		case errors.Is(err, io.EOF), interrupted && wasInterrupted, text == "/exit", text == "/quit":
			return nil
		case interrupted:
			c.note("Ctrl-C again, or Ctrl-D, leaves.")
		case err != nil:
			return err
		case text == attachCommand || strings.HasPrefix(text, attachCommand+" "):
			c.note("%s", terminal.Printable(c.files.add(strings.TrimSpace(text[len(attachCommand):]), c.rt.Home)))
		case text != "" || len(c.files) > 0:
			if err := c.turn(ctx, text); err != nil {
				return err
			}
		}
		wasInterrupted = interrupted
	}
}

// nextMessage returns what was entered during the last turn, or else reads a message, starting from any line that was left unfinished.
func (c *chat) nextMessage(ctx context.Context, editor *terminal.Editor) (string, error) {
	if text, lines, _ := c.queued.first(); lines > 0 {
		c.queued.remove(lines)
		return text, nil
	}
	editor.StartWith(c.typing.Text())
	c.typing = terminal.Typing{}
	return editor.Read(ctx)
}

// turn shows a failure and goes on. It fails only if the terminal or the process is going away.
func (c *chat) turn(parent context.Context, text string) error {
	restore, err := terminal.Hush()
	if err != nil {
		return err
	}
	defer restore()
	terminal.MarkPastes(c.out, true)
	defer terminal.MarkPastes(c.out, false)

	ctx, cancel := context.WithCancelCause(parent)
	defer cancel(nil)
	for len(c.interrupts) > 0 {
		<-c.interrupts
	}
	go func() {
		select {
		case <-c.interrupts:
			cancel(nil)
		case <-ctx.Done():
		}
	}()

	v := c.newView()
	parsed, _ := command.Parse(text)
	v.verbatim = parsed.Tabular()
	finish := v.start()
	answer, err := c.send(ctx, text, v, cancel)
	finish()
	switch {
	case errors.Is(context.Cause(ctx), errInterrupted):
	case ctx.Err() != nil && (err != nil || len(c.queued.lines) > 0):
		v.remark(terminal.Yellow, "", "Stopped."+command.DescribeDropped(c.queued.remove(math.MaxInt)))
	case errors.Is(err, gateway.ErrStopped):
		v.remark(terminal.Yellow, "", "Stopped.")
	case err != nil:
		v.remark(terminal.Red, "✗ ", err.Error())
	}
	if len(answer.Calls) > 0 {
		v.remark(terminal.Dim, "", c.spent.Add(answer.Calls, answer.Renewals))
	}
	return errors.Join(c.print("\n"), parent.Err())
}

func (c *chat) send(ctx context.Context, text string, v *chatView, cancel context.CancelCauseFunc) (gateway.Answer, error) {
	if err := c.reload(); err != nil {
		return gateway.Answer{}, err
	}
	request := gateway.Request{Address: c.address, Message: agent.Message{Text: text, StaysOpen: true}, Emit: v.handle, Asker: v.ask}
	if command.NeedsTurn(text) {
		files := c.files
		c.files = nil
		if err := attachFiles(ctx, c.rt, c.address, &request.Message, files); err != nil {
			return gateway.Answer{}, fmt.Errorf("%w, so the message was not sent", err)
		}
	}
	presence, remote := c.gateway()
	turn := &typeAhead{rt: c.rt, request: request, presence: presence, remote: remote, view: v, queue: &c.queued, cancel: cancel}
	return turn.run(ctx)
}

func (c *chat) gateway() (p gateway.Presence, remote bool) {
	p, running := gateway.Find(c.rt)
	return p, running && !c.local
}

// reload follows the config, as a new process would. While the
// config stays as it is, so do the MCP servers.
func (c *chat) reload() error {
	cfg, err := c.loadConfig()
	if err != nil {
		return err
	}
	old := c.rt
	if err := cfg.Source.CanReplace(old.Config.Source); err != nil {
		return fmt.Errorf("%w, so the message was not sent; put it back, or start the chat again to do without it", err)
	}
	if reflect.DeepEqual(old.Config.Secrets.RedactedConfig(), cfg.Secrets.RedactedConfig()) && slices.Equal(c.secrets, cfg.Secrets.Values()) {
		return nil
	}
	c.rt, c.secrets = c.wiring.Reopen(old, cfg), cfg.Secrets.Values()
	c.mask = c.rt.Mask
	return old.CloseServices()
}
