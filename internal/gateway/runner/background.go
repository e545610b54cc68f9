package runner

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/gateway/background"
	"github.com/chela-agent/chela/internal/gateway/destination"
	"github.com/chela-agent/chela/internal/gateway/mailbox"
	"github.com/chela-agent/chela/internal/gateway/notice"
	"github.com/chela-agent/chela/internal/gateway/queue"
	"github.com/chela-agent/chela/internal/store"
)

// attachBackground lets the work of a person's turn outlive it. The caller calls detach with the turn's context when that has ended.
// A caller that would never see a later reply waits for the sub-agents, and an app that holds the history itself gets no report.
func (r *Run) attachBackground(s *agent.Session, m agent.Message) (detach func(context.Context)) {
	b := r.batch
	to := mailbox.Return{
		Address: b.Address, Session: s.Conversation.Session(), Chat: b.Deliver, FromPage: b.FromPage,
		Allowance: "message " + strconv.FormatInt(b.ID, 10),
	}
	seesLater := b.Deliver != nil || b.FromPage || m.StaysOpen
	return r.attach(s, to, background.Options{Commands: !m.Stateless, Subagents: seesLater})
}

func (r *Run) attach(s *agent.Session, to mailbox.Return, opts background.Options) (detach func(context.Context)) {
	end := r.background.Attach(s, to, opts)
	return func(ctx context.Context) { end(errors.Is(context.Cause(ctx), ErrStopped)) }
}

// moveToCommands has a turn run at the gateway that has its conversation's commands, unless a caller waits for it at one.
func (r *Runner) moveToCommands(ctx context.Context, s *store.Store, work mailbox.Work) error {
	if work.Gateway != "" || work.IsRecord() {
		return nil
	}
	other, err := r.Background.Elsewhere(ctx, s, work.Address.Key)
	if other != "" {
		return queue.MoveTo(other)
	}
	return err
}

// withBackground returns the task for a sub-agent's work or for a report, if the run is for one of those, and otherwise chat.
func withBackground(chat chatTask) Task {
	switch b := chat.run.batch; {
	case b.Assignment != nil:
		return &subagentTask{run: chat.run}
	case b.IsReport():
		return reportTask{chat}
	}
	return chat
}

// chatForBackground returns the chat in which background work was started, and the owner's id there if it is a direct one.
func chatForBackground(to mailbox.Return) (chat *channel.Chat, person string) {
	if to.Chat.Kind == channel.Direct {
		return to.Chat, to.Address.Sender
	}
	return to.Chat, ""
}

// A subagentTask runs a sub-agent's turn, and reports to its parent.
type subagentTask struct {
	run *Run
	row store.BackgroundRow
}

// modelOnly gives each message to the model. A task is a model's text, and must not pass for the owner's command.
type modelOnly struct{ Commands }

func (modelOnly) Respond(ctx context.Context, s *agent.Session, m agent.Message, emit func(agent.Event)) (agent.Reply, error) {
	return s.Turn(ctx, m, emit)
}

func (modelOnly) Resume(ctx context.Context, s *agent.Session, m agent.Message, emit func(agent.Event)) (agent.Reply, error) {
	return s.Resume(ctx, m, emit)
}

func (t *subagentTask) Perform(ctx context.Context, o *Outcome) error {
	run, b := t.run, t.run.batch
	row, found, err := run.Runtime.Store.Background().Find(ctx, b.Address.Key)
	t.row, t.row.ID = row, b.Address.Key
	if err != nil {
		return err
	}
	if !found || row.Stop != "" {
		return ErrStopped
	}
	parent, err := run.Runtime.Peek(ctx, b.Return.Address)
	if err != nil {
		return err
	}
	if err := background.CheckReturn(parent, *b.Return); err != nil {
		return err
	}
	m := b.Work.Message
	m.Ticket, run.commands = b.ID, modelOnly{run.commands}
	return b.Assignment.Run(ctx, parent, b.Address, b.ID, func(s *agent.Session) error {
		run.LetAsk(s)
		s.Asker = s.Asker.WithNote(agent.AskedBy(s.Conversation))
		defer run.attach(s, *b.Return, background.Options{Inherited: true})(ctx)
		return run.Respond(ctx, s, m, o)
	})
}

// Retry never asks for another try: the parent is told of the failure, and can start the task again.
func (*subagentTask) Retry(Outcome) time.Duration { return 0 }

// Conclude wakes the parent with the outcome. If the sub-agent was stopped, the parent only gets a note.
func (t *subagentTask) Conclude(ctx context.Context, o Outcome, w *mailbox.Writes) {
	if o.Paused() {
		return
	}
	b, stopped := t.run.batch, errors.Is(o.Err, ErrStopped)
	report := b.Assignment.Report(t.row, b.Work.Message, o.Reply, o.Err)
	if stopped {
		report = agent.NewReport(background.Stopped(t.row), nil)
	}
	if err := background.Report(ctx, t.run.Runtime, w, b.Address.Key, *b.Return, report, !stopped); err != nil {
		w.Add(store.Fail(err)) // The queue has the run resumed, which finds its answer in the transcript.
	}
}

// A reportTask has a conversation's model answer the report of its background work, in the chat where that was started.
type reportTask struct{ chatTask }

func (t reportTask) Perform(ctx context.Context, o *Outcome) error {
	run, b := t.run, t.run.batch
	return run.Runtime.With(ctx, b.Address, 0, func(s *agent.Session) error {
		if background.CheckReturn(s, *b.Return) != nil {
			return ErrStopped
		}
		guidance, err := t.guidance(ctx, s)
		if err != nil {
			return err
		}
		m := b.Work.Message
		m.Ticket, m.Written, m.Text = b.ID, b.At, m.Text+"\n\n"+guidance
		run.LetAsk(s)
		defer run.attach(s, *b.Return, background.Options{Commands: true, Subagents: true, Inherited: true})(ctx)
		if b.Deliver != nil {
			defer showTyping(ctx, t.runner.Channel(*b.Deliver), *b.Deliver)()
		}
		steered, end := steering{turn: b, session: s, runner: t.runner}.attach(ctx, &m)
		defer end()
		return run.Respond(channel.WithOrigin(steered, destination.Destination{Chat: b.Deliver}.Origin()), s, m, o)
	})
}

// guidance tells the model what to do with a report, and how many more are to come from sub-agents.
func (t reportTask) guidance(ctx context.Context, s *agent.Session) (string, error) {
	const text = "The user has not seen this report. Your reply goes to them: give them what they need of it, or go on with their task."
	rows, err := s.Runtime.Store.Background().Of(ctx, s.Conversation.Session())
	more := 0
	for _, row := range rows {
		if row.IsSubagent() && row.Stop == "" {
			more++
		}
	}
	for _, m := range t.waiting {
		if m.ID > t.run.batch.ID && m.IsReport() {
			more++
		}
	}
	if more == 0 {
		return text, err
	}
	return fmt.Sprintf("%s Reports still to come: %d. If your answer needs them, reply with only NO_REPLY for now.", text, more), err
}

// Conclude sends the reply. If there is none to send, the owner gets the report itself, so that no result is lost.
func (t reportTask) Conclude(ctx context.Context, o Outcome, w *mailbox.Writes) {
	if errors.Is(o.Err, ErrStopped) {
		return
	}
	t.chatTask.Conclude(ctx, o, w)
	b := t.run.batch
	var texts []string
	if b.Deliver == nil && !b.Return.FromPage {
		for _, output := range o.Outputs {
			texts = append(texts, notice.WithPaths(output.Text, output.Paths))
		}
	}
	if (o.failed() || o.Empty) && !b.Return.Session.Shared {
		const preface = "I could not go through this report of my work in the background, so here it is as it came:\n\n"
		texts = append(texts, preface+b.Work.Message.Text)
	}
	if len(texts) > 0 {
		notice.Add(w, destination.Destination{Chat: b.Deliver}, store.Notice{Key: b.Address.Key, Text: strings.Join(texts, "\n\n")})
	}
}
