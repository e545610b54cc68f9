package provider

import (
	"sync"

	"github.com/chela-agent/chela/internal/provider/wire"
)

// Quirks remembers the forms that servers have rejected, so that each costs one request. It is kept in memory
// only, since a server may be replaced. The zero value is empty, and safe for concurrent use.
type Quirks struct {
	mu     sync.Mutex
	traits map[string]wire.Trait
}

// apply returns t with the traits that it was found to have.
func (q *Quirks) apply(t wire.Target) wire.Target {
	q.mu.Lock()
	defer q.mu.Unlock()
	t.Traits |= q.traits[t.Model.Ref()]
	return t
}

func (q *Quirks) learn(t wire.Target, trait wire.Trait) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.traits == nil {
		q.traits = map[string]wire.Trait{}
	}
	q.traits[t.Model.Ref()] |= trait
}
