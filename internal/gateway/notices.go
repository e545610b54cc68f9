package gateway

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/ui/command"
)

// notify has the owner told of something: in their private chat if they have one, and else at their next contact.
// While the notice's topic is open it does nothing, and neither do the writes that also makes.
func (w *writes) notify(owner destination, n store.Notice, also ...func(*writes)) {
	n.ID, n.At = cmp.Or(n.ID, rand.Text()), w.now
	state := store.Unseen
	if owner.chat != nil {
		state = store.InChat
	}
	w.onlyIf(func(then ...store.Change) store.Change { return store.Notify(n, state, then...) }, func(w *writes) {
		if owner.chat != nil {
			w.send(noticeDelivery(*owner.chat, n))
		}
		for _, more := range also {
			more(w)
		}
	})
}

func noticeDelivery(chat channel.Chat, notices ...store.Notice) delivery {
	var ids, whole, brief []string
	for _, n := range notices {
		ids, whole, brief = append(ids, n.ID), append(whole, n.String()), append(brief, n.Text)
	}
	d := delivery{Chat: chat, Text: strings.Join(whole, "\n\n"), origin: origin{Notices: ids}}
	if !slices.Equal(whole, brief) {
		d.Brief = strings.Join(brief, "\n\n")
	}
	return d
}

// sendWaiting adds the notices that have waited for a contact to what is owed to a chat in which an owner has just written.
func (g *Gateway) sendWaiting(ctx context.Context, gen *generation, w *writes, chat channel.Chat) error {
	waiting, err := g.store.UnseenNotices(ctx, time.Time{})
	if err != nil || len(waiting) == 0 {
		return err
	}
	d := noticeDelivery(chat, dated(gen.Runtime, waiting)...)
	w.add(store.MarkNotices(store.InChat, d.Notices...))
	w.send(d)
	return nil
}

// dated starts each notice that has waited with its time.
func dated(rt *agent.Runtime, notices []store.Notice) []store.Notice {
	zone := time.Local
	if first, err := rt.Config.Agent(""); err == nil {
		zone = first.Zone
	}
	for i, n := range notices {
		if rt.Now().Sub(n.At) >= lateAfter {
			notices[i].Text = "From " + n.At.In(zone).Format("Mon 2 Jan at 15:04") + ": " + n.Text
		}
	}
	return notices
}

// WaitingNotices returns what the terminal or the page is to show the owner: all that no chat has got, or is about to.
// They are returned again until [MarkSeen].
func WaitingNotices(ctx context.Context, rt *agent.Runtime) ([]store.Notice, error) {
	const inFlight = 30 * time.Second
	notices, err := rt.Store.UnseenNotices(ctx, rt.Now().Add(-inFlight))
	if len(notices) == 0 {
		return nil, err
	}
	return dated(rt, notices), err
}

// MarkSeen records that the owner was shown a notice.
func MarkSeen(ctx context.Context, rt *agent.Runtime, id string) error {
	return rt.Store.Apply(ctx, store.MarkNotices(store.Seen, id))
}

// setAside takes a row that cannot be read out of the way, and tells the owner. The notice keeps the row.
func (g *Gateway) setAside(ctx context.Context, what, row string, cause error, remove store.Change) error {
	gen, release := g.acquire()
	defer release()
	g.Log.Error("a row cannot be read, and is set aside", "what", what, "error", cause)
	w := g.newWrites(remove)
	text := fmt.Sprintf("%s cannot be read (%v), so it was set aside in the database's table of notices", what, cause)
	w.notify(g.ownerDestination(ctx, gen, ""), store.Notice{Text: warning(text), Problem: true, Damaged: row})
	return g.commit(ctx, w)
}

// sentence makes one of an error's first line.
func sentence(text string) string {
	text, _, _ = strings.Cut(strings.TrimSpace(text), "\n")
	if word, _, _ := strings.Cut(text, " "); !strings.ContainsAny(word, "/._") { // a model, path or key keeps its case
		first, size := utf8.DecodeRuneInString(text)
		text = string(unicode.ToUpper(first)) + text[size:]
	}
	return strings.TrimSuffix(text, ".") + "."
}

const warningSign = "⚠️ "

// warning words a failure for a chat.
func warning(text string) string { return warningSign + sentence(text) }

// explain words an error for a chat. A shared one does not learn the cause, which can name paths and servers.
func (gen *generation) explain(err error, private bool) string {
	if !private && !isMisuse(err) {
		return "⚠️ I could not answer that."
	}
	return warning(gen.Mask(err.Error()))
}

// isShared reports whether a conversation must not learn the cause of a failure, which can name paths, servers and other chats.
func (gen *generation) isShared(ctx context.Context, conversation agent.Address) bool {
	s, err := gen.Peek(ctx, conversation)
	return err != nil || s.Audience.Shared
}

func isMisuse(err error) bool {
	_, is := errors.AsType[command.Misuse](err)
	return is
}

// agentOfKey returns "", which is the default agent, for what is no key.
func agentOfKey(key string) string {
	parsed, _ := policy.ParseKey(key, "")
	return parsed.Agent
}
