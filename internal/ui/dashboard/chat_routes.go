package dashboard

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/gateway"
	"github.com/chela-agent/chela/internal/gateway/httpapi"
	"github.com/chela-agent/chela/internal/gateway/notice"
	"github.com/chela-agent/chela/internal/gateway/question"
	"github.com/chela-agent/chela/internal/store"
)

// A chatGateway is what the shell and Chat need of the gateway.
type chatGateway interface {
	// Borrow returns the runtime of the config now in force, which stays open until release.
	Borrow() (rt *agent.Runtime, release func())
	// Page takes the page's messages, and has the turns that are under way.
	Page() gateway.Page
}

// withChat adds the routes of the shell and of Chat to a page.
func withChat(g Gateway, page httpapi.Page) httpapi.Page {
	conversations, files := sender{g.Page()}, transfers{g}
	maps.Copy(page.Queries, map[string]httpapi.Handler{
		"overview": query(g, ShowOverview),
		"notices":  query(g, listNotices),
		"seen":     query(g, markSeen),
		"chats":    query(g, ShowChats),
		"search":   query(g, Search),
		"thread":   query(g, ShowThread),
		"entry":    query(g, showEntry),
		"read":     query(g, markRead),
		"rename":   query(g, rename),
		"commands": query(g, showCommands),
		"send":     query(g, conversations.send),
		"stop":     query(g, conversations.stop),
		"upload":   files.upload,
		"download": files.download,
	})
	page.Files["GET /page/{version}/{file}"] = Files()
	page.Feed = func(ctx context.Context, send func(event any) bool) { follow(ctx, g, send) }
	return page
}

func listNotices(ctx context.Context, rt *agent.Runtime, _ struct{}) ([]store.Notice, error) {
	notices, err := notice.Waiting(ctx, rt)
	// The page shows a question itself, with its buttons.
	notices = slices.DeleteFunc(notices, func(n store.Notice) bool { return strings.HasPrefix(n.ID, question.NoticePrefix) })
	return append([]store.Notice{}, notices...), err
}

func markSeen(ctx context.Context, rt *agent.Runtime, n store.Notice) (struct{}, error) {
	return struct{}{}, notice.MarkSeen(ctx, rt, n.ID)
}
