package dashboard

import (
	"context"
	"strings"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/store"
)

// A bookmarkRequest is what the page says of a conversation: how far it has been read, or its title.
// An empty title brings back the usual one.
type bookmarkRequest struct {
	ID     int64  `json:"id"`
	Extent int64  `json:"extent"`
	Title  string `json:"title"`
}

func markRead(ctx context.Context, rt *agent.Runtime, b bookmarkRequest) (struct{}, error) {
	return struct{}{}, rt.Store.Apply(ctx, store.MarkRead(b.ID, b.Extent, rt.Now()))
}

func rename(ctx context.Context, rt *agent.Runtime, b bookmarkRequest) (struct{}, error) {
	title := shorten(strings.ReplaceAll(b.Title, "\x00", ""), 2*titleLength)
	return struct{}{}, rt.Store.Apply(ctx, store.SetTitle(b.ID, title, rt.Now()))
}
