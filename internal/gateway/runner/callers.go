package runner

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/gateway/mailbox"
	"github.com/chela-agent/chela/internal/gateway/question"
	"github.com/chela-agent/chela/internal/gateway/queue"
	"github.com/chela-agent/chela/internal/guard/approval"
	"github.com/chela-agent/chela/internal/store"
)

// A Request is a message from someone who waits for the answer.
type Request struct {
	Address agent.Address
	Message agent.Message
	// Emit gets the turn's events, one at a time, and none after the answer has been returned.
	Emit func(agent.Event)
	// Asker is nil if the caller cannot approve a command.
	Asker approval.Asker
	// Show takes the place of Asker for a caller that answers by a question's id. It returns what to call once that is closed.
	Show func(question.Question) (hide func())
}

// An Answer is the outcome of a [Request], as far as it got.
type Answer struct {
	agent.Reply
	SessionID string
}

// ErrStopping says that the gateway stopped first. The message is answered, in its conversation, after the next start.
var ErrStopping = errors.New("the gateway is stopping; the message is kept, and is answered after the next start")

// Callers connects those who wait for an answer at one gateway with the runs of their messages. It is safe for concurrent use.
type Callers struct {
	gateway string
	writer  *mailbox.Writer
	closed  chan struct{}

	mu      sync.Mutex
	waiting map[string]*caller // The key is [mailbox.Work.Caller].
}

type caller struct {
	ctx    context.Context
	events chan agent.Event
	done   chan Outcome
	ask    approval.Asker
	show   func(question.Question) (hide func())
}

// NewCallers returns the callers of the gateway with an id.
func NewCallers(gateway string, writer *mailbox.Writer) *Callers {
	return &Callers{gateway: gateway, writer: writer, closed: make(chan struct{}), waiting: map[string]*caller{}}
}

// Ask has a message answered in its turn. The request's key must be given in full. If ctx ends, so does the turn.
func (cs *Callers) Ask(ctx context.Context, s *store.Store, r Request) (Answer, error) {
	c := &caller{ctx: ctx, events: make(chan agent.Event, 64), done: make(chan Outcome, 1), ask: r.Asker, show: r.Show}
	id := rand.Text()
	cs.mu.Lock()
	cs.waiting[id] = c
	cs.mu.Unlock()

	message, saveImages := r.Message.ForInbox(s)
	w := cs.writer.Begin(saveImages)
	w.Submit(mailbox.Work{Address: r.Address, Message: message, Caller: id, Gateway: cs.gateway})
	if err := w.Commit(ctx); err != nil {
		cs.take(id)
		return Answer{}, err
	}
	return c.wait(r.Emit, cs.closed)
}

// Close answers all who wait, and all who come later, with [ErrStopping]. It is called after the last turn has ended.
func (cs *Callers) Close() { close(cs.closed) }

// moveToCaller has a turn run at the gateway where its caller waits, so that its stream need not cross machines.
func (cs *Callers) moveToCaller(ctx context.Context, s *store.Store, work mailbox.Work) error {
	if work.Gateway == "" || work.Gateway == cs.gateway {
		return nil
	}
	runs, err := s.Locks().Claimed(ctx, store.GatewayClaim(work.Gateway))
	if runs {
		return queue.MoveTo(work.Gateway)
	}
	return err
}

// Dismiss answers callers with [ErrStopped], as their messages have been dropped. It ignores those who wait at other gateways.
func (cs *Callers) Dismiss(ids []string) {
	for _, id := range ids {
		cs.take(id).finish(Outcome{Err: ErrStopped})
	}
}

// follows reports whether a message that has no turn yet is from the page, or from a caller who is still here and follows the conversation.
func (cs *Callers) follows(m Message) bool {
	if m.FromPage {
		return true
	}
	cs.mu.Lock()
	defer cs.mu.Unlock()
	c, found := cs.waiting[m.Caller]
	return found && c.waits() && m.isFollowed()
}

// isFollowed reports whether the writer of a message sees later replies too, as on the page and in the terminal's chat.
func (m Message) isFollowed() bool { return m.FromPage || m.Message.StaysOpen }

// take removes a caller from the list. Where there is none, as after a restart, it returns one that ignores everything.
func (cs *Callers) take(id string) *caller {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	c, waits := cs.waiting[id]
	if !waits {
		return &caller{ctx: context.Background()}
	}
	delete(cs.waiting, id)
	return c
}

func (c *caller) wait(emit func(agent.Event), closed <-chan struct{}) (Answer, error) {
	for {
		select {
		case e := <-c.events:
			emit(e)
		case o := <-c.done:
			for len(c.events) > 0 {
				emit(<-c.events)
			}
			return o.Answer, o.Err
		case <-closed:
			c.finish(Outcome{Err: ErrStopping}) // The outcome of a turn that has ended is there first.
		case <-c.ctx.Done():
			return Answer{}, context.Cause(c.ctx)
		}
	}
}

// waits reports whether somebody is there for the answer.
func (c *caller) waits() bool { return c.events != nil && c.ctx.Err() == nil }

func (c *caller) emit(e agent.Event) {
	if c.events == nil {
		return
	}
	select {
	case c.events <- e:
	case <-c.ctx.Done():
	}
}

// finish gives the caller an outcome, unless it has had one.
func (c *caller) finish(o Outcome) {
	select {
	case c.done <- o:
	default:
	}
}
