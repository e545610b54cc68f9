package dashboard

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/gateway/httpapi"
	"github.com/chela-agent/chela/internal/gateway/notice"
	"github.com/chela-agent/chela/internal/gateway/question"
	"github.com/chela-agent/chela/internal/store"
)

// A chatGateway is what the shell and Chat need of the gateway.
type chatGateway interface {
	// Borrow returns the runtime of the config now in force, which stays open until release.
	Borrow() (rt *agent.Runtime, release func())
}

// withChat adds the routes of the shell and of Chat to a page.
func withChat(g Gateway, page httpapi.Page) httpapi.Page {
	maps.Copy(page.Queries, map[string]httpapi.Handler{
		"overview":   query(g, ShowOverview),
		"transcript": query(g, ShowTranscript),
		"notices":    query(g, listNotices),
		"seen":       query(g, markSeen),
	})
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
