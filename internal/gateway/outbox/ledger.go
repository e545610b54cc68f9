package outbox

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"
	"sync"

	"github.com/chela-agent/chela/internal/base/whitespace"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/gateway/mailbox"
	"github.com/chela-agent/chela/internal/store"
)

// progressPrefix, with a conversation's key after it, names the memo that holds a [progress].
const progressPrefix = "reply in "

// A progress is what a chat has got of a turn that has not ended. It is stored, in one transaction with each message
// that it counts, so that a resumed turn repeats none and leaves no preview behind.
type progress struct {
	// Ticket is the id of the first message that the turn answers.
	Ticket int64 `json:"ticket"`
	// Outputs has a digest of each of the model's messages that has been dealt with.
	Outputs []string `json:"outputs,omitempty"`
	// ByTool has a digest of each text and file that the message tool has sent to the chat.
	ByTool   []string          `json:"byTool,omitempty"`
	Previews []channel.Preview `json:"previews,omitempty"`
}

// digest identifies a text, whatever its spacing, without holding it.
func digest(text string) string {
	sum := sha256.Sum256([]byte(whitespace.Collapse(text)))
	return hex.EncodeToString(sum[:12])
}

// A ledger keeps the progress of one turn. It is safe for concurrent use.
type ledger struct {
	store  *store.Store
	writer *mailbox.Writer
	chat   channel.Chat
	memo   string

	mu     sync.Mutex
	now    progress
	stored bool // The memo may exist.
}

// open reads what an earlier run of the turn left, and has its previews removed.
func (l *ledger) open(ctx context.Context, ticket int64) (err error) {
	var earlier progress
	l.stored, err = l.store.Memos().Recall(ctx, l.memo, &earlier)
	l.now = progress{Ticket: ticket}
	if earlier.Ticket == ticket {
		l.now.Outputs, l.now.ByTool = earlier.Outputs, earlier.ByTool
	}
	if err != nil || len(earlier.Previews) == 0 {
		return err
	}
	return l.commit(ctx, func(_ *progress, w *mailbox.Writes) { w.Discard(earlier.Previews) })
}

func (l *ledger) current() progress {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.now
}

// commit stores a change of the progress together with the writes that it adds. After a failure the progress is as before.
func (l *ledger) commit(ctx context.Context, change func(*progress, *mailbox.Writes)) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	next, w := l.now, l.writer.Begin()
	next.Outputs, next.ByTool = slices.Clone(next.Outputs), slices.Clone(next.ByTool)
	change(&next, w)
	w.Add(store.Remember(l.memo, next))
	l.stored = true
	if err := w.Commit(ctx); err != nil {
		return err
	}
	l.now = next
	return nil
}

// close adds the write that drops the progress, once the turn has ended.
func (l *ledger) close(w *mailbox.Writes) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.stored {
		w.Add(store.Forget(l.memo))
	}
}

var errOwed = errors.New("the chat is owed messages")

// MayShow asks in a transaction that could write, so that a gateway which has lost its lease shows nothing more.
func (l *ledger) MayShow(ctx context.Context) (bool, error) {
	err := l.store.Apply(ctx,
		store.IfHasWork(store.Outbox, l.chat.Address(), store.Fail(errOwed)),
		store.IfHasWork(store.Outbox, mailbox.PreviewLane(l.chat), store.Fail(errOwed)))
	if errors.Is(err, errOwed) {
		return false, nil
	}
	return err == nil, err
}

func (l *ledger) Keep(ctx context.Context, previews []channel.Preview) error {
	return l.commit(ctx, func(p *progress, _ *mailbox.Writes) { p.Previews = previews })
}

// DiscardAbandoned has the previews removed of each turn that a crash cut short and that will not be resumed,
// as when its conversation was deleted meanwhile.
func DiscardAbandoned(ctx context.Context, s *store.Store, writer *mailbox.Writer) error {
	memos, err := s.Mailboxes().MemosOfIdleLanes(ctx, progressPrefix)
	if err != nil || len(memos) == 0 {
		return err
	}
	w := writer.Begin()
	for _, memo := range memos {
		var p progress
		memo.Decode(&p)
		w.Discard(p.Previews)
		w.Add(memo.ForgetUnlessChanged())
	}
	return w.Commit(ctx)
}
