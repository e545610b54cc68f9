package agent

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/agent/reply"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/prompt"
	"github.com/chela-agent/chela/window"
	"github.com/chela-agent/chela/workspace"
)

// Tags for scheduled messages.
const (
	HeartbeatTag = "heartbeat"
	CronTag      = "cron"
)

// An apart run has a conversation's audience, but none of its history and only some of its files.
type apart struct {
	files []string
	beat  bool
}

// HeartbeatKey names the conversation that has the cost and the tool calls of an agent's heartbeats, and no transcript.
func HeartbeatKey(agentID string) string { return "agent:" + agentID + ":heartbeat" }

// JobKey names the conversation that has the transcript of an isolated job's runs.
func JobKey(agentID, jobID string) string {
	return "agent:" + agentID + ":cron:" + strings.ToLower(jobID)
}

// Beat runs a heartbeat for s's audience, with a note after its prompt. The alert is empty if the beat was quiet.
func (s *Session) Beat(ctx context.Context, h config.Heartbeat, note string, emit func(Event)) (r Reply, alert Said, err error) {
	m := Message{Tag: HeartbeatTag, Model: h.Model, Text: h.Prompt}
	if rules, err := s.Policy(); err == nil && rules.Offers("read").Allowed { // the catalog would cost more than all the rest
		m.Text += "\nIf a task needs a skill, `read` " + skillsHandle + " for the list."
	}
	m.Text += "\nIf nothing needs attention, reply with only HEARTBEAT_OK. Otherwise reply with the alert alone: it is sent for you." + note
	how := apart{[]string{workspace.Agents, workspace.Soul, workspace.Heartbeat}, true}
	err = s.withApart(ctx, HeartbeatKey(s.Agent.ID), s.Audience, how, func(beat *Session) (err error) {
		beat.Conversation.Fleeting = true
		beat.forget()
		r, err = beat.Turn(ctx, m, emit)
		alert = beat.LastWords(r)
		return err
	})
	if err != nil || r.Quiet && len(alert.Files) == 0 && reply.RemarkLength(alert.Text) <= h.AckMaxChars {
		alert = Said{}
	}
	return r, alert, err
}

// LastWords returns the message with which a turn ended, without what the model said while it worked.
func (s *Session) LastWords(r Reply) Said {
	entries := s.Conversation.Window.Entries
	if len(r.Said) == 0 || len(entries) == 0 {
		return Said{}
	}
	last := entries[len(entries)-1]
	if parsed := reply.Parse(last.Text); last.Role != llm.Assistant || parsed.Text == "" && len(parsed.Media) == 0 {
		return Said{}
	}
	return r.Said[len(r.Said)-1]
}

// Isolate gives use the conversation for a run of a job that s's sender made. It is
// empty, unless the run with that ticket has begun. Shared says that others get its reply.
func (s *Session) Isolate(ctx context.Context, jobID string, ticket int64, shared bool, use func(*Session) error) error {
	key, err := policy.ParseKey(JobKey(s.Agent.ID, jobID), "")
	if err != nil {
		return err
	}
	audience := s.Audience
	audience.Shared = audience.Shared || shared
	if audience.Key.Kind == policy.Main { // a job is not the main conversation, to sandbox.mode and to hooks; a group's rules go with it
		key.Channel = audience.Key.Channel
		audience.Key = key
	}
	how := apart{files: []string{workspace.Agents, workspace.Soul, workspace.Tools, workspace.Identity, workspace.User}}
	return s.withApart(ctx, key.String(), audience, how, func(run *Session) error {
		if run.Conversation.Settings.Ticket.ID < ticket {
			run.forget()
		}
		return use(run)
	})
}

func (s *Session) withApart(ctx context.Context, key string, audience policy.Audience, how apart, use func(*Session) error) error {
	unlock, err := s.Store.Lock(ctx, key)
	if err != nil {
		return err
	}
	defer unlock()
	c, err := s.Store.Load(ctx, key, "", audience.Shared)
	if err != nil {
		return err
	}
	return use(&Session{Runtime: s.Runtime, Agent: s.Agent, Audience: audience, Conversation: c, Origin: s.Origin, apart: how})
}

// Apart reports whether this is a heartbeat or an isolated job.
func (s *Session) Apart() bool { return s.apart.files != nil }

// forget moves the window past all that the transcript holds.
func (s *Session) forget() {
	last := s.Conversation.Window.State.Last
	s.Conversation.Window = window.Window{State: window.State{Last: last, Start: last + 1, Rebuilt: last, Tidied: last}}
}

// recorded returns the purpose under which a call is stored.
func (s *Session) recorded(purpose store.Purpose) store.Purpose {
	if s.apart.beat {
		return store.Heartbeat
	}
	return purpose
}

// Recount adds to the conversation what was said in a run apart from it, which
// m's text names, so that the user can answer. It does so once for a ticket.
func (s *Session) Recount(ctx context.Context, m Message, said string, emit func(Event)) error {
	if s.Conversation.Settings.Ticket.ID >= m.Ticket {
		return nil
	}
	t := &turn{Session: s, listener: emit}
	if err := t.resetIfDue(ctx); err != nil {
		return err
	}
	t.appendTagged(m.Tag, m.Text+" ran apart from this conversation on "+s.now().Format("Mon 2006-01-02 at 15:04."))
	w := t.window()
	w.Append(llm.Message{Role: llm.Assistant, Text: said}, s.now())
	s.Conversation.Settings.Ticket = store.Ticket{ID: m.Ticket, Seq: w.State.Last}
	return s.Save(ctx)
}

// heartbeatPrompt is for the Heartbeats section: "" unless a gateway sends any, and the run is private.
func (s *Session) heartbeatPrompt() string {
	if s.Serving == nil || s.Apart() || s.Audience.Shared {
		return ""
	}
	if h, _ := s.Config.Heartbeat(s.Agent); h.Every > 0 { // the gateway reports a fault
		return h.Prompt
	}
	return ""
}

// HasTasks reports whether a heartbeat would have anything to do, or why HEARTBEAT.md cannot be
// read. Without that file it has only if the config asks for heartbeats.
func (s *Session) HasTasks(h config.Heartbeat) (bool, error) {
	if s.needsWorkspace() {
		return false, nil
	}
	loaded := workspace.Load(s.hookHost().Files.FS(), workspace.Options{Only: []string{workspace.Heartbeat}, Shared: s.Audience.Shared})
	if len(loaded.Problems) > 0 && slices.ContainsFunc(loaded.Files, func(f prompt.File) bool { return f.Unreadable }) {
		return false, errors.New(loaded.Problems[0].String())
	}
	return slices.ContainsFunc(loaded.Files, func(f prompt.File) bool { return f.Missing && h.Asked || holdsTask(f.Content) }), nil
}

// holdsTask looks past front matter, comments, headings, rules, fences, and bullets with nothing after them.
func holdsTask(markdown string) bool {
	idle := regexp.MustCompile(`(?m)\A---\n(?:[\w-]+:.*\n(?:[ \t]+.*\n)*)+---$|<!--(?s:.*?)-->|^[ \t]*(?:#+(?:[ \t].*)?|` + "```" + `\w*|\d+[.)][ \t]*)$|\[[ xX]\]`)
	return strings.Trim(idle.ReplaceAllString(markdown, ""), " \t\r\n-*+_=>") != ""
}
