package agent

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/chela-agent/chela/internal/agent/workspaces"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/provider/models"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/window"
)

const (
	// renewalTimeout also bounds a server that takes a limit of no tokens for no limit.
	renewalTimeout = time.Minute
	// renewalRetry is the pause after a failure that may pass. The tries end when the cache lapses.
	renewalRetry = 30 * time.Second
)

// mayRenew reports whether the session's renewals would be made: its model takes them, and a gateway or `chela tick` is there to send them.
func mayRenew(ctx context.Context, s *Session, client models.Client, d window.Draft) bool {
	renewer, ok := client.(models.Renewer)
	off := d.Retention == window.ShortRetention || d.Retention == window.NoRetention
	if !ok || off || !hasIdleWork(s) || !renewer.Renews(d.Thinking) {
		return false
	}
	rt := s.Runtime
	if _, running := rt.Gateway(); !running {
		ticks, err := rt.Store.Memos().Ticks(ctx)
		if err != nil || !ticks.Recent(rt.Now()) {
			return false
		}
	}
	refused, err := rt.Store.Memos().RenewalsRefused(ctx, d.Model.Ref())
	return err == nil && !refused
}

// renewalsBeforeTurn returns those of the pause that a turn is about to end.
func renewalsBeforeTurn(ctx context.Context, s *Session) []store.Call {
	const most = 64 // It is more than the cheapest reads allow.
	if s.Conversation.Window.State.Cache.Renewed.IsZero() {
		return nil
	}
	calls, _ := s.Runtime.Store.Calls().Latest(ctx, s.Conversation, most) // They are only shown, and the other reports have them too.
	var renewals []store.Call
	for _, call := range calls {
		switch call.Purpose {
		case store.Renewal:
			renewals = append(renewals, call)
		case store.Reply, store.Step:
			renewals = nil
		}
	}
	return renewals
}

// hasIdleWork reports whether a session's conversation goes on after a pause.
func hasIdleWork(s *Session) bool {
	return s.Audience.Key.Kind != policy.Subagent && s.files != workspaces.JobFiles
}

// A renewalTask keeps a conversation's stable prefix in the provider's cache. It sends the
// stored head, and so reads no file and runs no hook.
type renewalTask struct{}

func (renewalTask) name() string { return string(store.Renewal) }

func (renewalTask) due(s *Session, d window.Draft) time.Time {
	at, _ := s.Conversation.Window.RenewalDue(d)
	return at
}

func (renewalTask) run(ctx context.Context, s *Session, emit func(Event)) (idleResult, error) {
	m, err := renewalModel(s)
	if err != nil {
		return nil, err
	}
	w := &s.Conversation.Window
	d := window.Draft{Model: m.Model, Retention: window.Retention(m.Params.CacheRetention), Thinking: w.State.Cache.Thinking}
	sent := s.Runtime.Now()
	request, wanted := w.Renewal(d, sent)
	if !wanted {
		return nil, nil
	}
	client, err := s.Runtime.Models.Connect(s.Agent, m)
	if err != nil || !mayRenew(ctx, s, client, d) {
		return nil, err
	}

	outcome, err := renewer{session: s, model: m, client: client, emit: emit}.send(ctx, request, sent)
	failure, fromProvider := errors.AsType[*llm.Error](err)
	if fromProvider && (failure.Kind == llm.Transient || failure.Kind == llm.Unreachable) {
		return func(*Session) time.Time { return s.Runtime.Now().Add(max(renewalRetry, failure.RetryAfter)) }, nil
	}
	return func(current *Session) time.Time {
		current.Conversation.Window.RecordRenewal(sent, outcome)
		return renewalTask{}.due(current, d)
	}, err
}

// renewalModel returns the model that the conversation's next turn would try first.
func renewalModel(s *Session) (models.Model, error) {
	picked := ""
	if s.files == workspaces.HeartbeatFiles {
		h, err := s.Agent.Heartbeat.Get()
		if err != nil {
			return models.Model{}, err
		}
		picked = h.Model
	}
	return s.nextModel(picked)
}

// A renewer sends one renewal, and stores its cost and what it shows of the model.
type renewer struct {
	session *Session
	model   models.Model
	client  models.Client
	emit    func(Event)
}

// send counts a failure as a miss.
func (r renewer) send(ctx context.Context, request llm.Request, sent time.Time) (window.RenewalOutcome, error) {
	s := r.session
	request.Cache.Key, request.Flex = cacheKey(s), s.files == workspaces.HeartbeatFiles // A tier has its own cache.
	if !r.model.Reasoning {
		request.Thinking = ""
	}
	limited, cancel := context.WithTimeout(ctx, renewalTimeout)
	defer cancel()
	answer, err := r.client.Stream(limited, request, nil)
	failure, fromProvider := errors.AsType[*llm.Error](err)
	switch {
	case fromProvider && failure.Kind == llm.Rejected && !r.model.Cache.Known:
		return window.RenewalMissed, r.stopForGood(ctx, "was refused ("+failure.Error()+")")
	case errors.Is(err, context.DeadlineExceeded) && !r.model.Cache.Known:
		return window.RenewalMissed, r.stopForGood(ctx, "had no answer within a minute")
	case err != nil:
		return window.RenewalMissed, err
	}

	call := store.Call{
		At: sent, Purpose: store.Renewal, Model: r.model.Ref(), Usage: answer.Usage, Cost: r.model.Cost(answer),
		LongWrite: answer.Usage.LongWrite > 0, Flex: answer.Flex, Account: allowanceOf(ctx).account(s),
	}
	outcome, fault := window.JudgeRenewal(answer), ""
	switch {
	case outcome == window.RenewalAnswered:
		fault = "returned output"
	case outcome == window.RenewalMissed && !r.model.Cache.Known:
		fault = "missed the cache"
	case outcome != window.RenewalHit:
		call.Cause = "the renewal missed the cache"
	}
	if fault != "" {
		call.Cause = "the renewal " + fault + ", so this model gets no more"
		err = r.stopForGood(ctx, fault)
	}
	return outcome, errors.Join(err, s.Runtime.Store.Commit(ctx, s.Conversation, call))
}

func (r renewer) stopForGood(ctx context.Context, fault string) error {
	r.emit(Warning{fmt.Sprintf("a request to keep the cache of %s warm %s, so that model gets no more of them", r.model.Ref(), fault)})
	return r.session.Runtime.Store.Apply(ctx, store.RefuseRenewals(r.model.Ref()))
}
