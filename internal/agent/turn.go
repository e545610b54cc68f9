package agent

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/chela-agent/chela/internal/base/process"
	"github.com/chela-agent/chela/internal/hooks"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/window"
)

// maxSteps bounds the model calls of a turn, so that a model in a loop cannot run up a bill.
const maxSteps = 50

// A Message is what a user sent. Its options last for one turn. Its JSON form is stored.
type Message struct {
	Text   string      `json:"text,omitempty"`
	Images []llm.Image `json:"images,omitempty"`

	Model    string        `json:"model,omitempty"` // a ref or an alias
	Thinking llm.Thinking  `json:"thinking,omitempty"`
	Timeout  time.Duration `json:"timeout,omitempty"`
	Skill    string        `json:"skill,omitempty"` // one for the model to follow

	// Instructions are an app's system messages, and History its earlier ones.
	Instructions string    `json:"instructions,omitempty"`
	History      []Earlier `json:"history,omitempty"`
	// Stateless says that the app holds the conversation: History is exactly what chela lacks of it, and it is never reset.
	Stateless bool `json:"stateless,omitempty"`
	// ReplyFormat is what an app asks of the form of this one reply.
	ReplyFormat string `json:"replyFormat,omitempty"`

	// From goes into the message's stamp, in place of the sender's id.
	From string `json:"from,omitempty"`
	// Tag names the runtime's tag round a message that no user wrote.
	Tag string `json:"tag,omitempty"`
	// Ticket is the message's place in the inbox, if it has one.
	Ticket int64 `json:"-"`
	// Written is the time for its stamp, if it had to wait. Zero is now.
	Written time.Time `json:"-"`
}

func (m Message) forModel() llm.Message {
	return llm.Message{Role: llm.User, Text: m.Text, Images: m.Images}
}

// A Reply is the outcome of a turn, as far as it got.
type Reply struct {
	Said  []Said
	Model llm.Model
	Usage llm.Usage
	Calls []store.Call // to the model, those of sub-agents included
	// Quiet says that the last message had NO_REPLY or HEARTBEAT_OK at an edge.
	Quiet bool
	// Stop is why the last message ended, if the turn did not fail.
	Stop llm.Stop
	// Empty says that the turn ended with nothing for its reader, and that the model did not mean to be silent.
	Empty bool
	// Damage says what the turn lacked of its conversation, as that could not be read, or is "".
	Damage string `json:"-"`
	// Tools records the turn's own tool calls.
	Tools []store.AuditEvent `json:"-"`
	// FileFaults has, for each injected file, why the model did not get all of it, or "".
	FileFaults map[string]string `json:"-"`
}

// Turn answers a message. The message is stored before the model is called, and
// each step before the next begins, so a turn that fails loses nothing.
func (s *Session) Turn(ctx context.Context, m Message, emit func(Event)) (Reply, error) {
	m, err := m.withImages(s.Store)
	if err != nil {
		return Reply{}, err
	}
	t := &turn{Session: s, message: m, listener: emit}
	if err := t.resetIfDue(ctx); err != nil {
		return Reply{}, err
	}
	err = t.bounded(ctx, t.observed)
	return t.reply, err
}

// A turn is the work on one message.
type turn struct {
	*Session
	*plan   // for the model in use
	message Message

	hooks   *hooks.Set
	client  llm.Client
	untried []model
	// standIn says that the model answers for this turn only, so that it must not shrink the conversation to its size.
	standIn bool
	before  window.Window // as the turn found it
	jobs    process.Table
	files   turnFiles
	errands []*errand // not yet reported to the model
	spawned int
	reply   Reply

	speaking sync.Mutex // errands warn from their own goroutines
	listener func(Event)
	warned   map[string]bool
}

func (t *turn) converse(ctx context.Context) error {
	opening, err := t.opening()
	if err != nil {
		return err
	}
	if damage := t.Conversation.Damage; damage != "" {
		t.reply.Damage = "part of the stored conversation " + t.Conversation.Key + " cannot be read, so " + damage
		t.warn(t.reply.Damage)
	}
	t.before = *t.window()
	t.catchUp()
	t.begin(opening, t.message.Tag)
	if written := t.message.Written; !written.IsZero() {
		t.window().Backdate(written.In(t.Agent.Zone))
	}
	if t.message.Ticket != 0 {
		t.Conversation.Settings.Ticket = store.Ticket{ID: t.message.Ticket, Seq: t.window().State.Last}
	}
	told := t.FileHistory().tell(t.window(), t.warn)
	if err := t.Store.Commit(ctx, t.Conversation, store.UsedWorkspace(t.Agent.Workspace)); err != nil {
		return err
	}
	told()
	return t.work(ctx)
}

// work has the model take steps until it has answered.
func (t *turn) work(ctx context.Context) error {
	nudged := false
	for purpose, step := store.Reply, 0; step < maxSteps; purpose, step = store.Step, step+1 {
		answer, size, err := t.ask(ctx, purpose)
		if err != nil {
			return err
		}
		switch {
		case len(answer.Message.Calls) > 0 || answer.Stop == llm.Paused:
			err = t.runTools(ctx, answer.Message, size)
		case len(t.errands) > 0:
			err = t.announce(ctx)
		case !nudged && answer.Stop != llm.Cut && answer.Stop != llm.Refused && t.isEmpty(answer.Message):
			nudged = true
			t.appendTagged(nudgeTag, nudge)
		default:
			t.reply.Stop, t.reply.Empty = answer.Stop, t.isEmpty(answer.Message)
			t.explain(answer.Stop)
			return nil
		}
		if err != nil {
			return err
		}
	}
	return fmt.Errorf("stopped after %d steps without an answer; the work so far is kept, so send another message to go on", maxSteps)
}

func (t *turn) begin(m llm.Message, tag string) {
	from := ""
	if tag == "" && t.depth == 0 {
		if from = t.message.From; from == "" && t.Audience.Sender != "" {
			from = "from " + strconv.Quote(t.Audience.Sender)
		}
	}
	t.window().Begin(t.draft, m, from, tag, t.now())
}

// runTools answers each call of a message that followed a request of the given size.
func (t *turn) runTools(ctx context.Context, m llm.Message, size int) error {
	w := t.window()
	room := w.ResultRoom(t.draft.Budget, size+window.Estimate(llm.Request{Messages: []llm.Message{m}}), len(m.Calls))
	for _, call := range m.Calls {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		t.emit(Event{ToolCall, call.Name + " " + call.Arguments})
		result, event := t.callTool(ctx, t.box, call, room)
		t.reply.Tools = append(t.reply.Tools, event)
		w.AppendResult(result, t.files.seen.Take(), t.now())
		if err := t.Store.Commit(ctx, t.Conversation, event); err != nil {
			return err
		}
	}
	return nil
}

// record adds the model's message to the transcript and the reply. One with
// nothing in it is not kept, since providers reject it as history.
func (t *turn) record(ctx context.Context, m llm.Message, records ...store.Record) error {
	t.say(ctx, m)
	if m.Role = llm.Assistant; strings.TrimSpace(m.Text) != "" || len(m.Calls) > 0 {
		t.window().Append(m, t.now())
	}
	return t.Store.Commit(ctx, t.Conversation, records...)
}

// explain tells the owner of an ending that the reply's text does not show.
func (t *turn) explain(stop llm.Stop) {
	switch {
	case stop == llm.Cut:
		t.warn("the reply was cut off at the model's output limit; ask it to go on, or raise maxTokens")
	case stop == llm.Refused:
		t.warn("the provider refused to answer")
	case t.reply.Empty:
		t.warn("the model gave an empty reply")
	}
}

// bounded prepares the turn, and runs work on it under the time limit.
func (t *turn) bounded(ctx context.Context, work func(context.Context) error) error {
	limit := cmp.Or(t.message.Timeout, t.Agent.Timeout)
	setting := "--timeout or agents.defaults.timeoutSeconds"
	if t.depth > 0 && t.message.Timeout > 0 {
		setting = "runTimeoutSeconds"
	}
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("the turn ran out of time after %v; %s allows more", limit, setting))
	defer cancel()
	defer t.endJobs()
	err := t.prepare(ctx)
	if err == nil {
		err = work(ctx)
		err = cmp.Or(err, t.endErrands(ctx))
	}
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// endJobs leaves nothing running after the turn.
func (t *turn) endJobs() {
	for _, job := range t.jobs.List() {
		if job.Status().State == process.Running {
			t.warn(fmt.Sprintf("the turn is over, so this background job was ended: %.80q", job.Label))
		}
	}
	t.jobs.Close()
}

func (t *turn) prepare(ctx context.Context) error {
	refs, err := t.Models(t.message.Model)
	if err != nil {
		return err
	}
	for _, ref := range refs {
		t.untried = append(t.untried, t.describe(ref))
	}
	t.standIn = t.message.Model != ""
	t.warn(t.files.open(ctx, t.Session, t.message)...)
	return t.nextModel(ctx)
}

// load reads the files as they are now, and plans for a model.
func (t *turn) load(ctx context.Context, m model) error {
	sources, err := t.Sources(ctx)
	if err != nil {
		return err
	}
	t.hooks = sources.hooks
	t.plan = t.Session.plan(sources, m, t.message.Thinking, t.mode(), t)
	if err := t.site.Prepare(); err != nil {
		t.warn("the sandbox has no working directory: " + err.Error())
	}
	t.warn(sources.Warnings...)
	t.warn(t.warnings()...)
	if !t.standIn {
		t.reply.FileFaults = t.fileFaults(sources)
	}
	return nil
}

func (t *turn) window() *window.Window { return &t.Conversation.Window }
