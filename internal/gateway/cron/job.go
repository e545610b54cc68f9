// Package cron describes scheduled jobs, in OpenClaw's JSON shape, and decides
// when each runs. The store keeps them, and the gateway runs them.
package cron

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/base/whitespace"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/window"
)

// Where a job runs, and the kind of payload that goes with each.
const (
	Main        = "main" // The job runs in its creator's conversation.
	SystemEvent = "systemEvent"

	Isolated  = "isolated" // The job runs with no history.
	AgentTurn = "agentTurn"
)

// The modes of a [Delivery].
const (
	Announce = "announce"
	None     = "none"
	Webhook  = "webhook" // The reply is posted to the URL in To.
)

const (
	// maxTextBytes bounds all that a job says.
	maxTextBytes = 64 << 10
	// maxURLBytes keeps a webhook's address short enough to be shown whole in a question.
	maxURLBytes = 1000
)

// A Job is work to do at set times. Its JSON form is stored. Times are Unix milliseconds.
type Job struct {
	ID          string `json:"id"`
	AgentID     string `json:"agentId,omitempty"` // "" is the default agent
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Enabled     bool   `json:"enabled"`
	// DeleteAfterRun is for a job of kind [At] that succeeded, and true unless set.
	DeleteAfterRun *bool    `json:"deleteAfterRun,omitempty"`
	CreatedAtMs    int64    `json:"createdAtMs"`
	UpdatedAtMs    int64    `json:"updatedAtMs"`
	Schedule       Schedule `json:"schedule"`
	SessionTarget  string   `json:"sessionTarget"`
	Payload        Payload  `json:"payload"`
	Delivery       Delivery `json:"delivery,omitzero"`
	Creator        Creator  `json:"creator,omitzero"`
	State          State    `json:"state"`
	// Outside is set if a model wrote the job unasked after it had read outsiders' text. Its runs are then as exposed.
	Outside *window.Outside `json:"outside,omitempty"`
}

// A Payload is what the model is told: Text for a [SystemEvent], Message for an [AgentTurn].
type Payload struct {
	Kind           string `json:"kind,omitempty" oneof:"systemEvent agentTurn" jsonschema:"systemEvent: text comes to you in this conversation, as for a reminder; agentTurn: message is a task run with no history"`
	Text           string `json:"text,omitempty"`
	Message        string `json:"message,omitempty"`
	Model          string `json:"model,omitempty"`
	Thinking       string `json:"thinking,omitempty"`
	TimeoutSeconds int32  `json:"timeoutSeconds,omitempty"`
	// ToolsAllow holds an isolated run to some tools. It is nil for all, and empty for none.
	ToolsAllow []string `json:"toolsAllow,omitzero" jsonschema:"the only tools of an agentTurn; * for all"`
}

// A Delivery says which chat gets an isolated job's reply. Without To it is the creator's.
type Delivery struct {
	Mode      string `json:"mode,omitempty" jsonschema:"announce (default), none, or webhook with a URL in to"`
	Channel   string `json:"channel,omitempty"`
	To        string `json:"to,omitempty" jsonschema:"this chat unless given"`
	AccountID string `json:"accountId,omitempty"`
}

// A Creator is whom a job acts for. The zero value is the local user, in the main conversation.
type Creator struct {
	Key     string       `json:"key,omitempty"` // It names the conversation.
	Channel string       `json:"channel,omitempty"`
	Sender  string       `json:"sender,omitempty"`
	Chat    channel.Chat `json:"chat,omitzero"`
}

// Prompt returns the payload's text, of either kind.
func (p Payload) Prompt() string { return cmp.Or(p.Message, p.Text) }

// Prepare readies a new job, or one read from OpenClaw's jobs.json, for the store:
// it fills in what was left out, checks it, and sets its next run. Zone is for
// a schedule that names none; OpenClaw's is [time.Local].
func (j *Job) Prepare(now time.Time, zone *time.Location) (err error) {
	j.ID = cmp.Or(j.ID, strings.ToLower(rand.Text()[:8]))
	j.CreatedAtMs, j.State = cmp.Or(j.CreatedAtMs, now.UnixMilli()), State{}
	j.Schedule, err = j.Schedule.Settle(now, zone)
	if err != nil {
		return err
	}
	if err := j.complete(now); err != nil {
		return err
	}
	return j.start(now)
}

// complete fills in what follows from the payload, and checks the whole.
func (j *Job) complete(now time.Time) error {
	p := &j.Payload
	text := strings.TrimSpace(p.Prompt())
	if p.Kind == "" {
		p.Kind = SystemEvent
		if j.SessionTarget == Isolated || j.SessionTarget == "" && p.Message != "" {
			p.Kind = AgentTurn
		}
	}
	if slices.Contains(p.ToolsAllow, "*") {
		p.ToolsAllow = nil
	}
	target := Main
	p.Text, p.Message = text, ""
	if p.Kind == AgentTurn {
		target, p.Text, p.Message = Isolated, "", text
		j.Delivery.Mode = cmp.Or(j.Delivery.Mode, Announce)
	}
	j.SessionTarget, j.UpdatedAtMs = cmp.Or(j.SessionTarget, target), now.UnixMilli()
	j.Name = nameFrom(cmp.Or(strings.TrimSpace(j.Name), text))
	if p.Thinking != "" {
		if _, err := llm.ParseThinking(p.Thinking); err != nil {
			return err
		}
	}
	return j.check(target)
}

func (j *Job) check(target string) error {
	p := j.Payload
	switch {
	case len(j.ID) > 64 || strings.Trim(strings.ToLower(j.ID), "abcdefghijklmnopqrstuvwxyz0123456789._-") != "":
		return fmt.Errorf("%.80q is not an id of up to 64 letters, digits, dots and dashes", j.ID)
	case p.Kind != SystemEvent && p.Kind != AgentTurn:
		return fmt.Errorf("the payload's kind is %.40q; expected systemEvent or agentTurn", p.Kind)
	case j.SessionTarget != target:
		return fmt.Errorf("the session is %.40q, but a payload of kind %s runs in %q", j.SessionTarget, p.Kind, target)
	case p.Prompt() == "":
		return errors.New("the job has no text or message")
	case len(p.Prompt())+len(j.Description) > maxTextBytes:
		return fmt.Errorf("a job holds at most %d KiB of text; put the rest in a file", maxTextBytes>>10)
	case p.TimeoutSeconds < 0:
		return errors.New("the time limit cannot be negative")
	case p.ToolsAllow != nil && target == Main:
		return errors.New("a systemEvent has its conversation's tools; only an isolated job (agentTurn, --message) takes toolsAllow")
	}
	return j.Delivery.check(target)
}

func (d Delivery) check(target string) error {
	switch {
	case !slices.Contains([]string{"", Announce, None, Webhook}, d.Mode):
		return fmt.Errorf("the delivery mode is %.40q; expected announce, webhook or none", d.Mode)
	case d.Mode == Webhook && !isWebAddress(d.To):
		return fmt.Errorf("a webhook needs an http:// or https:// URL of up to %d bytes in delivery.to, with no user or password", maxURLBytes)
	case d.Mode == Webhook && (d.Channel != "" && d.Channel != "last" || d.AccountID != ""):
		return errors.New("a webhook has no channel or account")
	case target == Main && (d.To != "" || d.Channel != "" && d.Channel != "last"):
		return errors.New("a systemEvent is answered in its own conversation; " +
			"only an isolated job (agentTurn, --message) goes to another chat")
	}
	return nil
}

// isWebAddress refuses a user's name, which could make one host read as another.
func isWebAddress(text string) bool {
	u, err := url.Parse(text)
	return err == nil && len(text) <= maxURLBytes && (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != "" && u.User == nil
}

// start sets the first run, of which there must be one unless the job is disabled.
func (j *Job) start(now time.Time) error {
	if err := j.arm(now, now); err != nil || !j.Enabled || j.State.NextRunAtMs != 0 {
		return err
	}
	if j.Schedule.Kind == At {
		return fmt.Errorf("%s has passed; it is now %s", j.Schedule.At, now.Format(time.RFC3339))
	}
	return fmt.Errorf("%q matches no day", j.Schedule.Expr)
}

// nameFrom makes a job's name of the start of a text.
func nameFrom(text string) string {
	return strings.TrimSpace(fmt.Sprintf("%.80s", whitespace.Collapse(text)))
}
