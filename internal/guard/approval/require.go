package approval

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/guard/grant"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/store"
)

// ErrWaiting is what an [Asker] returns when it has stored the question, and the run must pause until it is answered.
// Callers pass it on, wrapped.
var ErrWaiting = errors.New("the run is waiting for the owner's answer")

// Scope returns how long the grants of a request last after an answer. It returns false if the answer is a no.
func (r Request) Scope(answer Answer) (grant.Scope, bool) {
	switch {
	case answer != AllowOnce && answer != AllowConversation && answer != AllowAlways:
		return "", false
	case answer == AllowOnce || !r.CanLast():
		return grant.Once, true
	case answer == AllowConversation:
		return grant.Conversation, true
	}
	return grant.Always, true
}

// CanLast reports whether the request's grants may be given for longer than once.
func (r Request) CanLast() bool {
	return !r.Shared && slices.ContainsFunc(r.Grants, func(g grant.Grant) bool { return g.Kind != grant.Action })
}

// A denial is a need that was asked for in this turn and not given.
type denial struct {
	need    grant.Grant
	refusal policy.Refusal
}

// Require returns nil once the turn holds all of a request's grants. It asks, in one question, for those that it lacks, and stores
// and audits the answer. Anything but a yes is a [policy.Refusal] that tells the model what to do, and is not asked again in this turn.
// If the run must pause for the answer, the error wraps [ErrWaiting]. A question also offers those of also that the turn
// lacks, which the work is likely to need next; they never bring a question by themselves.
func (g *Granter) Require(ctx context.Context, request Request, also ...grant.Grant) error {
	missing, err := g.use(ctx, request.Grants)
	if err != nil || len(missing) == 0 {
		return err
	}
	if err := g.mayAsk(missing); err != nil {
		return err
	}
	select {
	case g.turn.asking <- struct{}{}:
		defer func() { <-g.turn.asking }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	// The question that was open meanwhile may have settled this one.
	needs := request.Grants
	request.Grants, err = g.use(ctx, needs)
	if err != nil || len(request.Grants) == 0 {
		return err
	}
	if err := g.turn.deniedBefore(request.Grants); err != nil {
		return err
	}
	request.Grants, err = g.widen(ctx, request.Grants, also)
	if err != nil {
		return err
	}
	request.Shared = request.Shared || g.params.Audience.Shared
	if err := g.ask(ctx, request); err != nil {
		return err
	}
	_, err = g.use(ctx, needs)
	return err
}

// maxOffered is the most grants that one question is widened to, which is about what a chat message holds.
const maxOffered = 40

// widen adds to the grants of a question those of also that the turn lacks, and has not been denied.
func (g *Granter) widen(ctx context.Context, asked, also []grant.Grant) ([]grant.Grant, error) {
	also, err := g.Missing(ctx, also...)
	for _, need := range also {
		isAsked := slices.ContainsFunc(asked, func(other grant.Grant) bool { return other.Covers(need) })
		if !isAsked && len(asked) < maxOffered && g.turn.deniedBefore([]grant.Grant{need}) == nil {
			asked = append(slices.DeleteFunc(asked, func(other grant.Grant) bool { return other.ReadOnly && need.Covers(other) }), need)
		}
	}
	return asked, err
}

// mayAsk returns a refusal if nobody can be asked for the needs.
func (g *Granter) mayAsk(needs []grant.Grant) error {
	isWildcard := func(need grant.Grant) bool { return need.Kind == grant.Host && strings.Contains(need.Target, "*") }
	switch {
	case g == nil:
		return notGranted(needs, "there is nobody to ask. Tell the user.")
	case g.turn.isOver():
		return notGranted(needs, "the turn that started the command is over. Run it again, and name what it needs in access.")
	case slices.ContainsFunc(needs, isWildcard):
		return notGranted(needs, "a wildcard cannot be asked for. Name the one host.")
	case !g.params.Audience.Owner:
		return notGranted(needs, "only an owner's message can ask for it. Tell the sender so.")
	case g.params.Ask == nil && g.params.Audience.Shared:
		return notGranted(needs, "there is nobody to ask. Tell the user.")
	case g.params.Ask == nil:
		return notGranted(needs, "there is nobody to ask. "+g.howToGrant(needs))
	}
	return nil
}

func notGranted(needs []grant.Grant, why string) policy.Refusal {
	return policy.Refusal("this needs the owner's permission (" + describeGrants(needs) + "), and " + why)
}

func describeGrants(grants []grant.Grant) string {
	texts := make([]string, len(grants))
	for i, g := range grants {
		texts[i] = g.String()
	}
	return strings.Join(texts, "; ")
}

// howToGrant tells the model how the owner can give the needs beforehand.
func (g *Granter) howToGrant(needs []grant.Grant) string {
	commands := grant.AddCommands(g.holder.Agent, needs)
	if len(commands) == 0 {
		return "Tell the user."
	}
	return "Tell the user, who can allow it with `" + strings.Join(commands, "` and `") + "`."
}

// deny has the rest of the turn refused these needs without a question.
func (t *turnGrants) deny(needs []grant.Grant, refusal policy.Refusal) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, need := range needs {
		t.denied = append(t.denied, denial{need, refusal})
	}
}

func (t *turnGrants) deniedBefore(needs []grant.Grant) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.paused {
		return ErrWaiting
	}
	for _, d := range t.denied {
		if slices.Contains(needs, d.need) {
			return d.refusal
		}
	}
	return nil
}

// ask puts a request to the owner, and keeps the answer.
func (g *Granter) ask(ctx context.Context, request Request) error {
	asking, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	request.Holder = g.holder
	answer, err := g.params.Ask(asking, request)
	scope, allowed := request.Scope(answer)
	switch {
	case errors.Is(err, ErrWaiting):
		g.turn.mu.Lock()
		defer g.turn.mu.Unlock()
		g.turn.paused = true
		return fmt.Errorf("asked for permission (%s): %w", describeGrants(request.Grants), err)
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case asking.Err() != nil || errors.Is(err, context.DeadlineExceeded): // An answer that comes late does not count.
		return g.deny(ctx, request, ByNoAnswer, "nobody answered in time. "+g.howToGrant(request.Grants))
	case err != nil:
		return g.deny(ctx, request, ByNoAnswer, fmt.Sprintf("asking failed: %v. %s", err, g.howToGrant(request.Grants)))
	case !allowed:
		return g.deny(ctx, request, ByRefusal, "the owner said no. Do not try it another way; ask what they would like instead.")
	}
	return g.allow(ctx, request, scope)
}

func (g *Granter) deny(ctx context.Context, request Request, by Basis, why string) error {
	refused := notGranted(request.Grants, why)
	g.turn.deny(request.Grants, refused)
	if err := g.params.Store.Apply(ctx, g.audit(request, store.Refused, string(by))); err != nil {
		return err
	}
	return refused
}

func (g *Granter) allow(ctx context.Context, request Request, scope grant.Scope) error {
	once, lasting := splitOnce(request.Grants, scope)
	added := grant.Add(g.holder, scope, g.params.Now(), lasting...)
	if err := g.params.Store.Apply(ctx, added, g.audit(request, store.Approved, "allow-"+string(scope))); err != nil {
		return fmt.Errorf("the owner's yes could not be stored: %w", err)
	}
	g.turn.mu.Lock()
	defer g.turn.mu.Unlock()
	g.turn.once = append(g.turn.once, once...)
	return nil
}

func (g *Granter) audit(request Request, outcome store.Outcome, by string) store.Change {
	return g.auditEvent("grant", describeGrants(request.Grants), outcome, strings.TrimSuffix(by+": "+request.Reason, ": "))
}

// AuditCommand records why a command may run, before it does. It may be called beside the turn, from any goroutine.
func (g *Granter) AuditCommand(ctx context.Context, outcome Outcome) error {
	return g.params.Store.Apply(ctx, g.auditEvent("exec", outcome.Script, store.Approved, string(outcome.By)+": "+outcome.Reason))
}

func (g *Granter) auditEvent(tool, input string, outcome store.Outcome, detail string) store.Change {
	p := g.params
	return store.AddAuditEvent(p.SessionID, store.AuditEvent{
		At: p.Now(), Key: p.Key, Sender: p.Audience.Sender, Tool: tool, Outcome: outcome, Input: p.Mask(input), Detail: p.Mask(detail),
	})
}
