package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/agent/workspaces"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/route"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/guard/execenv"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/hooks"
	"github.com/chela-agent/chela/internal/provider/models"
	"github.com/chela-agent/chela/internal/provider/wire"
)

// An agentChecker examines one agent's settings.
type agentChecker struct {
	*collector
	cfg   *config.Config
	agent config.Agent
}

// key names the place where a change of the agent's setting takes effect.
func (c *agentChecker) key(dotPath string) string {
	return c.cfg.Agents.SettingKey(c.agent.ID, dotPath)
}

// models checks those that the session, heartbeats and sub-agents would try.
// A faulty fallback counts only as skipped, as turns go on without it.
func (c *agentChecker) models(s *agent.Session, catalog *models.Catalog) {
	refs, err := s.Models("")
	if err != nil {
		c.addError(Broken, "the conversation's model", err.Error(), "send `/model default`")
		return
	}
	for i, ref := range refs {
		kind := Broken
		if i > 0 {
			kind = Skipped
		}
		c.model(catalog, kind, ref)
	}
	for _, ref := range backgroundModels(c.cfg, c.agent) {
		if !slices.Contains(refs, ref) {
			c.model(catalog, Broken, ref)
		}
	}
}

// retirementNotice is how long before a model retires that is reported.
const retirementNotice = 60 * 24 * time.Hour

// model checks one, whose failure would be of a kind.
func (c *agentChecker) model(catalog *models.Catalog, kind Kind, ref config.ModelRef) {
	m := catalog.Lookup(c.agent, ref)
	_, err := catalog.Connect(c.agent, m)
	switch {
	case errors.Is(err, config.ErrNoCredential) && c.cfg.Path == "":
		c.add(kind, ref.String(), "there is no config, and no key for this default model", "run `chela onboard`")
	case err != nil:
		c.addError(kind, ref.String(), err.Error(),
			"mend models.providers."+ref.Provider+", or choose another model; see `chela docs providers`")
	case ref.Provider == "anthropic":
		if source := catalog.ForeignToken(c.agent, m); source != "" {
			c.add(Unsafe, ref.String(), "has only the token from "+source+". "+wire.ClaudePlanTerms, wire.ClaudePlanFix)
		}
	}

	day, successor := catalog.Retirement(m)
	fix, now := "choose "+cmp.Or(successor, "another model")+" in its place", catalog.Now()
	switch {
	case day == "" || day > now.Add(retirementNotice).Format(time.DateOnly):
	case day > now.Format(time.DateOnly):
		c.add(Retiring, ref.String(), "its provider stops serving it on "+day, fix)
	default:
		c.add(Retiring, ref.String(), "its provider was to stop serving it on "+day, fix)
	}
}

func (c *agentChecker) hooks(source workspaces.Hooks) {
	set, err := source.List()
	if err != nil {
		return // The preview fails in the same way.
	}
	for _, h := range set.Hooks {
		if h.Broken && !slices.Contains(h.Events, "agent:bootstrap") { // A broken bootstrap hook fails the preview.
			c.addError(Broken, "hook "+h.Name, h.Reason, "mend it, or switch it off in hooks.internal.entries")
		}
	}
	if why := set.WhyBootIsSkipped(); why != "" {
		c.addError(Skipped, hooks.BootFile, "its hook, boot-md, does not run: "+why, "switch the hook on, or delete the file")
	}
}

// sandbox tries the sandbox, even if only other conversations than the main one run in it.
func (c *agentChecker) sandbox(ctx context.Context) {
	box := c.agent.Sandbox
	if box.Mode.Value == "off" {
		return
	}
	err := execenv.TrySandbox(ctx, box)
	if err == nil || ctx.Err() != nil {
		return
	}
	problem := strings.ReplaceAll(err.Error(), "\n", "; ")
	if chosenBy := box.Backend.Key; strings.Contains(chosenBy, ".docker.") {
		problem = strings.Replace(problem, "use the bubblewrap backend", "remove "+chosenBy+" and any other setting that needs it", 1)
	}
	c.addError(Broken, box.Mode.Key, problem, "mend what this names; sandboxed commands fail until then")
}

// busyHeartbeat is the interval under which heartbeats are likely to outnumber a person's messages many times over.
const busyHeartbeat = 15 * time.Minute

func (c *agentChecker) heartbeats(workspace workspaces.Workspace, shared bool) {
	h, err := c.agent.Heartbeat.Get()
	// A wrong value is reported with the config's keys. An unset variable is reported only here.
	if err != nil && !c.cfg.Source.Decoder.HasFault(err) {
		c.addError(Broken, "heartbeats", err.Error(), "correct the value; there are none until then")
	}
	if h.Every == 0 || h.Every >= busyHeartbeat {
		return
	}
	hasTasks, _ := workspace.HasTasks(h, shared) // The preview warns of a file that cannot be read.
	if hasTasks {
		c.add(Costly, "heartbeats", fmt.Sprintf("call the model up to %d times a day", 24*time.Hour/h.Every),
			"in "+c.key("heartbeat")+", raise every, set activeHours, or name a cheaper model")
	}
}

// sharedHeartbeat names a target that others can read, since that is the one way for HEARTBEAT.md into a shared run.
func (c *agentChecker) sharedHeartbeat() {
	h, err := c.agent.Heartbeat.Get()
	if err != nil || h.Every == 0 || h.To == "" {
		return
	}
	chat, err := channel.ServicesOf(c.cfg).Target(h.Target, h.Account, h.To)
	if err != nil {
		return // The gateway reports a target that is no chat.
	}
	key, err := policy.ParseKey(route.New(c.cfg).Conversation(chat, c.agent.ID), c.agent.ID)
	if err == nil && policy.NewAudience(c.cfg, key, "").Shared {
		c.add(Unsafe, c.key("heartbeat.to"), "is a chat that others can read, so they may hear of any task in HEARTBEAT.md",
			"keep private tasks out of that file, or remove the key to get alerts in private")
	}
}
