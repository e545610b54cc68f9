package openclaw

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/agent/reply"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/window"
)

// noteTag encloses what OpenClaw's runtime or a plugin told the model.
const noteTag = "note"

// A translator turns a transcript's events into chela's entries, and works out
// from where the model is to see them. It holds one tool round at a time.
//
// OpenClaw gives every chat the owner's memory and tools, so a shared conversation
// keeps only what its readers saw. It also puts everyone's direct messages in the
// owner's conversation, so in a private one the model sees nothing up to the last
// turn of someone else, whose words would otherwise steer a run that has the owner's rights.
type translator struct {
	cfg    *config.Config
	zone   *time.Location
	shared bool
	branch branch
	add    func(window.Entry) error

	window    window.Window // with no entries
	at        time.Time     // of the latest event that gave a time
	seqs      []int64       // for each event, the first entry that can come of it or after it
	round     round
	lastReply string // by the assistant, since the last user's message

	sendersNamed bool // the transcript names who wrote, so a message with no name came from the runtime
	inGuestTurn  bool // in a turn that is not an owner's
	omissions
}

// omissions count what was not imported as it was.
type omissions struct {
	damaged       int
	guestMessages int // since the last reset
	withheld      int // left out of a shared conversation
	unknown       int // of a role that chela lacks, or results of no call
}

// A round is an assistant's calls, held back until their results are in. Providers
// want one result for each, directly after; a transcript may have anything between.
type round struct {
	calls   window.Entry
	results []window.Entry // by call; without a Role until it comes
	between []window.Entry
}

// translate passes the entries to add. The window is complete once it returns.
func (t *translator) translate(ctx context.Context, read records) error {
	t.damaged, t.seqs = t.branch.damaged, make([]int64, len(t.branch.on))
	err := t.branch.walk(ctx, read, func(index int, record []byte) error {
		var e event
		if json.Unmarshal(record, &e) != nil {
			t.damaged++
			return nil
		}
		if !e.Timestamp.IsZero() {
			t.at = e.Timestamp.Time
		}
		if e.endsRound() {
			if err := t.endRound(); err != nil {
				return err
			}
		}
		t.seqs[index] = t.next()
		return t.take(e)
	})
	if err == nil {
		err = t.endRound()
	}
	t.endGuestTurn()
	return err
}

func (e event) endsRound() bool {
	m := e.Message
	fromModel := m.Role == "assistant" && m.Provider != "openclaw" // OpenClaw adds a copy of what a tool sent under its own name.
	return e.Type == "reset" || m.Role == "user" || fromModel
}

func (t *translator) next() int64 { return t.window.State.Last + 1 }

func (t *translator) take(e event) error {
	switch e.Type {
	case "message":
		return t.takeMessage(e.Message)
	case "compaction":
		t.startAt(e.FirstKeptEntryID)
		t.window.Head.Summary.Text = e.Summary
		if t.shared || t.guestMessages > 0 {
			t.window.Head.Summary.Text = ""
		}
	case "reset":
		t.endGuestTurn()
		t.startAt(e.FirstKeptEntryID)
		t.window.Head.Summary.Text, t.guestMessages = "", 0
	case "branch_summary":
		return t.note(e.Summary)
	case "custom_message":
		if e.CustomType != "openclaw.runtime-context" { // That context was meant for one turn only.
			return t.note(e.Content.toMessage(llm.User).Text)
		}
	}
	return nil
}

// startAt has the model's view begin no earlier than an event or, if that is unknown, here.
func (t *translator) startAt(id string) {
	seq := t.next()
	if index, known := t.branch.indexes[id]; known && t.seqs[index] > 0 {
		seq = t.seqs[index]
	}
	t.window.State.Start = max(t.window.State.Start, seq)
}

func (t *translator) takeMessage(m message) error {
	switch m.Role {
	case "user":
		return t.takeUser(m)
	case "assistant":
		return t.takeAssistant(m.Content.toMessage(llm.Assistant))
	case "toolResult":
		t.takeResult(m)
	default:
		t.unknown++
	}
	return nil
}

func (t *translator) takeUser(m message) error {
	converted := m.Content.toMessage(llm.User)
	e := parseEnvelope(m, converted.Text)
	converted.Text, t.lastReply = e.text, ""
	t.sendersNamed = t.sendersNamed || e.id != ""
	fromRuntime := t.sendersNamed || strings.HasPrefix(e.text, "System: ") || strings.HasPrefix(e.text, "[System Message]")
	if t.shared && e.id == "" && fromRuntime {
		t.withheld++
		return nil
	}
	t.endGuestTurn()
	t.inGuestTurn = !t.shared && e.includesGuest(t.cfg.People)
	if t.inGuestTurn {
		t.guestMessages++
	}
	if err := t.note(e.preface); err != nil {
		return err
	}
	from := ""
	if (t.inGuestTurn || t.shared) && e.id != "" {
		from = fmt.Sprintf("from %.64q %.40q", e.id, e.name)
	}
	t.window.State.Tidied = t.window.State.Last
	return t.emit(window.Entry{Message: converted, At: t.at, Stamp: window.Stamp(t.at.In(t.zone), strings.TrimSuffix(from, ` ""`))})
}

func (t *translator) endGuestTurn() {
	if t.inGuestTurn {
		t.window.State.Start, t.window.Head.Summary.Text, t.inGuestTurn = t.next(), "", false
	}
}

func (t *translator) takeAssistant(m llm.Message) error {
	if t.shared {
		m.Text = reply.Parse(m.Text).Text
		if len(m.Calls) > 0 {
			t.withheld++
			return nil
		}
	}
	e := window.Entry{Message: m, At: t.at}
	if len(m.Calls) > 0 {
		err := t.endRound()
		t.round = round{calls: e, results: make([]window.Entry, len(m.Calls))}
		return err
	}
	if strings.TrimSpace(m.Text) == "" || m.Text == t.lastReply { // This is a failed request, or the copy of a delivery.
		return nil
	}
	t.lastReply = m.Text
	return t.emit(e)
}

func (t *translator) takeResult(m message) {
	if t.shared {
		t.withheld++
		return
	}
	for i, call := range t.round.calls.Calls {
		if result := &t.round.results[i]; call.ID == m.ToolCallID && result.Role == "" {
			result.Message, result.At = m.Content.toMessage(llm.ToolResult), t.at
			result.CallID, result.Failed = call.ID, m.IsError
			return
		}
	}
	t.unknown++
}

func (t *translator) note(text string) error {
	if text == "" {
		return nil
	}
	if t.shared {
		t.withheld++
		return nil
	}
	return t.emit(window.Entry{Message: llm.Message{Role: llm.User, Text: text}, At: t.at, Tag: noteTag})
}

func (t *translator) endRound() error {
	r := t.round
	if len(r.results) == 0 {
		return nil
	}
	t.round = round{}
	for i, call := range r.calls.Calls {
		if r.results[i].Role == "" {
			r.results[i] = window.Entry{Message: window.Interrupted(call), At: r.calls.At}
		}
	}
	for _, e := range slices.Concat([]window.Entry{r.calls}, r.results, r.between) {
		if err := t.emit(e); err != nil {
			return err
		}
	}
	return nil
}

func (t *translator) emit(e window.Entry) error {
	if len(t.round.results) > 0 {
		t.round.between = append(t.round.between, e)
		return nil
	}
	t.window.Append(e.Message, e.At)
	added := t.window.Entries[0]
	e.Seq, e.Stub, e.Text = added.Seq, added.Stub, added.Text
	t.window.Entries = t.window.Entries[:0]
	return t.add(e)
}

func (t omissions) notes() (notes []string) {
	note := func(count int, text string) {
		if count > 0 {
			notes = append(notes, fmt.Sprintf("%s (%d)", text, count))
		}
	}
	note(t.damaged, "damaged records are left out")
	note(t.unknown, "messages of an unknown kind, and results of no call, are left out")
	note(t.withheld, "others can read this chat, so tool calls, results and runtime notes are left out")
	note(t.guestMessages, "the model sees only what follows the last of the messages from people who are not in commands.ownerAllowFrom")
	return notes
}
