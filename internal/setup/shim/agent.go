package shim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/chela-agent/chela/internal/base/textfile"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/tool"
)

const maxMessageBytes = 1 << 20

// An agentTurn is one `openclaw agent`. The run's own conversation is busy with the command, so the turn goes to
// another that the run can reach, or else to a new sub-agent.
type agentTurn struct {
	*invocation
	task                        tool.Task
	file, key, id, to           string
	deliver                     bool
	delivery                    messageArguments
	replyChannel, replyToTarget string
}

func agentCommand(in *invocation) *cobra.Command {
	a := &agentTurn{invocation: in}
	cmd := &cobra.Command{Use: "agent", Short: "Have a sub-agent, or another session, answer a message", Args: cobra.NoArgs}
	flags := cmd.Flags()
	flags.StringVarP(&a.task.Task, "message", "m", "", "the message")
	flags.StringVar(&a.file, "message-file", "", "a file that has the message")
	flags.StringVar(&a.task.AgentID, "agent", "", "the agent's id (default: this run's)")
	flags.StringVar(&a.key, "session-key", "", "a session's key, or a name as for --session-id")
	flags.StringVar(&a.id, "session-id", "", "a session's id, or a name under which a sub-agent keeps its history")
	flags.StringVarP(&a.to, "to", "t", "", "the chat for --deliver; it names the sub-agent too")
	flags.StringVar(&a.task.Model, "model", "", "the model of a new sub-agent")
	flags.StringVar(&a.task.Thinking, "thinking", "", "the thinking level of a new sub-agent")
	flags.Float64Var(&a.task.Seconds, "timeout", 0, "the time limit, in seconds")
	flags.BoolVar(&a.deliver, "deliver", false, "also send the reply to a chat")
	flags.StringVar(&a.delivery.Channel, "channel", "", "the channel for --deliver")
	flags.StringVar(&a.replyChannel, "reply-channel", "", "overrides --channel")
	flags.StringVar(&a.replyToTarget, "reply-to", "", "overrides --to for --deliver")
	flags.StringVar(&a.delivery.Account, "reply-account", "", "the account for --deliver")
	flags.Bool("local", false, "it runs in this process anyway")
	flags.String("verbose", "", "only the reply is printed anyway")
	cmd.MarkFlagsOneRequired("message", "message-file")
	cmd.MarkFlagsMutuallyExclusive("message", "message-file")
	cmd.MarkFlagsMutuallyExclusive("session-key", "session-id")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := refuseBlank(cmd, "to", "reply-to", "channel", "reply-channel", "session-key"); err != nil {
			return err
		}
		return a.execute(cmd.Context())
	}
	return cmd
}

// An agentResult has the shape of OpenClaw's, which scripts read at the top or under result.
type agentResult struct {
	Status string `json:"status"`
	agentReply
	Result   agentReply `json:"result"`
	Delivery *receipt   `json:"deliveryStatus,omitempty"`
}

type agentReply struct {
	Payloads []payload `json:"payloads"`
}

type payload struct {
	Text string `json:"text"`
}

func (a *agentTurn) execute(ctx context.Context) error {
	if tool.AfterTurn(ctx) {
		return errors.New("the turn that started this command is over, so it can start no other; " +
			"`openclaw system event --text TEXT` wakes that conversation")
	}
	if a.deliver { // No model is paid for a reply that cannot be sent.
		if err := a.tools.check("message"); err != nil {
			return err
		}
	}
	if err := a.readFile(ctx); err != nil {
		return err
	}
	answer, err := a.ask(ctx)
	if err != nil {
		return err
	}
	reply := agentReply{[]payload{{answer.Text}}}
	result := agentResult{Status: "ok", agentReply: reply, Result: reply}
	if a.deliver && answer.Text != "" {
		a.run.Env.Exposure.ActOn("")
		m := a.delivery
		m.Action, m.Message = "send", answer.Text
		m.Channel, m.Target = cmp.Or(a.replyChannel, m.Channel), cmp.Or(a.replyToTarget, a.to)
		sent, err := deliver(ctx, a.invocation, m)
		if err != nil {
			return fmt.Errorf("the reply was not delivered: %w. It was:\n%s", err, answer.Text)
		}
		result.Delivery = &sent
		a.note("%s", sent.Result)
	}
	return a.print(result, answer.Text)
}

// readFile reads --message-file under the rules of the file tools.
func (a *agentTurn) readFile(ctx context.Context) error {
	if a.file == "" {
		return nil
	}
	path := a.path(a.file)
	if err := a.run.Env.RequireAccess(ctx, false, path); err != nil {
		return err
	}
	file, size, err := a.run.Env.Access.OpenAttachment(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if size > maxMessageBytes {
		return fmt.Errorf("%s is over %d MiB; name it in the message instead", a.file, maxMessageBytes>>20)
	}
	data, err := io.ReadAll(io.LimitReader(file, size))
	if err != nil {
		return err
	}
	text, err := textfile.Decode(data)
	if err != nil {
		return fmt.Errorf("%s: %w", a.file, err)
	}
	a.task.Task = a.run.Mask(text.Content)
	return nil
}

func (a *agentTurn) ask(ctx context.Context) (tool.Result, error) {
	a.takeKeyAsName()
	name := cmp.Or(a.key, a.id, a.to)
	session, err := a.findSession(ctx, name)
	switch {
	case err != nil:
		return tool.Result{}, err
	case session.Key == "":
		a.task.Label = name
		return a.tools.call(ctx, "sessions_spawn", a.task)
	case a.task.Model == "" && a.task.Thinking == "":
	case session.Kind == "subagent": // A script passes the same flags in each call.
		a.note("the sub-agent keeps the model and thinking level that it began with")
	default:
		return tool.Result{}, errors.New("that session exists, and keeps its model and thinking level; leave out --model and --thinking")
	}
	if a.task.Seconds > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, tool.Duration(a.task.Seconds, time.Second, 0))
		defer cancel()
	}
	return a.tools.call(ctx, "sessions_send", struct {
		SessionKey string `json:"sessionKey"`
		Message    string `json:"message"`
	}{session.Key, a.task.Task})
}

// takeKeyAsName treats a key that a script has made up, such as agent:main:nightly, as a name. The key of the main session, a chat
// or a job is left, so that no sub-agent answers in their place.
func (a *agentTurn) takeKeyAsName() {
	key, err := policy.ParseKey(a.key, cmp.Or(a.task.AgentID, a.run.Agent.ID))
	if err != nil || key.Kind == policy.Main {
		return
	}
	if !strings.Contains(key.Rest(), ":") {
		a.key, a.id, a.task.AgentID = "", key.Rest(), key.Agent
	}
}

// findSession returns the other session that has a name, or the zero value if a new sub-agent is to answer.
func (a *agentTurn) findSession(ctx context.Context, name string) (tool.Session, error) {
	if name == "" || a.run.Sessions == nil {
		return tool.Session{}, nil
	}
	sessions, err := a.run.Sessions.List(ctx)
	if err != nil {
		return tool.Session{}, err
	}
	for _, s := range sessions {
		rest, isAgents := strings.CutPrefix(s.Key, policy.KeyPrefix(strings.ToLower(cmp.Or(a.task.AgentID, a.run.Agent.ID))))
		isNamed := strings.EqualFold(name, rest) || strings.EqualFold(name, s.Label)
		if name != s.ID && !strings.EqualFold(name, s.Key) && (!isAgents || !isNamed) {
			continue
		}
		if s.Key == a.run.Conversation.Key {
			return tool.Session{}, errors.New("that is the session that is running this command; leave it out, and a sub-agent answers")
		}
		return s, nil
	}
	return tool.Session{Key: a.key}, nil // The tool says that such a key is out of reach.
}
