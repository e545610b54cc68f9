package dashboard

import (
	"context"
	"errors"
	"net/http"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/agent/workspaces"
	"github.com/chela-agent/chela/internal/gateway/account"
	"github.com/chela-agent/chela/internal/gateway/httpapi"
	"github.com/chela-agent/chela/internal/ui/report"
)

// A Gateway is what the page needs of the gateway that serves it.
type Gateway interface {
	chatGateway
	// Channels returns how each chat account stands.
	Channels() []account.Status
}

// Page returns the page's routes, for the gateway's HTTP server to mount.
func Page(g Gateway) httpapi.Page {
	health := func(ctx context.Context, rt *agent.Runtime, addr agent.Address) (Health, error) {
		var channels []report.Channel
		for _, c := range g.Channels() {
			channels = append(channels, report.Channel(c))
		}
		return ShowHealth(ctx, rt, addr, channels)
	}
	return withChat(g, httpapi.Page{
		Files: map[string]http.Handler{"GET /{$}": Files(), "GET /page/{file}": Files()},
		Queries: map[string]httpapi.Handler{
			"context":      query(g, ShowContext),
			"folded":       query(g, ShowFolded),
			"advice":       query(g, ShowAdvice),
			"save":         query(g, SaveFile),
			"compare":      query(g, CompareFile),
			"cost":         query(g, ShowCost),
			"changes":      query(g, ShowChanges),
			"change":       query(g, ShowChange),
			"undo":         query(g, Undo),
			"grants":       query(g, ShowGrants),
			"revoke":       query(g, Revoke),
			"schedules":    query(g, ShowSchedules),
			"job-save":     query(g, SaveJob),
			"job-run":      query(g, RunJob),
			"job-remove":   query(g, RemoveJob),
			"job-runs":     query(g, ShowRuns),
			"running":      query(g, ShowRunning),
			"running-stop": query(g, StopRunning),
			"health":       query(g, health),
			"pair":         query(g, Pair),
		},
		Protect: Protect,
	})
}

// query serves one of the page's functions, on the runtime of the config that is now in force.
func query[Request, Response any](g Gateway, answer func(context.Context, *agent.Runtime, Request) (Response, error)) httpapi.Handler {
	return httpapi.JSON(func(ctx context.Context, request Request) (Response, error) {
		rt, release := g.Borrow()
		defer release()
		response, err := answer(ctx, rt, request)
		switch {
		case errors.Is(err, workspaces.ErrChanged):
			return response, httpapi.Refuse(http.StatusConflict, "changed", "%v", err)
		case err != nil:
			return response, httpapi.Refuse(http.StatusUnprocessableEntity, "failed", "%v", err)
		}
		return response, nil
	})
}
