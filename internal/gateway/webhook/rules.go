package webhook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/gateway/cron"
	"github.com/chela-agent/chela/internal/gateway/destination"
	"github.com/chela-agent/chela/internal/gateway/mailbox"
	"github.com/chela-agent/chela/internal/guard/policy"
)

// MappingFaults says why each mapping that can start no turn cannot.
func MappingFaults(cfg *config.Config) (faults []error) {
	settings := cfg.Webhooks.Value
	for i, m := range settings.Mappings {
		err := checkMapping(settings, i)
		if _, agentErr := allowedAgent(cfg, m.AgentID); err == nil && agentErr != nil {
			err = fmt.Errorf("cannot be used: %w", agentErr)
		}
		if err != nil {
			faults = append(faults, fmt.Errorf("the mapping %q %w", settings.MappingID(i), err))
		}
	}
	return faults
}

// checkMapping returns an error whose text follows the mapping's name.
func checkMapping(settings config.Webhooks, index int) error {
	m := settings.Mappings[index]
	switch {
	case m.Transform != "":
		return errors.New("has a transform module, which chela does not run")
	case strings.TrimSpace(messageTemplate(m)) == "":
		return errors.New("has no messageTemplate or, for a wake, textTemplate")
	case findMapping(settings, settings.MappingID(index)) != index:
		return errors.New("has the id of an earlier one")
	case strings.ContainsAny(m.ForEach, ".["):
		return errors.New("has a forEach that is not a top-level key")
	case m.SessionMode == persistent && m.SessionKey == "" && settings.DefaultSessionKey == "":
		return errors.New("is persistent, but has no sessionKey")
	case isTemplate(m.SessionKey) && !settings.CallerPicksSession:
		return errors.New("takes its sessionKey from the request, which needs hooks.allowRequestSessionKey")
	}
	return nil
}

// findMapping returns the index of the first mapping with an id, or -1.
func findMapping(settings config.Webhooks, id string) int {
	for i := range settings.Mappings {
		if settings.MappingID(i) == id {
			return i
		}
	}
	return -1
}

// allowedAgent returns the agent with an id, or the default one. An unknown id never falls back to that, which may have more rights.
func allowedAgent(cfg *config.Config, id string) (config.Agent, error) {
	a, err := cfg.Agents.Get(id)
	if err != nil {
		return a, invalid("there is no agent %.40q", id)
	}
	allowed := cfg.Webhooks.Value.AllowedAgents
	names := func(entry string) bool { return entry == "*" || strings.EqualFold(strings.TrimSpace(entry), a.ID) }
	if allowed != nil && !slices.ContainsFunc(allowed, names) {
		return a, invalid("hooks.allowedAgentIds does not list the agent %q", a.ID)
	}
	return a, nil
}

// lane returns the key of the conversation of an order's endpoint or mapping, whose turns run one at a time.
func (o order) lane(agentID string) string {
	switch {
	case o.mapping != "":
		return policy.WebhookKey(agentID, "mapping:"+url.QueryEscape(o.mapping))
	case o.wakes:
		return policy.WebhookKey(agentID, wakeAction)
	}
	return policy.WebhookKey(agentID, agentAction)
}

// session returns the key of the conversation whose history the turn has, or "" for none. That key is below the lane's,
// so no caller can name a person's conversation, or that of a mapping with other tools.
func (o order) session(settings config.Webhooks, agentID string) (string, error) {
	name := strings.ToLower(strings.TrimSpace(cmp.Or(o.SessionKey, settings.DefaultSessionKey)))
	var prefixes []string
	for _, prefix := range settings.SessionKeyPrefixes {
		prefix = strings.ToLower(strings.TrimSpace(prefix))
		if prefix != "" {
			prefixes = append(prefixes, prefix)
		}
	}
	fits := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
	switch {
	case o.SessionKey != "" && !o.byOwner.session && !settings.CallerPicksSession:
		return "", invalid("a request can give a sessionKey only with hooks.allowRequestSessionKey")
	case name != "" && len(prefixes) > 0 && !slices.ContainsFunc(prefixes, fits):
		return "", invalid("the session key starts with none of hooks.allowedSessionKeyPrefixes")
	case o.SessionMode != persistent:
		return "", nil
	}
	key, err := policy.ParseKey(o.lane(agentID)+":"+name, agentID)
	if err != nil {
		return "", invalid("the session key is too long, or has control characters")
	}
	return key.String(), nil
}

// findDestination returns where a turn's reply goes. A caller can choose only among chats that the owner has.
func findDestination(
	ctx context.Context, f destination.Finder, cfg *config.Config, agentID string, hook mailbox.Webhook,
) (destination.Destination, error) {
	if hook.Delivery.Mode == cron.None {
		return destination.Muted(destination.Main(agentID)), nil
	}
	to, err := f.Find(ctx, cfg, agentID, hook.Delivery)
	if err != nil {
		return to, invalid("%v", err)
	}
	if !hook.CallersChat || to.Chat == nil || channel.IsHereOrOwners(ctx, cfg, *to.Chat) {
		return to, nil
	}
	name := to.Chat.Service + ":" + to.Chat.ID
	if !slices.ContainsFunc(cfg.Webhooks.Value.AllowedChats, func(entry string) bool { return strings.EqualFold(entry, name) }) {
		return destination.Destination{}, invalid("%.80q is not an owner's chat, and hooks.allowedChats does not list it", name)
	}
	return to, nil
}

// restrict gives an audience the rights of a turn that a mapping, or for "" a fixed endpoint, has asked for. Those are
// a guest's, unless the config names tools: these then work as for an owner in a group. A mapping that is gone names none.
func restrict(a *policy.Audience, settings config.Webhooks, mapping string) {
	limit := policy.Limit{Tools: settings.Tools, By: "hooks.toolsAllow"}
	switch i := findMapping(settings, mapping); {
	case i >= 0 && settings.Mappings[i].Tools != nil:
		limit = policy.Limit{Tools: settings.Mappings[i].Tools, By: "the mapping's toolsAllow"}
	case i < 0 && mapping != "":
		limit.Tools = nil
	}
	a.Owner = limit.Tools != nil
	if !a.Owner {
		limit = policy.Limit{Tools: policy.GuestTools, By: "a guest's tools, which are all that a webhook has without toolsAllow"}
	}
	a.Limit = &limit
}
