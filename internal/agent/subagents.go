package agent

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"strings"

	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/guard/execenv"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/llm"
)

// subagentRole comes before the task in Subagent Context. AGENTS.md is written
// for the main agent, and often has it read files that a sub-agent is spared.
const subagentRole = "You are a sub-agent, working for the main agent and not talking to the user. Do only the task below; " +
	"skip any start-up routine in AGENTS.md, such as reading SOUL.md or memory. Your last message is your report; if you work in a sandbox, put all results in it, not in files."

// spawnRounds times maxChildrenPerAgent is the most sub-agents that one turn starts, however soon they end.
const spawnRounds = 4

// sessionTools are none for a sub-agent at the greatest depth.
func (s *Session) sessionTools(t *turn) []tool.Tool {
	if s.Audience.Key.Kind == policy.Subagent {
		if settings, err := s.Config.Subagents(s.Agent); err != nil || max(s.depth, 1) >= settings.MaxDepth {
			return nil
		}
	}
	return tool.SessionTools(sessions{t})
}

// sessions is a turn, as its session tools see it.
type sessions struct{ *turn }

func (t sessions) Spawn(ctx context.Context, task tool.Task) (string, error) {
	settings, err := t.Config.Subagents(t.Agent)
	if err != nil {
		return "", err
	}
	child, err := t.newChild(task, settings)
	if err != nil {
		return "", err
	}
	m := Message{Text: task.Task, Timeout: task.Timeout(settings.Timeout)}
	if settings.Timeout > 0 && m.Timeout > settings.Timeout {
		return "", policy.Refusal(fmt.Sprintf("runTimeoutSeconds can be at most %.0f, as the config says", settings.Timeout.Seconds()))
	}
	if err := t.admit(settings); err != nil {
		return "", err
	}
	if err := child.Save(ctx); err != nil {
		t.subagents.Add(-1)
		return "", err
	}
	return t.startErrand(ctx, child, m, func() { t.subagents.Add(-1) }).key, nil
}

// admit counts one more sub-agent, if the limits allow.
func (t sessions) admit(settings config.Subagents) error {
	running := 0
	for _, e := range t.errands {
		if e.running() {
			running++
		}
	}
	switch {
	case running >= settings.MaxChildren:
		return policy.Refusal(fmt.Sprintf("%d sub-agents are at work, which is subagents.maxChildrenPerAgent; give your reply, and their results will come", running))
	case t.spawned >= spawnRounds*settings.MaxChildren:
		return policy.Refusal(fmt.Sprintf("this turn has started %d sub-agents, which is its limit; do the rest yourself", t.spawned))
	case int(t.subagents.Add(1)) > settings.MaxConcurrent:
		t.subagents.Add(-1)
		return policy.Refusal("subagents.maxConcurrent is reached; do the task yourself, or try later")
	}
	t.spawned++
	return nil
}

func (t sessions) newChild(task tool.Task, settings config.Subagents) (*Session, error) {
	agent, err := t.Config.Agent(cmp.Or(task.AgentID, t.Agent.ID))
	switch {
	case err != nil:
		return nil, err
	case agent.ID != t.Agent.ID && !settings.Allows(agent.ID):
		return nil, policy.Refusal("agent " + agent.ID + " is not in subagents.allowAgents; leave agentId out")
	case t.policy.Sandboxed && agent.Sandbox.Mode.Value == "off":
		return nil, policy.Refusal("agent " + agent.ID + " has no sandbox, and this run has one; leave agentId out")
	}
	key, err := policy.ParseKey("subagent:"+rand.Text()[:12], agent.ID)
	if err != nil {
		return nil, err
	}
	chosen, err := t.childSettings(task, settings, agent)
	if err != nil {
		return nil, err
	}
	return t.reach(agent, key, t.Conversation.Child(key.String(), chosen)), nil
}

// childSettings keep the child on the parent's model unless told otherwise, as
// the user may have chosen that one to keep the conversation at home.
func (t sessions) childSettings(task tool.Task, settings config.Subagents, agent config.Agent) (chosen store.Settings, err error) {
	chosen = store.Settings{Task: task.Task, Label: strings.TrimSpace(task.Label), Model: settings.Model}
	picked := cmp.Or(t.message.Model, t.Conversation.Settings.Model)
	chosen.Model = cmp.Or(picked, chosen.Model)
	if task.Model != "" {
		ref, err := t.Pick(task.Model)
		if err != nil {
			return chosen, err
		}
		if picked != "" && ref.String() != t.model.Ref() {
			return chosen, policy.Refusal("the user chose " + picked + " for this conversation, sub-agents included; leave model out")
		}
		if picked == "" && !t.Config.ModelNamed(agent, ref) {
			return chosen, policy.Refusal("the config names no model " + ref.String() + "; leave model out")
		}
		chosen.Model = cmp.Or(picked, ref.String())
	}
	if level := cmp.Or(task.Thinking, settings.Thinking); level != "" {
		chosen.Thinking, err = llm.ParseThinking(level)
	}
	return chosen, err
}

// reach opens another conversation on this turn's behalf: for the same sender,
// and with no tool that this turn may not use.
func (t sessions) reach(agent config.Agent, key policy.Key, c *store.Conversation) *Session {
	key.Channel = cmp.Or(key.Channel, t.Audience.Key.Channel) // the sender's id is one of that channel
	return &Session{
		Runtime: t.Runtime, Agent: agent, Conversation: c, Asker: execenv.Remark(t.Asker, "asked by "+cmp.Or(c.Settings.Label, "another session")+", "+c.Key),
		Audience: policy.Audience{Key: key, Sender: t.Audience.Sender, Owner: t.Audience.Owner, Shared: c.Shared, Caller: &t.policy},
		depth:    t.depth + 1,
	}
}
