package agent

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"strings"

	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/llm"
)

// spawnRounds times maxChildrenPerAgent is the most sub-agents that one turn starts, however soon they end.
const spawnRounds = 4

// mayStartChildren is false for a sub-agent at the greatest depth.
func mayStartChildren(s *Session) bool {
	if s.Audience.Key.Kind != policy.Subagent {
		return true
	}
	settings, err := s.Agent.Subagents.Get()
	return err == nil && max(s.depth, 1) < settings.MaxDepth
}

func (s *sessionTools) Spawn(ctx context.Context, task tool.Task) (tool.Result, error) {
	settings, err := s.session.Agent.Subagents.Get()
	if err != nil {
		return tool.Result{}, err
	}
	child, err := s.newChild(task, settings)
	if err != nil {
		return tool.Result{}, err
	}
	m := Message{Text: task.Task, Timeout: task.Timeout(settings.Timeout), Outside: s.planner.plan.run.HandOver(ctx, task.Task)}
	if settings.Timeout > 0 && m.Timeout > settings.Timeout {
		const tooLong = "runTimeoutSeconds can be at most %.0f, as the config says"
		return tool.Result{}, policy.Refusal(fmt.Sprintf(tooLong, settings.Timeout.Seconds()))
	}
	if err := s.admit(ctx, settings); err != nil {
		return tool.Result{}, err
	}
	started := "Started " + child.Conversation.Key + ". "
	if s.session.Background.Delegate != nil && !tool.ByCommand(ctx) {
		return tool.Result{Text: started + inBackground}, s.delegate(ctx, child, m)
	}
	run, err := s.startInTurn(ctx, child, m, settings)
	if err == nil && tool.ByCommand(ctx) {
		return s.children.answer(run)
	}
	return tool.Result{Text: started + "Its result will come as a message after your reply; do not poll."}, err
}

// startInTurn starts a sub-agent for which the turn waits.
func (s *sessionTools) startInTurn(ctx context.Context, other *Session, m Message, settings config.Subagents) (*child, error) {
	inProcess := &s.session.Runtime.subagents
	release := func() { inProcess.Add(-1) }
	if int(inProcess.Add(1)) > settings.MaxConcurrent {
		release()
		return nil, policy.Refusal("subagents.maxConcurrent is reached; do the task yourself, or try later")
	}
	if err := other.Save(ctx); err != nil {
		release()
		return nil, err
	}
	s.spawned++
	return s.children.start(ctx, other, m, release), nil
}

// admit fails if the limits allow the conversation no more sub-agents.
func (s *sessionTools) admit(ctx context.Context, settings config.Subagents) error {
	background, err := s.subagentsInBackground(ctx)
	if err != nil {
		return err
	}
	running := s.children.running("") + len(background)
	switch {
	case running >= settings.MaxChildren:
		return policy.Refusal(fmt.Sprintf("%d sub-agents are at work, which is subagents.maxChildrenPerAgent; "+
			"give your reply, and their results will come", running))
	case s.spawned >= spawnRounds*settings.MaxChildren:
		return policy.Refusal(fmt.Sprintf("this turn has started %d sub-agents, which is its limit; do the rest yourself", s.spawned))
	}
	return nil
}

func (s *sessionTools) newChild(task tool.Task, settings config.Subagents) (*Session, error) {
	agent, err := s.config().Agents.Get(cmp.Or(task.AgentID, s.session.Agent.ID))
	switch {
	case err != nil:
		return nil, err
	case agent.ID != s.session.Agent.ID && !settings.Allows(agent.ID):
		return nil, policy.Refusal("agent " + agent.ID + " is not in subagents.allowAgents; leave agentId out")
	case s.policy().Sandboxed && agent.Sandbox.Mode.Value == "off":
		return nil, policy.Refusal("agent " + agent.ID + " has no sandbox, and this run has one; leave agentId out")
	}
	key, err := policy.ParseKey("subagent:"+rand.Text()[:12], agent.ID)
	if err != nil {
		return nil, err
	}
	chosen, err := s.childSettings(task, settings, agent)
	if err != nil {
		return nil, err
	}
	return s.open(agent, key, s.session.Conversation.Child(key.String(), chosen)), nil
}

// childSettings returns a sub-agent's settings. It stays on the model that the user chose for the parent, who may have chosen
// it to keep the conversation on their own machine.
func (s *sessionTools) childSettings(task tool.Task, settings config.Subagents, agent config.Agent) (chosen store.Settings, err error) {
	picked := cmp.Or(s.planner.input.message.Model, s.session.Conversation.Settings.Model)
	chosen = store.Settings{Task: task.Task, Label: strings.TrimSpace(task.Label), Model: cmp.Or(picked, settings.Model)}
	if task.Model != "" {
		ref, err := s.session.Runtime.Models.Pick(task.Model)
		if err != nil {
			return chosen, err
		}
		if picked != "" && ref.String() != s.planner.plan.model.Ref() {
			return chosen, policy.Refusal("the user chose " + picked + " for this conversation, sub-agents included; leave model out")
		}
		if picked == "" && !s.config().Models.IsNamed(agent, ref) {
			return chosen, policy.Refusal("the config names no model " + ref.String() + "; leave model out")
		}
		chosen.Model = cmp.Or(picked, ref.String())
	}
	if level := cmp.Or(task.Thinking, settings.Thinking); level != "" {
		chosen.Thinking, err = llm.ParseThinking(level)
	}
	return chosen, err
}

// open opens another conversation on this turn's behalf: for the same sender,
// and with no tool that this turn may not use.
func (s *sessionTools) open(agent config.Agent, key policy.Key, c *store.Conversation) *Session {
	parent, sender := s.session, s.session.Audience
	key.Channel = cmp.Or(key.Channel, sender.Key.Channel) // The sender's id belongs to that channel.
	ask, pausing := pausableChild(parent.Asker.WithNote(AskedBy(c)), parent.Pausing)
	other := &Session{
		Runtime:      parent.Runtime,
		Agent:        agent,
		Audience:     policy.Audience{Key: key, Sender: sender.Sender, Owner: sender.Owner, Shared: c.Shared, Caller: s.policy()},
		Conversation: c,
		Asker:        ask,
		Pausing:      pausing,
		depth:        parent.depth + 1,
		parent:       s.planner.input.state,
	}
	if key.Kind == policy.Subagent {
		other.Background.Servers = parent.Background.Servers
	}
	return other
}

// AskedBy names, for the owner, a conversation that asks on another's behalf.
func AskedBy(c *store.Conversation) string {
	return "asked by " + cmp.Or(c.Settings.Label, "another session") + ", " + c.Key
}
