package dashboard

import (
	"context"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/gateway/notice"
	"github.com/chela-agent/chela/internal/gateway/question"
	"github.com/chela-agent/chela/internal/store"
)

func listNotices(ctx context.Context, rt *agent.Runtime, _ struct{}) ([]store.Notice, error) {
	notices, err := notice.Waiting(ctx, rt)
	// The page shows a question itself, with its buttons.
	notices = slices.DeleteFunc(notices, func(n store.Notice) bool { return strings.HasPrefix(n.ID, question.NoticePrefix) })
	return append([]store.Notice{}, notices...), err
}

func markSeen(ctx context.Context, rt *agent.Runtime, n store.Notice) (struct{}, error) {
	return struct{}{}, notice.MarkSeen(ctx, rt, n.ID)
}
