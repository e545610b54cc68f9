// Package command holds the chat commands, written once for every surface.
// Neither a command nor its answer enters the transcript.
package command

import (
	"context"
	"iter"
	"slices"
	"strings"
	"unicode"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/gateway/runner"
)

// A Command is a message that the runtime answers itself.
type Command struct {
	entry
	name, argument string
	controls       runner.Controls
	// urgent marks a message that has no command's name, and must not be queued.
	urgent bool
}

// A Misuse is a command that was typed wrongly, or by the wrong person. Anyone may be told of it.
type Misuse string

func (m Misuse) Error() string { return string(m) }

// A call is one execution of a command. It lasts no longer than its context.
type call struct {
	ctx     context.Context
	session *agent.Session
	emit    func(agent.Event)

	name, argument string
	controls       runner.Controls // is nil outside a gateway
}

func (c Command) newCall(ctx context.Context, s *agent.Session, emit func(agent.Event)) call {
	return call{ctx: ctx, session: s, emit: emit, name: c.name, argument: c.argument, controls: c.controls}
}

// An entry is a row of the table of commands.
type entry struct {
	names, arguments, summary string

	// anyone says that a sender who is not an owner may use the command.
	anyone bool
	// noRetry says that carrying the command out again would reverse it, or never end.
	noRetry bool
	// shownBy is what to type to see whether a command with noRetry has taken effect, or "".
	shownBy string
	// run answers the command.
	run func(call) (string, error)
	// modify changes one message on its way to the model. A command with both this and run is a directive:
	// alone it changes a setting for good, and before a message it changes that turn.
	modify func(call, *agent.Message) error
}

func table() []entry {
	return []entry{
		{names: "/help /commands", summary: "this list", anyone: true, run: call.help},
		{names: "/whoami /id", summary: "your id", anyone: true, run: call.whoami},
		{names: "/status", summary: "model, context use and toggles", run: call.status},
		{names: "/context", arguments: "[list|detail|why|advise]", summary: "what the model is sent", run: call.context},
		{names: "/new /reset", arguments: "[MODEL]", summary: "start afresh", run: call.reset},
		{names: "/compact", arguments: "[FOCUS]", summary: "replace the history by a summary", run: call.compact},
		{
			names: "/undo", arguments: "[list|NUMBER] [PATH]", summary: "put back the files that a turn changed",
			run: call.undo, noRetry: true, shownBy: "/undo list",
		},
		{names: "/stop", summary: "end the turn under way", run: call.stop},
		{names: "/queue", arguments: "[MODE|default]", summary: "what a message does in mid-turn", run: queue},
		{names: "/subagents", arguments: "[log|stop NUMBER]", summary: "what runs in the background", run: subagents},
		{names: "/approve", arguments: "ID once|conversation|always|no", summary: "answer a request", run: call.approve},
		{names: "/grants", arguments: "[revoke NUMBER...|all]", summary: "what you have allowed", run: grants},
		{names: "/skill", arguments: "NAME [INPUT]", summary: "have the model follow a skill", modify: call.skill},
		{names: "/skills", summary: "the skills, each as a command", run: call.skills},
		{names: "/tools", summary: "what the model can use here", run: call.tools},
		{names: "/mcp", arguments: "[login SERVER]", summary: "sign in to an MCP server", run: mcpSignIn},
		{names: "/models", arguments: "[PROVIDER]", summary: "the models to choose from", run: call.models},
		{names: "/restart", summary: "restart the gateway", run: call.restart, noRetry: true},
		{
			names: "/budget", arguments: "[lift [DOLLARS]]", summary: "what has been spent, and its limits",
			run: call.budget, noRetry: true, shownBy: "/budget",
		},
		{names: "/usage", arguments: "[off|tokens|full|cost]", summary: "a footer on replies", run: call.usage},
		{names: "/model", arguments: "[MODEL|default]", summary: "the model", run: call.model, modify: call.modelOnce},
		{names: "/think /t /thinking", arguments: "[LEVEL]", summary: "how hard it thinks", run: call.think, modify: call.thinkOnce},
		{
			names: "/reasoning /reason", arguments: "[on|off|stream]", summary: "show its thinking",
			run: call.reasoning, modify: call.reasoningOnce,
		},
		{names: "/verbose /v", arguments: "[on|full|off]", summary: "show its tool calls in a chat", run: verbose, modify: verboseOnce},
		{
			names: "/elevated /elev", arguments: "[off|ask|on|full]", summary: "commands outside the sandbox",
			run: call.elevated, modify: call.elevatedOnce,
		},
	}
}

// Parse reports whether a message starts with one of chela's own commands, or has the address at which a sign-in ended.
func Parse(message string) (Command, bool) {
	if c, found := signInAnswer(message); found {
		return c, true
	}
	message = strings.TrimSpace(message)
	if !strings.HasPrefix(message, "/") {
		return Command{}, false
	}
	end := strings.IndexFunc(message+" ", func(r rune) bool { return unicode.IsSpace(r) || r == ':' })
	name := strings.ToLower(message[:end])
	for _, e := range table() {
		if slices.Contains(strings.Fields(e.names), name) {
			return Command{entry: e, name: name, argument: strings.TrimSpace(strings.TrimPrefix(message[end:], ":"))}, true
		}
	}
	return Command{}, false
}

// Run carries out a command that is [Command.Urgent], or one that needs no turn, and returns its answer.
func (c Command) Run(ctx context.Context, s *agent.Session, emit func(agent.Event)) (string, error) {
	if err := c.permit(s); err != nil {
		return "", err
	}
	return c.run(c.newCall(ctx, s, emit))
}

func (c Command) permit(s *agent.Session) error {
	if !c.anyone && !s.Audience.Owner {
		return Misuse("only an owner can use commands")
	}
	return nil
}

// choice returns the argument, which must be one of some words.
func (c call) choice(words ...string) (string, error) {
	word := strings.ToLower(c.argument)
	if slices.Contains(words, word) {
		return word, nil
	}
	last := len(words) - 1
	return "", Misuse("use " + c.name + " " + strings.Join(words[:last], ", ") + " or " + words[last])
}

// misuse marks an error that speaks only of what was typed.
func misuse(err error) error {
	if err == nil {
		return nil
	}
	return Misuse(err.Error())
}

func cutWord(text string) (word, rest string) {
	end := strings.IndexFunc(text+" ", unicode.IsSpace)
	return text[:end], strings.TrimSpace(text[end:])
}

// All yields each command's first name and its summary.
func All() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for _, e := range table() {
			if !yield(strings.Fields(e.names)[0], e.summary) {
				return
			}
		}
	}
}

// Tabular reports whether the answer, outside a chat service, is plain text in columns and not Markdown.
func (c Command) Tabular() bool { return c.name == "/status" || c.name == "/context" }
