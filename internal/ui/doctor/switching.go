package doctor

import (
	"context"
	"fmt"
	"strings"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/gateway/cron"
	"github.com/chela-agent/chela/internal/setup/openclaw"
)

// withoutFeature says what happens in chela without each of OpenClaw's features, and what can take its place.
var withoutFeature = map[config.Feature]struct{ effect, instead string }{
	config.Voice:         {"voice notes are not transcribed, and no reply is spoken", "write in text"},
	config.Webhooks:      {"calls to /hooks are not answered, and no job posts to a URL", "call /v1/chat/completions (`chela docs api`)"},
	config.Plugins:       {"their tools, commands and hooks are missing", "use a skill or an MCP server (`chela docs mcp`)"},
	config.Browser:       {"the model cannot drive a browser", "have it read pages with web_fetch"},
	config.Canvas:        {"the model cannot show a canvas", "have it send a file"},
	config.MediaModels:   {"no other model describes or makes pictures and video", "choose a main model that sees pictures"},
	config.Tailscale:     {"the gateway is not published on your tailnet", "run `tailscale serve` in front of it"},
	config.ResponsesAPI:  {"that endpoint is not answered", "call /v1/chat/completions (`chela docs api`)"},
	config.CodingAgents:  {"no turn is handed to another program", "have the model run that program as a command"},
	config.MemoryBackend: {"memory is searched by chela's own index", "see `chela docs memory`"},
	config.Broadcast:     {"one agent answers each chat, and not several", "choose it in bindings (`chela docs channels`)"},
	config.Telemetry:     {"nothing is exported", "read the gateway's /metrics"},
}

// addLoss reports something that worked in OpenClaw, which a report opens with.
func (e *exam) addLoss(kind Kind, subject, problem, fix string) {
	e.put(Finding{Kind: kind, Subject: subject, Problem: problem, Fix: fix, isLoss: true})
}

func (e *exam) features(hasChannel bool) {
	for _, m := range e.session.Runtime.Config.MissingFeatures() {
		if m.Feature == config.ChatService {
			e.chatServices(m.Keys, hasChannel)
			continue
		}
		without := withoutFeature[m.Feature]
		e.addLoss(Lost, string(m.Feature), fmt.Sprintf("chela has nothing for %s, so %s", strings.Join(m.Keys, ", "), without.effect),
			without.instead+", or keep OpenClaw for this; removing the setting ends this notice")
	}
}

func (e *exam) chatServices(keys []string, hasChannel bool) {
	services := strings.Join(channel.ServicesOf(e.session.Runtime.Config).Names(), ", ")
	for _, key := range keys {
		name := strings.TrimPrefix(key, "channels.")
		if hasChannel {
			e.addLoss(Lost, name, "chela is not on this chat service, so nobody who writes there is answered",
				fmt.Sprintf("use another channel, or keep OpenClaw for this one; `chela config set %s.enabled false` ends this notice", key))
			continue
		}
		e.addLoss(Broken, name, "chela is not on this chat service, and no other is set up, so no chat can reach it",
			fmt.Sprintf("set up one of %s, as `chela docs channels` shows; or, to do without chats, run `chela config set %s.enabled false`",
				services, key))
	}
}

// pendingJobs reports OpenClaw's jobs that chela does not run, and returns those that an import would add.
func (e *exam) pendingJobs(ctx context.Context) []cron.Job {
	if e.session.Runtime.Config.Home == e.session.Runtime.Config.StateDir {
		return nil
	}
	importable, impossible := openclaw.PendingJobs(ctx, openclaw.Options{Dir: e.session.Runtime.Config.Home, Config: e.session.Runtime.Config, Store: e.session.Runtime.Store, Now: e.session.Runtime.Now()})
	if len(importable) > 0 {
		e.addLoss(Lost, "OpenClaw's jobs", "these do not run until they are imported: "+jobNames(importable), "run `chela import openclaw`")
	}
	for _, item := range impossible {
		e.addLoss(Lost, "job "+item.Name, "cannot be imported: "+strings.Join(item.Notes, "; "),
			"add a job in its place with `chela cron add`; removing it from OpenClaw ends this notice")
	}
	return importable
}

func jobNames(jobs []cron.Job) string {
	names := make([]string, len(jobs))
	for i, j := range jobs {
		names[i] = fmt.Sprintf("%.40q", j.Name)
	}
	return someOf(names)
}

// someOf joins the first few of a list, and counts the rest.
func someOf(names []string) string {
	const most = 4
	if len(names) <= most+1 {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}

// drift reports the changes to OpenClaw's config that chela's copy of it lacks. One that may take a right away counts as broken.
func (e *exam) drift() {
	d := e.session.Runtime.Config.Drift()
	if d.Notice() == "" {
		return
	}
	kind := Skipped
	if d.Err != nil || d.MayNarrow() {
		kind = Broken
	}
	e.add(kind, d.Original, d.Problem(), d.Fix())
}
