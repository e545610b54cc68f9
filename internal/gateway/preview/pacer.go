package preview

import (
	"maps"
	"sync"
	"time"

	"github.com/chela-agent/chela/internal/channel"
)

// How many changes a chat may have in quick succession. The start of a message may go deeper, so that it need not wait for the last one.
const changeBurst, startBurst = 2, 4

// A Pacer shares the services' rate limits among all previews. The zero value is ready for use, and it is safe for concurrent use.
type Pacer struct {
	mu sync.Mutex
	// rested has, for each chat and account, the time at which its recent changes no longer count against it.
	rested map[string]time.Time
}

func accountOf(chat channel.Chat) string { return chat.Service + " " + chat.Account }

// delay returns how long a change must wait, which is zero or less if it need not.
func (p *Pacer) delay(chat channel.Chat, limits channel.PreviewLimits, isStart bool) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	wait := func(key string, interval, burst time.Duration) time.Duration {
		return max(0, time.Until(p.rested[key])) - (burst-1)*interval
	}
	if isStart {
		return wait(chat.Address(), limits.Chat, startBurst)
	}
	return max(wait(chat.Address(), limits.Chat, changeBurst), wait(accountOf(chat), limits.Account, changeBurst))
}

// spend counts a change.
func (p *Pacer) spend(chat channel.Chat, limits channel.PreviewLimits) {
	p.add(chat.Address(), limits.Chat)
	p.add(accountOf(chat), limits.Account)
}

// block keeps all previews out of a chat for at least as long as its service has asked.
func (p *Pacer) block(chat channel.Chat, limits channel.PreviewLimits, wait time.Duration) {
	p.add(chat.Address(), wait+(startBurst-1)*limits.Chat)
}

func (p *Pacer) add(key string, cost time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.rested == nil {
		p.rested = map[string]time.Time{}
	}
	now := time.Now()
	maps.DeleteFunc(p.rested, func(_ string, rested time.Time) bool { return rested.Before(now) })
	p.rested[key] = now.Add(max(0, p.rested[key].Sub(now)) + cost)
}
