package gateway

import (
	"cmp"
	"context"
	"fmt"
	"hash/fnv"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/route"
	"github.com/chela-agent/chela/internal/gateway/destination"
	"github.com/chela-agent/chela/internal/store"
)

// An edit or a reaction goes by the rules for messages, but is never a command or an answer to a request for approval.
// It gets a turn if it may call for one. Otherwise it is kept like an overheard message, for the next turn to see.

const (
	// correctionTime is how long after a message an edit of it is taken for a correction, which the assistant may have to act on.
	correctionTime = 30 * time.Minute
	// keptWithoutHistory is how many edits and reactions wait in a chat that keeps no overheard messages.
	keptWithoutHistory = 20
	// reactedExcerpt is how many characters are quoted from each end of the message that got a reaction.
	reactedExcerpt = 150
)

// A digest tells whether an edit changed a message, and how much, without holding its text.
type digest struct{ text, words, files uint64 }

func digestOf(in channel.Inbound) digest {
	var files []string
	for _, a := range in.Attachments {
		files = append(files, cmp.Or(a.ID, a.Name))
	}
	words := strings.Fields(strings.ToLower(in.Text))
	for i, word := range words {
		words[i] = strings.TrimRight(word, ".,;:!")
	}
	if in.Addressed {
		words = append(words, "@") // An edit that adds a mention of the bot asks for an answer.
	}
	return digest{text: hash(in.Text, fmt.Sprint(in.Addressed)), words: hash(words...), files: hash(files...)}
}

func hash(texts ...string) uint64 {
	h := fnv.New64a()
	fmt.Fprintf(h, "%q", texts)
	return h.Sum64()
}

// sourceOf names a message among all that come.
func sourceOf(in channel.Inbound) string { return in.Chat.Address() + " " + in.ID }

// receiveEdit takes a new version of a message.
func (i *ingest) receiveEdit(ctx context.Context, rt *agent.Runtime, in channel.Inbound) error {
	decision := i.router(rt.Config).Decide(in, false)
	before, known := i.digests.Get(sourceOf(in))
	after := digestOf(in)
	if known && before == after { // Services also report a link's preview, a pin or a reaction as an edit.
		return nil
	}
	newFiles := known && before.files != after.files
	matters := !known || newFiles || before.words != after.words
	needsTurn := matters && in.Edited.Sub(in.At) < correctionTime && !strings.HasPrefix(in.Text, "/")

	edit := in
	edit.Text, edit.At, edit.Quote, edit.Split = "(edited; it now reads)\n"+rt.Mask(in.Text), in.Edited, "", false
	edit.Attachments = slices.DeleteFunc(slices.Clone(in.Attachments), func(a channel.Attachment) bool { return a.Quoted || !newFiles })
	err := i.storeEvent(ctx, rt, edit, decision, fmt.Sprintf("edit %x%x", after.text, after.files), needsTurn)
	if err == nil {
		i.digests.Put(sourceOf(in), after)
	}
	return err
}

// receiveReaction takes an emoji on a message. One on a question of the bot's is its answer, if it is from whoever was asked.
func (i *ingest) receiveReaction(ctx context.Context, rt *agent.Runtime, in channel.Inbound) error {
	decision := i.router(rt.Config).Decide(in, false)
	sender := agent.Address{Channel: in.Chat.Service, Sender: in.Sender.ID}
	mayAnswer := in.Chat.Kind == channel.Direct || destination.IsOwner(rt.Config, sender)
	needsTurn := mayAnswer && in.OwnQuote && endsInQuestion(in.Quote)
	if text := []rune(in.Quote); len(text) > 2*reactedExcerpt {
		in.Quote = string(text[:reactedExcerpt]) + " … " + string(text[len(text)-reactedExcerpt:])
	}
	in.Text = fmt.Sprintf("(reacted with %.64s to message #%s)", in.Reaction, in.ID)
	return i.storeEvent(ctx, rt, in, decision, fmt.Sprintf("reaction %s %.64s", in.Sender.ID, in.Reaction), needsTurn)
}

func endsInQuestion(text string) bool {
	text = strings.TrimRightFunc(text, func(r rune) bool { return !strings.ContainsRune("?？؟", r) && !isLetterOrDigit(r) })
	return strings.HasSuffix(text, "?") || strings.HasSuffix(text, "？") || strings.HasSuffix(text, "؟")
}

func isLetterOrDigit(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// storeEvent puts an edit or a reaction in the inbox. name tells it from the others on its message.
func (i *ingest) storeEvent(
	ctx context.Context, rt *agent.Runtime, in channel.Inbound, d route.Decision, name string, needsTurn bool,
) error {
	if d.Action == route.Drop || d.Action == route.Pair {
		i.log.Debug("edit or reaction not passed on", "channel", in.Chat.Service, "chat", in.Chat.ID, "reason", d.Reason)
		return nil
	}
	work, row := newRow(rt, in, d)
	row.Source += " " + name
	if needsTurn && d.Action == route.Answer {
		return i.settle(ctx, work, i.accept(ctx, rt, work, row))
	}
	row.State, row.Limit = store.Overheard, cmp.Or(d.HistoryLimit, keptWithoutHistory)
	return i.settle(ctx, work, i.writer.Apply(ctx, store.Receive(row)))
}
