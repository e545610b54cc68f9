package runner

import (
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/base/timespan"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/gateway/destination"
	"github.com/chela-agent/chela/internal/store"
)

// interruptPoll is how often the inbox is read during a turn that a message would interrupt. Any gateway may have stored one.
const interruptPoll = 250 * time.Millisecond

// QueueMode returns what becomes of the messages that arrive during a session's turns.
func QueueMode(s *agent.Session) config.QueueMode {
	return s.Runtime.Config.Gateway.Queue.Value.For(s.Audience.Key.Channel, s.Conversation.Settings.Queue)
}

// isOneByOne reports whether a lane's waiting messages each get a turn. It reads the conversation only if two could share one.
func isOneByOne(ctx context.Context, rt *agent.Runtime, waiting []Message) bool {
	mayShare := slices.DeleteFunc(slices.Clone(waiting), func(m Message) bool { return m.alone || m.Overheard })
	if len(mayShare) < 2 {
		return false
	}
	s, err := rt.Peek(ctx, mayShare[0].Address)
	return err == nil && QueueMode(s) == config.Followup // The turn will meet the same error, and report it.
}

// steering finds in the inbox the messages that may act on a turn under way: those that the owner who began it wrote in the same place.
type steering struct {
	turn    batch
	session *agent.Session
	runner  *Runner
}

// attach lets such messages steer or interrupt the turn for m, as its mode says.
// It returns the turn's context, and what to call at its end.
func (st steering) attach(ctx context.Context, m *agent.Message) (_ context.Context, end func()) {
	s, b := st.session, st.turn
	ctx, cancel := context.WithCancelCause(ctx)
	isFollowed := m.Tag == "" && (b.Inbound != nil || b.isFollowed()) || b.IsReport() && b.Deliver != nil
	if s.Audience.Owner && isFollowed {
		switch QueueMode(s) {
		case config.Steer:
			m.Steering = st
		case config.Interrupt:
			go st.interrupt(ctx, cancel)
		case config.Collect, config.Followup:
		}
	}
	return ctx, func() { cancel(nil) }
}

func (st steering) interrupt(ctx context.Context, cancel context.CancelCauseFunc) {
	for timespan.Wait(ctx, interruptPoll) {
		found, _ := st.find(ctx) // After a failure, the next poll looks again.
		if len(found) > 0 {
			cancel(ErrStopped)
		}
	}
}

// Next implements [agent.Steering].
func (st steering) Next(ctx context.Context) (agent.Steer, bool, error) {
	rt := st.session.Runtime
	rule := batching{config: rt.Config}
	waiting, err := rule.awaitThought(ctx, rt.Now, func() ([]Message, error) { return st.find(ctx) })
	b, found := rule.next(waiting, math.MaxInt64)
	if !found || err != nil {
		return agent.Steer{}, false, err
	}
	handled := make([]store.Change, len(b.messages))
	for i, m := range b.messages {
		handled[i] = store.HandleOne(m.ID) // Those of others that lie between them go on waiting.
	}
	steer := agent.Steer{Message: b.forModel(st.session.Agent.Zone), Handle: store.All(handled...)}
	if b.Inbound != nil {
		steer.Message, err = b.compose(ctx, st.session, st.runner.Channel(b.Inbound.Chat))
		return steer, true, err
	}
	steer.Taken = func() {
		c := st.runner.Callers.take(b.Caller)
		c.emit(agent.Progress{Text: "added to the turn under way"})
		c.finish(Outcome{Answer: Answer{SessionID: st.session.Conversation.SessionID}})
	}
	return steer, true, nil
}

// find returns the messages that may act on the turn. None overtakes an earlier one of an owner's, such as a command.
func (st steering) find(ctx context.Context) (found []Message, err error) {
	waiting, err := st.runner.readInbox(ctx, st.session.Runtime.Store, st.turn.Address.Key)
	for _, m := range linkThoughts(waiting) {
		switch {
		case m.ID <= st.turn.last.ID || m.Overheard || !m.isPersons():
		case st.admits(m):
			found = append(found, m)
		case m.Inbound == nil || destination.IsOwner(st.session.Runtime.Config, m.Address):
			return found, err
		}
	}
	return found, err
}

func (st steering) admits(m Message) bool {
	b := st.turn
	switch {
	case m.Address != b.Address:
		return false
	case m.Inbound == nil:
		isCommand := strings.HasPrefix(strings.TrimSpace(m.Message.Text), "/")
		return b.Deliver == nil && !isCommand && m.Edit == nil && st.runner.Callers.follows(m)
	case m.alone || b.Deliver == nil || !m.sharesThread(b.Message):
		return false
	}
	// A forward or a quote has another's words, which would narrow what the turn may do.
	return batch{messages: []Message{m}}.outside(st.session.Runtime.Config) == nil
}

// isPersons reports whether somebody sent the message and it is yet to get its turn, unlike a job, a note or a turn that has paused.
func (m Message) isPersons() bool {
	return (m.Inbound != nil || m.Caller != "" || m.FromPage) && m.Continues == ""
}
