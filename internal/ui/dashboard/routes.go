package dashboard

import (
	"context"
	"errors"
	"net/http"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/agent/workspaces"
	"github.com/chela-agent/chela/internal/gateway"
	"github.com/chela-agent/chela/internal/gateway/account"
	"github.com/chela-agent/chela/internal/gateway/httpapi"
	"github.com/chela-agent/chela/internal/ui/report"
)

// A Gateway is what the page needs of the gateway that serves it.
type Gateway interface {
	// Borrow returns the runtime of the config now in force, which stays open until release.
	Borrow() (rt *agent.Runtime, release func())
	// Page takes the page's messages, and has the turns that are under way.
	Page() gateway.Page
	// Channels returns how each chat account stands.
	Channels() []account.Status
}

// Page returns the page's routes, for the gateway's HTTP server to mount.
func Page(g Gateway) httpapi.Page {
	static := Files()
	return httpapi.Page{
		Files:   map[string]http.Handler{"GET /{$}": static, "GET /page/{file}": static, "GET /page/{version}/{file}": static},
		Queries: queries(g),
		Feed:    func(ctx context.Context, send func(event any) bool) { follow(ctx, g, send) },
		Protect: Protect,
		Warm:    warm,
	}
}

// queries returns the handlers that the page's scripts call, by name.
func queries(g Gateway) map[string]httpapi.Handler {
	conversations, files := sender{g.Page()}, transfers{g}
	health := func(ctx context.Context, rt *agent.Runtime, addr agent.Address) (healthView, error) {
		var channels []report.Channel
		for _, c := range g.Channels() {
			channels = append(channels, report.Channel(c))
		}
		return showHealth(ctx, rt, addr, channels)
	}
	return map[string]httpapi.Handler{
		"overview": query(g, showOverview),
		"notices":  query(g, listNotices),
		"seen":     query(g, markSeen),
		"chats":    query(g, showChats),
		"search":   query(g, searchChats),
		"thread":   query(g, showThread),
		"entry":    query(g, showEntry),
		"read":     query(g, markRead),
		"rename":   query(g, rename),
		"commands": query(g, showCommands),
		"send":     query(g, conversations.send),
		"stop":     query(g, conversations.stop),
		"upload":   files.upload,
		"download": files.download,

		"context":      query(g, showContext),
		"folded":       query(g, showFolded),
		"advice":       query(g, showAdvice),
		"save":         query(g, saveFile),
		"compare":      query(g, compareFile),
		"cost":         query(g, showCost),
		"changes":      query(g, showChanges),
		"change":       query(g, showChange),
		"undo":         query(g, undoChange),
		"grants":       query(g, showGrants),
		"revoke":       query(g, revokeGrant),
		"schedules":    query(g, showSchedules),
		"job-save":     query(g, saveJob),
		"job-run":      query(g, runJob),
		"job-remove":   query(g, removeJob),
		"job-runs":     query(g, showRuns),
		"running":      query(g, showRunning),
		"running-stop": query(g, stopRunning),
		"health":       query(g, health),
		"pair":         query(g, approvePairing),
	}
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
