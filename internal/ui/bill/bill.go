// Package bill prices input that was sent, or that would have been, at the models' present prices.
package bill

import (
	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/provider/models"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/llm"
)

// An Amount is what some tokens cost.
type Amount struct {
	Tokens  float64 `json:"tokens"`  // at the full price of input
	Dollars float64 `json:"dollars"` // of the part that has a price
}

// Plus returns the sum of two amounts.
func (a Amount) Plus(b Amount) Amount { return Amount{a.Tokens + b.Tokens, a.Dollars + b.Dollars} }

// Minus returns the difference of two amounts.
func (a Amount) Minus(b Amount) Amount { return a.Plus(b.Times(-1)) }

// Times returns a multiple of the amount.
func (a Amount) Times(n float64) Amount { return Amount{a.Tokens * n, a.Dollars * n} }

// Of prices the input of a request.
func Of(m models.Model, u llm.Usage) Amount {
	u.Output = 0
	return withOutput(m, u)
}

// withOutput prices all of a request. For a model with no price, each kind of token costs what it usually does.
func withOutput(m models.Model, u llm.Usage) Amount {
	if cost := m.Cost(llm.Response{Usage: u}); cost != nil && m.Price.Input > 0 {
		return Amount{*cost * 1e6 / m.Price.Input, *cost}
	}
	written := 1.25*float64(u.CacheWrite-u.LongWrite) + 2*float64(u.LongWrite)
	return Amount{Tokens: float64(u.Fresh) + 0.1*float64(u.CacheRead) + written + 5*float64(u.Output)}
}

// ReadHead reports whether a request's first tokens, of which there are about size, came from the cache. A provider
// may read a few tokens of any request, so most of them must have. The margin allows for another tokenizer.
func ReadHead(u llm.Usage, size int) bool {
	return u.CacheRead > 0 && 3*u.CacheRead >= 2*min(size, u.Input())
}

// PrefixToken returns how a call was billed for one of the first size tokens of its request.
func PrefixToken(call store.Call, size int) llm.Usage {
	switch u := call.Usage; {
	case ReadHead(u, size):
		return llm.Usage{CacheRead: 1}
	case u.LongWrite > 0 || call.LongWrite:
		return llm.Usage{CacheWrite: 1, LongWrite: 1}
	case u.CacheWrite > 0:
		return llm.Usage{CacheWrite: 1}
	}
	return llm.Usage{Fresh: 1}
}

// Prices finds the models of stored calls, and looks each up once. It is not safe for concurrent use.
type Prices struct {
	session *agent.Session
	known   map[string]models.Model
}

// PricesOf returns the prices that a session's agent pays.
func PricesOf(s *agent.Session) Prices { return Prices{s, map[string]models.Model{}} }

// Model returns the model that a call names. One that is unknown has no price.
func (p Prices) Model(name string) models.Model {
	m, found := p.known[name]
	if !found {
		ref, _ := p.session.Runtime.Config.Models.Resolve(name) // An unknown one is looked up like any other.
		m = p.session.Runtime.Models.Lookup(p.session.Agent, ref)
		p.known[name] = m
	}
	return m
}
