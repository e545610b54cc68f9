package dashboard

import (
	"context"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/gateway/background"
	"github.com/chela-agent/chela/internal/store"
)

// A workView is a sub-agent or a command that has outlived its turn.
type workView struct {
	// ID is a sub-agent's key, or a command's job id.
	ID       string    `json:"id"`
	Label    string    `json:"label"`
	Subagent bool      `json:"subagent"`
	Started  time.Time `json:"started"`
	Stopping bool      `json:"stopping"`
}

// showRunning is /subagents for all of an agent's conversations.
func showRunning(ctx context.Context, rt *agent.Runtime, addr agent.Address) ([]workView, error) {
	own, err := rt.Config.Agents.Get(addr.Agent)
	if err != nil {
		return nil, err
	}
	rows, err := rt.Store.Background().OfAgent(ctx, own.ID)
	shown := []workView{}
	for _, row := range rows {
		shown = append(shown, workView{row.ID, rt.Mask(row.Label), row.IsSubagent(), row.At.In(own.Zone), row.Stop != ""})
	}
	return shown, err
}

// stopRunning is /subagents stop. It reads only the work's id, and reports whether that has ended.
func stopRunning(ctx context.Context, rt *agent.Runtime, w workView) (ended bool, err error) {
	const wait = 3 * time.Second
	row, found, err := rt.Store.Background().Find(ctx, w.ID)
	if err != nil || !found {
		return err == nil, err
	}
	return background.Stop(ctx, rt.Store, store.StopAndNote, wait, row)
}
