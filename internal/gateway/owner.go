package gateway

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/policy"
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

// tellOfCuts tells the owner, once and in private, of each file that is newly cut.
func (g *Gateway) tellOfCuts(ctx context.Context, gen *generation, addr agent.Address, reply agent.Reply) {
	key, _ := policy.ParseKey(addr.Key, "") // it was parsed before it was stored
	memo := "cut files " + key.Agent
	g.telling.Lock()
	defer g.telling.Unlock()
	var known []string
	if _, err := g.store.Recall(ctx, memo, &known); err != nil {
		g.check("looking for earlier cuts", err)
		return
	}

	// A file that is whole again is forgotten, so that its next cut is news. One that this run lacked says nothing.
	now := slices.DeleteFunc(slices.Clone(known), func(name string) bool { cut, injected := reply.FileFaults[name]; return injected && cut == "" })
	var news []string
	for _, name := range slices.Sorted(maps.Keys(reply.FileFaults)) {
		if reply.FileFaults[name] != "" && !slices.Contains(now, name) {
			now, news = append(now, name), append(news, "⚠️ "+reply.FileFaults[name])
		}
	}
	var out []channel.Outbound
	if len(news) > 0 {
		owner, found := g.ownerChat(ctx, gen, key.Agent)
		if !found {
			return // the log has it, and the owner will hear once they have written
		}
		out = append(out, channel.Outbound{Chat: owner.Chat, Text: strings.Join(news, "\n") + "\n`/context` has the details."})
	}
	if !slices.Equal(now, known) {
		g.check("telling the owner of a cut", g.post(ctx, out, store.Remember(memo, now)))
	}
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
