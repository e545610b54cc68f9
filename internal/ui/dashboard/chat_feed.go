package dashboard

import (
	"context"
	"reflect"
	"slices"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/base/timespan"
	"github.com/chela-agent/chela/internal/channel/markup"
	"github.com/chela-agent/chela/internal/gateway/events"
)

const (
	// framePause is the least time between two rounds of events. A draft adds a millisecond for each bytesPerPause of its text.
	framePause    = 40 * time.Millisecond
	bytesPerPause = 500
	// idlePoll is how soon the page learns of what another process stores. During a turn it is busyPoll, as a question has no event.
	idlePoll, busyPoll = time.Second, 200 * time.Millisecond
)

// A feedEvent is one of the page's events. Its Kind says which other fields it has:
//
//   - "ready" opens the stream. The turns that are under way follow, as if they had just begun.
//   - "changed" says that something which the page draws from has been stored.
//   - "turn_start" and "turn_end" have the Conversation and the Turn.
//   - "draft" has those, and the Draft.
type feedEvent struct {
	Kind         string               `json:"kind"`
	Conversation *events.Conversation `json:"conversation,omitempty"`
	Turn         string               `json:"turn,omitempty"`
	Draft        *draftView           `json:"draft,omitempty"`
}

// A draftView is a message that is still being written.
type draftView struct {
	// After is the entry that it follows. Once the thread has a later one, that holds the message.
	After int64 `json:"after"`
	// Keep is how many blocks of the turn's previous draft stay. Blocks follow those.
	Keep     int           `json:"keep"`
	Blocks   []markup.Node `json:"blocks"`
	Thinking string        `json:"thinking"`
	Progress string        `json:"progress"`
}

// A feed tells one page how things differ from what it has been told. So a page that is slow, or new, misses nothing.
type feed struct {
	gateway  Gateway
	hub      *events.Hub
	revision string
	turns    map[string]sentDraft // The key is the turn's id.
}

type sentDraft struct {
	events.Draft
	blocks []markup.Node
}

// follow sends events until ctx ends, or send reports false.
func follow(ctx context.Context, g Gateway, send func(event any) bool) {
	f := feed{gateway: g, hub: g.Page().Events, turns: map[string]sentDraft{}}
	subscription := f.hub.Subscribe(events.Viewer{Private: true})
	defer subscription.Close()
	f.hasChanged(ctx)
	pending := []feedEvent{{Kind: "ready"}}
	for ctx.Err() == nil {
		pending = append(pending, f.turnEvents()...)
		for _, event := range pending {
			if !send(event) {
				return
			}
		}
		timespan.Wait(ctx, f.pause())
		pending = f.awaitTurns(ctx, subscription)
		if ctx.Err() == nil && f.hasChanged(ctx) {
			pending = append(pending, feedEvent{Kind: "changed"})
		}
	}
}

func (f *feed) pause() time.Duration {
	bytes := 0
	for _, sent := range f.turns {
		bytes += len(sent.Text) + len(sent.Thinking)
	}
	return min(framePause+time.Duration(bytes/bytesPerPause)*time.Millisecond, idlePoll)
}

// awaitTurns waits for an event of any turn, or for the next poll. It returns the end of each turn that was too brief to be seen.
func (f *feed) awaitTurns(ctx context.Context, subscription *events.Subscription) (pending []feedEvent) {
	poll := idlePoll
	if len(f.turns) > 0 {
		poll = busyPoll
	}
	wait, cancel := context.WithTimeout(ctx, poll)
	defer cancel()
	batch, _ := subscription.Next(wait) // It fails only if the wait is over.
	for _, e := range batch.Events {
		_, isEnd := e.Event.Event.(agent.TurnEnd)
		if _, known := f.turns[e.Turn]; isEnd && !known {
			pending = append(pending, feedEvent{Kind: "turn_end", Conversation: &e.Conversation, Turn: e.Turn})
		}
	}
	return pending
}

// hasChanged reports whether anything has been stored since the last call. A database that is away counts as a state of its own.
func (f *feed) hasChanged(ctx context.Context) bool {
	rt, release := f.gateway.Borrow()
	defer release()
	revision, _ := rt.Store.Chats().Revision(ctx)
	notices, _ := listNotices(ctx, rt, struct{}{})
	for _, n := range notices {
		revision += " " + n.ID
	}
	changed := revision != f.revision
	f.revision = revision
	return changed
}

// turnEvents returns the events that bring the page up to date with the turns under way.
func (f *feed) turnEvents() (pending []feedEvent) {
	drafts := f.hub.Drafts()
	for id, sent := range f.turns {
		if !slices.ContainsFunc(drafts, func(d events.Draft) bool { return d.Turn == id }) {
			pending = append(pending, feedEvent{Kind: "turn_end", Conversation: &sent.Conversation, Turn: id})
			delete(f.turns, id)
		}
	}
	for _, d := range drafts {
		sent, known := f.turns[d.Turn]
		if !known {
			pending = append(pending, feedEvent{Kind: "turn_start", Conversation: &d.Conversation, Turn: d.Turn})
		}
		if d.Trigger == agent.ByHeartbeat || d == sent.Draft { // A heartbeat's words are no part of the conversation.
			f.turns[d.Turn] = sentDraft{d, sent.blocks}
			continue
		}
		blocks, keep := markup.Tree(d.Text), 0
		for keep < min(len(blocks), len(sent.blocks)) && reflect.DeepEqual(blocks[keep], sent.blocks[keep]) {
			keep++
		}
		draft := draftView{After: d.After, Keep: keep, Thinking: d.Thinking, Progress: d.Progress}
		draft.Blocks = append([]markup.Node{}, blocks[keep:]...)
		pending = append(pending, feedEvent{Kind: "draft", Conversation: &d.Conversation, Turn: d.Turn, Draft: &draft})
		f.turns[d.Turn] = sentDraft{d, blocks}
	}
	return pending
}
