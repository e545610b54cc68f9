package window

import (
	"strings"

	"github.com/chela-agent/chela/internal/base/tokens"
	"github.com/chela-agent/chela/llm"
)

// What a request costs beyond its text, in tokens.
const (
	messageTokens = 4
	imageTokens   = 1600 // providers scale pictures down to about this
)

// Estimate returns the size of a request before [CacheState.Corrected].
func Estimate(r llm.Request) int { return Size(r, tokens.Estimate) }

// Size measures a request with count, which returns the number of tokens in a text.
func Size(r llm.Request, count func(string) int) int {
	size := count(r.System)
	for _, t := range r.Tools {
		size += count(SchemaText(t))
	}
	for _, m := range r.Messages {
		size += messageSize(m, count)
	}
	return size
}

func messageSize(m llm.Message, count func(string) int) int {
	size := messageTokens + count(m.Text) + len(m.Images)*imageTokens
	for _, call := range m.Calls {
		size += messageTokens + count(call.Name) + count(call.Arguments)
	}
	return size
}

// SchemaText is a tool's definition as a model reads it.
func SchemaText(t llm.Tool) string {
	return strings.Join([]string{`{"name":"`, t.Name, `","description":"`, t.Description, `","parameters":`, string(t.Schema), "}"}, "")
}

// A Room is what a request may hold, in estimated tokens.
type Room struct {
	total, head int
	inRound     bool // the model is between a tool call and its reply
}

// Room returns the room in a request of at most limit of the provider's tokens, such as [Budget.Input].
func (w *Window) Room(limit int) Room {
	return Room{total: w.State.Cache.scale().uncorrected(limit), head: w.Head.size(), inRound: transcript(w.Entries).inRound()}
}

// messages returns what the head leaves for messages.
func (r Room) messages() int { return r.total - r.head }

// Full reports whether a request of the estimated size calls for making room. A
// turn starts with some to spare, so that its tools have space for results.
func (r Room) Full(estimated int) bool {
	spare := 0
	if !r.inRound {
		spare = min(r.messages()/4, 8000)
	}
	return estimated+spare > r.total
}

// PerResult returns the most estimated tokens that each of some results should
// have, after a request of the given size. Together they fit in what is left or,
// if little is, in what a compaction carries over whole.
func (r Room) PerResult(estimated, results int) int {
	const least, framing = 100, 40 // Framing is a message's own tokens, and a hint at how to get the rest.
	space, left := r.messages(), r.total-estimated
	return max(least, min(max(left*9/10, space/4), space*2/5)/results-framing)
}
