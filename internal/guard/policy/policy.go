// Package policy decides who may have the model do what. Every tool call, and
// the prompt's list of tools, goes through the same [Policy].
package policy

import (
	"cmp"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/config"
)

// A Decision is a yes or a no, with the setting or rule that gave it.
type Decision struct {
	Allowed bool   `json:"allowed"`
	Reason  string `json:"reason"`
}

// A Refusal is the error of something that a guard does not allow. Its text
// tells the model why, and what it may do instead.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// A Policy holds the rules of one run. Its decisions are pure.
type Policy struct {
	Audience
	// Sandboxed says that the run's tools work in a sandbox.
	Sandboxed bool
	// Elevated says whether this sender may run a command outside the sandbox, and
	// Elevates whether anyone in the conversation may.
	Elevated Decision
	Elevates bool
	// Unasked says that the sender has waived approval of elevated commands, by /elevated full.
	Unasked bool
	// Unenforced names a limit on commands that the config sets and chela cannot
	// keep. Rather than ignore it, the run has no exec.
	Unenforced string

	layers, senderLayers []layer
}

// localID is the local user's channel and id in tools.elevated.allowFrom.
const localID = "local"

// New gathers the rules for an audience, an agent and the model that answers.
func New(cfg *config.Config, agent config.Agent, audience Audience, model config.ModelRef) Policy {
	p := Policy{Audience: audience}
	mode := agent.Sandbox.Mode.Value
	p.Sandboxed = mode == "all" || mode == "non-main" && p.Key.Kind != Main
	p.Unenforced = p.unenforced(agent)
	p.layers = slices.Concat(p.configuredLayers(cfg, agent, model), p.switchLayers(agent))
	if p.Limit != nil {
		p.layers = append(p.layers, p.Limit.layer())
	}

	group := ""
	if p.Key.Kind == Group {
		group = p.Key.Peer
	}
	for _, rules := range cfg.Groups.SenderTools(agent, p.Key.Channel, group, p.Sender) {
		p.senderLayers = append(p.senderLayers, listLayer(rules))
	}

	if cfg.Source.Root.Find("browser") == nil {
		keepOffTheWeb(p.layers)
		keepOffTheWeb(p.senderLayers)
	}

	p.Elevated.Reason = "a run that a model started stays in its sandbox"
	if p.Sandboxed && p.Caller == nil && p.Offers("exec").Allowed {
		p.Elevated = p.elevated(cfg, agent, p.Sender)
		senders := append(cfg.People.Owners(p.Key.Channel), "") // The last is the local user.
		p.Elevates = slices.ContainsFunc(senders, func(id string) bool { return p.elevated(cfg, agent, id).Allowed })
	}
	return p
}

// keepOffTheWeb has each layer that denies group:web deny the browser too. OpenClaw has it in another group, but whoever denies
// the web and says nothing of a browser does not want one.
func keepOffTheWeb(layers []layer) {
	for i, l := range layers {
		if slices.ContainsFunc(l.deny, func(name string) bool { return strings.EqualFold(strings.TrimSpace(name), "group:web") }) {
			layers[i].deny = append(slices.Clip(l.deny), "browser")
		}
	}
}

func (p Policy) elevated(cfg *config.Config, agent config.Agent, sender string) Decision {
	channel := p.Key.Channel
	if sender == "" {
		channel = localID
	}
	listed := agent.Elevated.Allows(cfg.Source.Host.ChannelSpecs(), channel, cmp.Or(sender, localID))
	if listed.Value {
		return Decision{Allowed: true, Reason: "listed in " + listed.Key}
	}
	return Decision{Reason: "not allowed by " + listed.Key}
}

// Elevate applies the level that /elevated set. It allows nobody more than the
// config does, and "full" holds only for a message that a person sent in private.
func (p *Policy) Elevate(level string, byPerson bool) {
	if level == "off" && p.Elevated.Allowed {
		p.Elevated = Decision{Reason: "turned off by /elevated"}
	}
	p.Unasked = level == "full" && p.Elevated.Allowed && byPerson && !p.Shared
}

// Withhold takes a tool away, for a setting that is not in the config.
func (p *Policy) Withhold(tool, setting string) {
	p.layers = append(slices.Clip(p.layers), layer{deny: []string{tool}, denyBy: setting})
}

// Offers decides whether the conversation has a tool. It does not depend on
// the sender, so that the prompt stays the same from one message to the next.
func (p Policy) Offers(tool string) Decision {
	switch {
	case tool == "process" && !p.Offers("exec").Allowed:
		return Decision{Reason: "it manages the jobs of exec, which is withheld"}
	case p.Shared && tool == "memory_get": // There, memory_search finds no notes, but only the chat's own past.
		return Decision{Reason: "memory is private, and this run is shared"}
	case p.Shared && tool == "gateway":
		return Decision{Reason: "the config is private, and this run is shared"}
	case p.Caller != nil && p.Key.Kind == Subagent && !p.Caller.Permits(tool).Allowed:
		return p.Caller.Permits(tool)
	}
	return decide(p.layers, tool)
}

// Permits decides whether this message's sender may have a tool called.
func (p Policy) Permits(tool string) Decision {
	offered := p.Offers(tool)
	switch {
	case !offered.Allowed:
		return offered
	case !p.Owner && OwnerOnly(tool):
		return Decision{Reason: "only an owner's message can use it"}
	case p.Caller != nil && !p.Caller.Permits(tool).Allowed:
		return p.Caller.Permits(tool)
	}
	return decide(p.senderLayers, tool)
}

func decide(layers []layer, tool string) Decision {
	if isServer(tool) {
		return decideServer(layers, tool)
	}
	return decideName(layers, tool)
}

// OwnerOnly reports whether a tool is closed to other senders. A new tool is,
// until it is among [GuestTools].
func OwnerOnly(tool string) bool { return !slices.Contains(GuestTools, tool) }
