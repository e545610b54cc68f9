package gateway

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/store"
)

// An OwnerChat is the private chat in which an owner last wrote to an agent. Its JSON form is stored.
type OwnerChat struct {
	Chat    channel.Chat  `json:"chat"`
	Address agent.Address `json:"address"`
}

func ownerChatMemo(agentID string) string { return "owner chat " + agentID }

// ownerChat finds nothing once that person is no owner any more.
func (g *Gateway) ownerChat(ctx context.Context, gen *generation, agentID string) (chat OwnerChat, found bool) {
	found, err := g.store.Recall(ctx, ownerChatMemo(agentID), &chat)
	g.check("looking for the owner's chat", err)
	return chat, found && isOwner(gen.Config, chat.Address)
}

// tellOfFileFaults tells the owner, once, of each file that is newly cut or unreadable.
func (g *Gateway) tellOfFileFaults(ctx context.Context, gen *generation, agentID string, faults map[string]string) {
	if len(faults) == 0 {
		return
	}
	memo := "cut files " + agentID
	g.telling.Lock()
	defer g.telling.Unlock()
	var known []string
	if _, err := g.store.Recall(ctx, memo, &known); err != nil {
		g.check("looking for earlier cuts", err)
		return
	}
	// A file that is whole again is forgotten, so that its next cut is news. One that this run lacked says nothing.
	now := slices.DeleteFunc(slices.Clone(known), func(name string) bool {
		fault, injected := faults[name]
		return injected && fault == ""
	})
	var news []string
	for _, name := range slices.Sorted(maps.Keys(faults)) {
		if faults[name] != "" && !slices.Contains(now, name) {
			now, news = append(now, name), append(news, "⚠️ "+faults[name])
		}
	}
	if slices.Equal(now, known) {
		return
	}
	w := g.newWrites(store.Remember(memo, now))
	if len(news) > 0 {
		owner := g.ownerDestination(ctx, gen, agentID)
		if owner.chat == nil {
			return // the terminal and the page warn of it at each turn
		}
		w.notify(owner, store.Notice{Text: strings.Join(news, "\n") + "\n`/context` has the details."})
	}
	g.check("telling the owner of a cut", g.commit(ctx, w))
}

// warnOnce keeps what every turn warns of from filling the log.
func (g *Gateway) warnOnce(text string) {
	const most = 1000
	g.telling.Lock()
	defer g.telling.Unlock()
	if len(g.warned) == most {
		clear(g.warned)
	}
	if !g.warned[text] {
		g.warned[text] = true
		g.Log.Warn(text)
	}
}
