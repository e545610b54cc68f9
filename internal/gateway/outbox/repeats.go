package outbox

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/base/blob"
	"github.com/chela-agent/chela/internal/base/whitespace"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/gateway/mailbox"
)

// maxAdded is how many paragraphs can follow a text that is still recognised. The runtime adds some, such as the usage footer.
const maxAdded = 8

// cutKnown returns the index of the digest that a text starts with, and the paragraphs after that part. The index is -1 if there is none.
func cutKnown(text string, digests []string) (index int, rest string) {
	end := len(text)
	for added := 0; len(digests) > 0 && end >= 0 && added <= maxAdded; added++ {
		if index := slices.Index(digests, digest(text[:end])); index >= 0 {
			return index, strings.TrimSpace(text[end:])
		}
		end = strings.LastIndex(text[:end], "\n\n")
	}
	return -1, text
}

// unsent returns what is new in a turn's outputs. They are told apart by their text, since a resumed turn may have other places for them.
func (p progress) unsent(outputs []agent.Output) (fresh []agent.Output) {
	known := slices.Clone(p.Outputs)
	for _, output := range outputs {
		index, rest := cutKnown(output.Text, known)
		if index < 0 {
			fresh = append(fresh, output)
			continue
		}
		known = slices.Delete(known, index, index+1)
		if rest != "" {
			fresh = append(fresh, agent.Output{Text: rest})
		}
	}
	return fresh
}

// withoutRepeats returns an output without the text and files that the message tool has sent to the chat.
func (p progress) withoutRepeats(output agent.Output) agent.Output {
	_, output.Text = cutKnown(output.Text, p.ByTool)
	output.Files = slices.DeleteFunc(slices.Clone(output.Files), func(f blob.File) bool { return slices.Contains(p.ByTool, fileDigest(f)) })
	return output
}

func fileDigest(f blob.File) string { return digest(f.Name + " " + string(f.Blob)) }

// repeats holds the texts that the chat has got in this run, and that the model may give again. It is safe for concurrent use.
type repeats struct {
	mu        sync.Mutex
	byTool    []string
	forwarded string // the latest message that was sent before a call
}

// mayBe reports whether a text that is still growing may turn out to be one that the message tool has sent.
func (r *repeats) mayBe(text string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.byTool) == 0 {
		return false
	}
	text = whitespace.Collapse(text)
	return slices.ContainsFunc(r.byTool, func(sent string) bool { return strings.HasPrefix(sent, text) })
}

func (r *repeats) addByTool(text string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.byTool = append(r.byTool, whitespace.Collapse(text))
}

func (r *repeats) setForwarded(text string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.forwarded = whitespace.Collapse(text)
}

// takeForwarded reports whether a text is that of the latest message before a call. Only the first repeat is taken for a slip.
func (r *repeats) takeForwarded(text string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if text == "" || r.forwarded != whitespace.Collapse(text) {
		return false
	}
	r.forwarded = ""
	return true
}

type replyKey struct{}

// Track returns the context for the reply's turn, in which the message tool and the reply do not repeat each other.
func (r *Reply) Track(ctx context.Context) context.Context {
	return context.WithValue(ctx, replyKey{}, r)
}

// replyIn returns the reply of the turn that the tool is called in, if that goes to a chat. Otherwise it returns nil.
func (m messenger) replyIn(ctx context.Context, chat channel.Chat) *Reply {
	r, _ := ctx.Value(replyKey{}).(*Reply)
	if r == nil || m.run.Policy.Caller != nil || m.run.Conversation.Key != r.Address.Key {
		return nil
	}
	isPerson := chat.Kind == channel.Direct && r.Chat.Kind == channel.Direct && chat.ID == r.Address.Sender
	if isPerson { // A direct chat may have an id of its own.
		chat.ID = r.Chat.ID
	}
	if chat.Address() != r.Chat.Address() || chat.Thread != r.Chat.Thread {
		return nil
	}
	return r
}

// noteByTool stores that the chat has got a message from the message tool, together with some other writes.
func (r *Reply) noteByTool(ctx context.Context, d mailbox.Delivery, with func(*mailbox.Writes)) error {
	r.repeats.addByTool(d.Text)
	return r.ledger.commit(ctx, func(p *progress, w *mailbox.Writes) {
		with(w)
		p.ByTool = append(p.ByTool, digestsOf(d)...)
	})
}

// lostByTool lets the reply have what the message tool could not deliver.
func (r *Reply) lostByTool(ctx context.Context, d mailbox.Delivery) error {
	lost := digestsOf(d)
	return r.ledger.commit(ctx, func(p *progress, _ *mailbox.Writes) {
		p.ByTool = slices.DeleteFunc(p.ByTool, func(sent string) bool { return slices.Contains(lost, sent) })
	})
}

func digestsOf(d mailbox.Delivery) (digests []string) {
	if d.Text != "" {
		digests = append(digests, digest(d.Text))
	}
	for _, file := range d.Files {
		digests = append(digests, fileDigest(file))
	}
	return digests
}
