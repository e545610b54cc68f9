// Package recent remembers the latest values that were put in a map, in bounded memory.
package recent

import "sync"

// Size is how many of the latest keys a [Map] has at least. It has twice as many at most.
const Size = 1024

// A Map is safe for concurrent use. The zero value is empty.
type Map[V any] struct {
	mu           sync.Mutex
	newer, older map[string]V
}

// Put sets a key's value.
func (m *Map[V]) Put(key string, value V) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.newer == nil || len(m.newer) == Size {
		m.newer, m.older = map[string]V{}, m.newer
	}
	m.newer[key] = value
}

// Get returns a key's value, unless that is forgotten.
func (m *Map[V]) Get(key string) (value V, found bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	value, found = m.newer[key]
	if !found {
		value, found = m.older[key]
	}
	return value, found
}
