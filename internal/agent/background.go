package agent

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/guard/approval"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/window"
)

// subagentTimeout is the least time that a sub-agent gets in the background, unless runTimeoutSeconds says otherwise.
const subagentTimeout = time.Hour

const inBackground = "It works in the background, and its result will come as a later message. Do not wait or poll: give your reply."

// Background is what a gateway gives a session whose work may outlive its turn. With the zero
// value, the turn waits for its sub-agents, and ends its commands.
type Background struct {
	tool.Background
	// Delegate queues a sub-agent's turn. It is nil if the sender would never see a later reply.
	Delegate func(context.Context, Delegation) error
	// Allowance names the count of steps for the person's message that the work follows from.
	Allowance string
	// Inherited says that the turn answers no such message itself, and goes on with that count.
	Inherited bool
}

// A Delegation is a message for a sub-agent that works in the background.
type Delegation struct {
	Address Address
	Message Message
	// Label names the work to the owner and to the parent.
	Label      string
	Assignment Assignment
}

// An Assignment is what a sub-agent keeps of the turn that started it. The rest of that turn's rights are
// worked out again at each run, so that a narrower config applies at once. Its JSON form is stored.
type Assignment struct {
	Depth int `json:"depth"`
	// ParentModel is the one that the parent's tool policy was for.
	ParentModel string `json:"parentModel"`
	// NoExec says why the parent could run no commands, if so.
	NoExec string               `json:"noExec,omitempty"`
	Grants approval.Inheritance `json:"grants"`
	// ReportTokens is the room for its result in the parent's conversation.
	ReportTokens int `json:"reportTokens"`
}

// backgroundForTools returns what a turn's tools get of a session's [Background].
func backgroundForTools(s *Session) tool.Background {
	forTools := s.Background.Background
	forTools.ShareSteps = func(ctx context.Context) error { return allowanceOf(ctx).share(ctx, s) }
	return forTools
}

// subagentsInBackground returns the keys of the conversation's sub-agents that a gateway has yet to finish.
func (s *sessionTools) subagentsInBackground(ctx context.Context) (keys []string, err error) {
	rows, err := s.planner.plan.run.BackgroundWork(ctx)
	for _, row := range rows {
		if row.IsSubagent() {
			keys = append(keys, row.ID)
		}
	}
	return keys, err
}

// followUp gives a sub-agent that has ended another message, in the background.
func (s *sessionTools) followUp(ctx context.Context, child *Session, m Message) error {
	settings, err := s.session.Agent.Subagents.Get()
	if err != nil {
		return err
	}
	if err := s.admit(ctx, settings); err != nil {
		return err
	}
	if err := child.load(ctx, child.Conversation.SessionID); err != nil {
		return err
	}
	return s.delegate(ctx, child, m)
}

// delegate has the gateway run a sub-agent's turn. It first stores a conversation that is new.
func (s *sessionTools) delegate(ctx context.Context, child *Session, m Message) error {
	if err := allowanceOf(ctx).share(ctx, s.session); err != nil {
		return err
	}
	p, c := s.planner.plan, child.Conversation
	if c.ID() == 0 {
		if err := child.Save(ctx); err != nil {
			return err
		}
	}
	m.Timeout = cmp.Or(m.Timeout, max(child.Agent.Timeout, subagentTimeout))
	assignment := Assignment{
		Depth: child.depth, ParentModel: p.model.Name.String(), NoExec: p.run.Env.ClosedBy(),
		Grants: p.run.State.Grants.Inheritance(), ReportTokens: p.draft.Budget.Input() / 8,
	}
	s.spawned++
	return s.session.Background.Delegate(ctx, Delegation{
		Address: Address{Key: c.Key, SessionID: c.SessionID, Sender: child.Audience.Sender, Channel: child.Audience.Key.Channel},
		Message: m, Label: cmp.Or(c.Settings.Label, c.Settings.Task), Assignment: assignment,
	})
}

// Run calls use with the conversation of a sub-agent, under its lock, and with the rights that the parent
// has now. The ticket is that of the message which the sub-agent is to answer.
func (a Assignment) Run(ctx context.Context, parent *Session, addr Address, ticket int64, use func(*Session) error) error {
	rt := parent.Runtime
	child, err := rt.newSession(ctx, addr)
	if err != nil {
		return err
	}
	provider, id, _ := strings.Cut(a.ParentModel, "/")
	rules := policy.New(rt.Config, parent.Agent, parent.Audience, config.ModelRef{Provider: provider, ID: id})
	if a.NoExec != "" {
		rules.Withhold("exec", a.NoExec)
	}
	child.Audience.Owner, child.Audience.Shared, child.Audience.Caller = parent.Audience.Owner, parent.Audience.Shared, &rules
	child.depth = max(a.Depth, 1)

	unlock, err := rt.Store.Locks().Lock(ctx, addr.Key)
	if err != nil {
		return err
	}
	defer unlock()
	if err := child.load(ctx, addr.SessionID); err != nil {
		return err
	}
	if child.Conversation.ID() == 0 {
		return errors.New("its conversation has been deleted")
	}
	child.parent = &tool.State{
		Journal: parent.Workspace().History(parent.Conversation).Journal(false, ticket),
		Grants:  a.Grants.Granter(approval.GranterParams{Store: rt.Store, Audience: parent.Audience, Now: rt.Now}),
	}
	err = use(child)
	closeErr := child.parent.Grants.Close(context.WithoutCancel(ctx))
	return cmp.Or(err, closeErr)
}

// Report returns the message that tells the parent how a sub-agent's turn has ended. It is not masked yet.
func (a Assignment) Report(row store.BackgroundRow, asked Message, reply Reply, err error) Message {
	outcome := describeOutcome(childName(row.ID, row.Label), reply, err)
	return NewReport(tool.ClipOutcome(outcome, a.ReportTokens), cmp.Or(reply.Outside, asked.Outside))
}

// NewReport returns the message that tells a conversation of the end of its background work. The mark may be nil.
func NewReport(text string, mark *window.Outside) Message {
	return Message{Tag: reportTag, Text: text, Outside: mark}
}
