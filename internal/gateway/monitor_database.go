package gateway

import (
	"context"
	"crypto/rand"
	"slices"
	"time"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/store"
)

// A databaseMonitor tells the owner when the database takes no writes, and when it does again.
// It sends straight to their chat, since the outbox is in the database.
type databaseMonitor struct {
	g        *Gateway
	failures int // checks in a row
	told     bool
	// owners is the generation by which the owner's chat was last looked up.
	owners *generation
}

// check reports whether the database works. It writes only after something else has failed.
func (m *databaseMonitor) check(ctx context.Context, gen *generation) bool {
	g := m.g
	var err error
	if g.writeFailed.Swap(false) {
		err = g.apply(ctx, store.Remember("write check", rand.Text()))
	}
	if err != nil {
		problem := gen.Mask(err.Error())
		if m.failures++; m.failures == 1 {
			g.Log.Error("the database takes no writes", "error", err)
			g.publish(func() { g.databaseProblem = problem })
		}
		if m.failures >= lastingChecks && !m.told {
			m.told = m.tell(ctx, warning("I can take no messages: "+problem)+"\nThe chat service keeps what you write for a while.")
		}
		return false
	}
	if m.failures > 0 {
		g.Log.Info("the database works again")
		g.publish(func() { g.databaseProblem = "" })
	}
	if m.told {
		m.told = !m.tell(ctx, "✅ The database works again.")
	}
	m.failures = 0
	if m.owners != gen {
		m.owners = gen
		g.lastOwnerChat.Store(g.ownerDestination(ctx, gen, "").chat)
	}
	return true
}

// tell reports whether the owner's chat took a text. Of several gateways, only the one that listens to its account sends it.
func (m *databaseMonitor) tell(ctx context.Context, text string) bool {
	chat := m.g.lastOwnerChat.Load()
	listens := func(c ChannelStatus) bool {
		return c.Service == chat.Service && c.Account == chat.Account && c.State != "standby"
	}
	if chat == nil || !slices.ContainsFunc(m.g.Channels(), listens) {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second) // schedules wait meanwhile
	defer cancel()
	return m.g.sendPart(ctx, m.g.channelOf(*chat), channel.Outbound{Chat: *chat, Text: text}, "") == nil
}
