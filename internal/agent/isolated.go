package agent

import (
	"context"
	"errors"

	"github.com/chela-agent/chela/internal/agent/reply"
	"github.com/chela-agent/chela/internal/agent/workspaces"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/guard/approval"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/window"
)

// Heartbeat runs a heartbeat for the session's audience, with a note after its prompt. The alert is empty if nothing needs
// attention. Given the window of a [PausedHeartbeat], it goes on with that one.
func (s *Session) Heartbeat(
	ctx context.Context, h config.Heartbeat, note string, paused *window.Window, emit func(Event),
) (r Reply, alert Output, err error) {
	m := Message{Tag: HeartbeatTag, Model: h.Model, Text: h.Prompt}
	// The skills catalog would cost more than all the rest of the prompt, so the model is only told where it is.
	if rules, err := s.Policy(); err == nil && rules.Offers("read").Allowed {
		m.Text += "\nIf a task needs a skill, `read` " + tool.SkillsHandle + " for the list."
	}
	m.Text += "\nIf nothing needs attention, reply with only HEARTBEAT_OK. Otherwise reply with the alert alone: it is sent for you." + note
	err = isolate(ctx, s, policy.HeartbeatKey(s.Agent.ID), s.Audience, workspaces.HeartbeatFiles, func(beat *Session) (err error) {
		beat.Conversation.Unsaved, beat.Routine = true, Routine{Interval: h.Every, CanWait: true}
		clearWindow(beat.Conversation)
		if paused != nil {
			beat.Conversation.Window = *paused
			beat.Conversation.Window.HeadChanged = true // Other heartbeats may have stored another since.
		} else {
			beat.Pausing.Answered = nil
		}
		r, err = beat.Turn(ctx, m, emit)
		if errors.Is(err, approval.ErrWaiting) {
			return &PausedHeartbeat{beat.Conversation.Window}
		}
		alert = beat.LastOutput(r)
		return err
	})
	if err != nil || r.Quiet && len(alert.Files) == 0 && reply.LengthWithoutAck(alert.Text) <= h.AckMaxChars {
		alert = Output{}
	}
	return r, alert, err
}

// Isolate calls use with the separate conversation of a job that the session's sender made. That conversation is empty, unless
// the run with this ticket has already begun. The flag shared says that others get its reply.
func (s *Session) Isolate(ctx context.Context, jobID string, ticket int64, shared bool, use func(*Session) error) error {
	key, err := policy.ParseKey(policy.JobKey(s.Agent.ID, jobID), "")
	if err != nil {
		return err
	}
	audience := s.Audience
	audience.Shared = audience.Shared || shared
	// The sandbox mode and hooks must not take a job for the main conversation. A group's key stays, so that its rules apply.
	if audience.Key.Kind == policy.Main {
		key.Channel = audience.Key.Channel
		audience.Key = key
	}
	return isolate(ctx, s, key.String(), audience, workspaces.JobFiles, func(run *Session) error {
		if run.Conversation.Settings.Ticket.ID < ticket {
			clearWindow(run.Conversation)
		}
		return use(run)
	})
}

// ForWebhook calls use with the session's conversation, locked and set up as an isolated job's. Whatever its key, the run is shared.
// Unless it keeps its history, the conversation is empty, except to resume the run with that ticket.
func (s *Session) ForWebhook(ctx context.Context, ticket int64, keepsHistory bool, use func(*Session) error) error {
	audience := s.Audience
	audience.Shared = true
	return isolate(ctx, s, audience.Key.String(), audience, workspaces.JobFiles, func(run *Session) error {
		if !keepsHistory && run.Conversation.Settings.Ticket.ID < ticket {
			clearWindow(run.Conversation)
		}
		return use(run)
	})
}

// isolate locks and loads the conversation with a key, and calls use with it as an isolated run of the session's agent.
func isolate(
	ctx context.Context, s *Session, key string, audience policy.Audience, files workspaces.FileSet, use func(*Session) error,
) error {
	unlock, err := s.Runtime.Store.Locks().Lock(ctx, key)
	if err != nil {
		return err
	}
	defer unlock()
	c, err := s.Runtime.Store.Load(ctx, key, "", audience.Shared)
	if err != nil {
		return err
	}
	return use(&Session{
		Runtime: s.Runtime, Agent: s.Agent, Audience: audience, Conversation: c, files: files, Asker: s.Asker, Pausing: s.Pausing,
	})
}

// clearWindow moves the window past all that the transcript holds.
func clearWindow(c *store.Conversation) {
	last := c.Window.State.Last
	c.Window = window.Window{State: window.State{Last: last, Start: last + 1, Rebuilt: last, Tidied: last}}
}
