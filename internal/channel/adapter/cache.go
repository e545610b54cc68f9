package adapter

import (
	"sync"
	"time"
)

const (
	cacheLife = 10 * time.Minute
	cacheSize = 4096
)

// A Cache remembers lookups for some minutes, so that a renamed room is noticed.
// The zero value is empty. It is safe for concurrent use.
type Cache[V any] struct {
	mu     sync.Mutex
	values map[string]V
	expiry time.Time
}

// Get returns the value for key, from load if it has none. A failure is not remembered.
func (c *Cache[V]) Get(key string, load func() (V, error)) (V, error) {
	c.mu.Lock()
	if now := time.Now(); !now.Before(c.expiry) || len(c.values) > cacheSize {
		c.values, c.expiry = map[string]V{}, now.Add(cacheLife)
	}
	value, ok := c.values[key]
	c.mu.Unlock()
	if ok {
		return value, nil
	}
	value, err := load()
	if err == nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.values[key] = value
	}
	return value, err
}
