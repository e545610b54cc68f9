package runner

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/base/timespan"
)

// A thought is the messages that one person sent as one, such as an album, a split paste, or a comment and a forward. Each is
// stored as it comes, so a crash loses none. They are joined when the inbox is read, and their turn waits for the rest.

const (
	// longestWait bounds the wait for a thought whose parts keep coming, unless three of its pauses are longer.
	longestWait = 10 * time.Second
	// inboxPoll is how often the inbox is read during that wait. The next part may be stored by another gateway.
	inboxPoll = 40 * time.Millisecond
	// clockSlack allows for a service whose times have whole seconds.
	clockSlack = 2 * time.Second
)

// continues reports whether m is the next part of the thought whose latest is prev.
func (m Message) continues(prev Message) bool {
	if m.alone || prev.alone || m.Address != prev.Address || m.Inbound.Chat != prev.Inbound.Chat {
		return false
	}
	if m.sharesAlbum(prev) || m.Inbound.ID == prev.Inbound.ID { // The latter is its edit.
		return true
	}
	// What was written while the gateway was down comes all at once, so when it was written counts too.
	return prev.Pause > 0 && m.At.Sub(prev.At) <= prev.Pause && m.written().Sub(prev.written()) <= prev.Pause+clockSlack
}

func (m Message) sharesAlbum(other Message) bool {
	return m.Inbound.Album != "" && m.Inbound.Album == other.Inbound.Album
}

// linkThoughts marks each message that continues its sender's previous one. In a group only one part mentions
// the bot, and the others were overheard. Those that follow it, or share its album, are to be answered with it.
func linkThoughts(waiting []Message) []Message {
	waiting = slices.Clone(waiting)
	latest := map[agent.Address]*Message{}
	for i := range waiting {
		m := &waiting[i]
		prev := latest[m.Address]
		latest[m.Address] = m
		if prev == nil || !m.continues(*prev) || prev.Overheard {
			continue
		}
		m.linked = true
		if m.Overheard {
			in := *m.Inbound
			in.Addressed = true
			m.Inbound, m.Overheard = &in, false
		}
	}
	return waiting
}

// joinParts makes one message of the parts of an album, and of a text that its app split, as their sender sees them.
func joinParts(messages []Message) (joined []Message) {
	for _, m := range messages {
		if len(joined) == 0 || !m.completes(joined[len(joined)-1]) {
			joined = append(joined, m)
			continue
		}
		prev := &joined[len(joined)-1]
		in := *prev.Inbound
		in.Text, in.Split = in.Text+"\n"+m.Inbound.Text, m.Inbound.Split
		prev.Inbound, prev.At, prev.Pause, prev.Overheard = &in, m.At, m.Pause, prev.Overheard && m.Overheard
	}
	return joined
}

func (m Message) completes(prev Message) bool {
	if !m.continues(prev) || m.Inbound.ID == prev.Inbound.ID || m.Inbound.Forwarded != prev.Inbound.Forwarded {
		return false
	}
	sameQuote := m.Inbound.Quote == "" || m.Inbound.Quote == prev.Inbound.Quote
	return sameQuote && (m.sharesAlbum(prev) || prev.Inbound.Split)
}

// awaitThought returns a lane's messages once no more is expected for its next turn. It waits for nothing if
// the last part is older than its pause, or if other work waits behind it, such as a command.
func (rule batching) awaitThought(ctx context.Context, now func() time.Time, read func() ([]Message, error)) ([]Message, error) {
	began := time.Now()
	var latest int64
	var deadline time.Time
	for {
		waiting, err := read()
		if err != nil {
			return nil, err
		}
		part, expectsMore := rule.openPart(waiting)
		if !expectsMore {
			return waiting, nil
		}
		if part.ID != latest { // Another gateway's clock may be ahead, so no part is waited for longer than its pause.
			latest, deadline = part.ID, time.Now().Add(min(part.At.Add(part.Pause).Sub(now()), part.Pause))
		}
		left := min(time.Until(deadline), time.Until(began.Add(max(longestWait, 3*part.Pause))))
		if left <= 0 {
			return waiting, nil
		}
		if !timespan.Wait(ctx, min(left, inboxPoll)) {
			return nil, ctx.Err()
		}
	}
}

// openPart returns the latest part of the thought with which the next turn starts, if more may follow that.
func (rule batching) openPart(waiting []Message) (part Message, found bool) {
	b, found := rule.next(waiting, math.MaxInt64)
	isBehind := func(m Message) bool { return m.ID > b.last.ID && !m.Overheard }
	if !found || b.alone || slices.ContainsFunc(waiting, isBehind) {
		return Message{}, false
	}
	sender := b.firstToAnswer().Address
	for _, m := range b.messages {
		if m.Address == sender && !m.Overheard {
			part = m
		}
	}
	return part, part.Pause > 0
}
