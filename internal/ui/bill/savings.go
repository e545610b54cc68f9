package bill

import (
	"time"

	"github.com/chela-agent/chela/internal/provider/models"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/window"
)

// Savings are estimates of what folds and renewals have saved. Where a price is in doubt, they take the one that saves less.
type Savings struct {
	Folds    Saving `json:"folds"`
	Renewals Saving `json:"renewals"`
}

// A Saving sets what some work avoided against what it cost.
type Saving struct {
	// Calls were made for the work, and cost Spent.
	Calls int    `json:"calls"`
	Spent Amount `json:"spent"`
	// Helped requests were cheaper for it, by Avoided.
	Helped  int    `json:"helped"`
	Avoided Amount `json:"avoided"`
	// Unpriced says that some of either were of a model with no price, and so are missing from the dollars.
	Unpriced bool `json:"unpriced"`
}

// A pause is a time without messages in which a conversation's cache was renewed.
type pause struct {
	lapse time.Time // without renewals, the cache would have been gone by then
	kept  int       // the tokens that the last renewal read
}

// Saved works out the savings from the calls of any conversations, in the order in which they were made.
func Saved(calls []store.KeyedCall, prices interface{ Model(string) models.Model }) (s Savings) {
	pauses := map[string]pause{}
	for _, call := range calls {
		p, renewed := pauses[call.Key]
		switch {
		case call.OfFold:
			s.Folds.spend(prices.Model(call.Model), call.Call)
		case call.Purpose == store.Renewal:
			s.Renewals.spend(prices.Model(call.Model), call.Call)
			if !renewed {
				p.lapse = call.At.Add(window.RenewalLead)
			}
			pauses[call.Key] = pause{p.lapse, call.Usage.CacheRead}
		case renewed:
			delete(pauses, call.Key)
			if read := min(p.kept, call.Usage.CacheRead); read > 0 && call.At.After(p.lapse) {
				m := prices.Model(call.Model)
				rewrite := Of(m, llm.Usage{CacheWrite: 1}).Minus(Of(m, llm.Usage{CacheRead: 1}))
				s.Renewals.avoid(m, call.Call, rewrite.Times(float64(read)))
			}
		}
		if call.Spared != 0 {
			s.Folds.spare(prices.Model(call.Model), call.Call)
		}
	}
	return s
}

// spare prices the folded turns as the start of a call's request was, since they would have followed its head.
func (s *Saving) spare(m models.Model, call store.Call) {
	token := PrefixToken(call, call.Usage.Input()/2)
	token.LongWrite = 0
	if call.Cause == window.AfterFold { // The cache was warm, and was given up to be rid of those turns.
		token = llm.Usage{CacheRead: 1}
		s.Spent = s.Spent.Plus(Of(m, call.Usage).Minus(Of(m, llm.Usage{CacheRead: call.Usage.Input()})))
	}
	s.avoid(m, call, Of(m, token).Times(float64(call.Spared)))
}

func (s *Saving) spend(m models.Model, call store.Call) {
	s.Calls++
	s.Spent = s.Spent.Plus(withOutput(m, call.Usage).Times(tierRate(call)))
	s.Unpriced = s.Unpriced || m.Price.Input == 0
}

func (s *Saving) avoid(m models.Model, call store.Call, amount Amount) {
	s.Helped++
	s.Avoided = s.Avoided.Plus(amount.Times(tierRate(call)))
	s.Unpriced = s.Unpriced || m.Price.Input == 0
}

// tierRate returns the share of the usual price that a call's tier has.
func tierRate(call store.Call) float64 {
	if call.Flex {
		return 0.5
	}
	return 1
}
