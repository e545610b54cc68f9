package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"log/slog"
	"math"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/gateway"
	"github.com/chela-agent/chela/internal/gateway/account"
	"github.com/chela-agent/chela/internal/gateway/httpapi"
	"github.com/chela-agent/chela/internal/ui/report"
)

// A runResult has the shape of OpenClaw's `agent --json` through its gateway.
type runResult struct {
	RunID   string     `json:"runId"`
	Status  string     `json:"status"`
	Summary string     `json:"summary"`
	Result  turnResult `json:"result"`
}

func newRunResult(r turnResult) runResult {
	if r.Meta.Aborted {
		return runResult{rand.Text(), "error", "aborted", r}
	}
	return runResult{rand.Text(), "ok", "completed", r}
}

// askGateway has a running gateway take the turn, and calls started once the conversation is free.
func askGateway(ctx context.Context, cfg *config.Config, p gateway.Presence, r gateway.Request, started func()) (gateway.Answer, error) {
	client, err := httpapi.NewClient(cfg, p)
	if err != nil {
		return gateway.Answer{}, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	timeout, emit := r.Message.Timeout, r.Emit
	late := time.AfterFunc(cmp.Or(timeout, math.MaxInt64), func() { cancel(agent.Busy(timeout)) })
	defer late.Stop()
	r.Emit = func(e agent.Event) {
		late.Stop()
		started()
		emit(e)
	}
	answer, err := client.Ask(ctx, r)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return answer, err
}

// gatewayStatus gives the channels as a running gateway has them or, failing one, as the config does.
func gatewayStatus(rt *agent.Runtime) (_ report.Gateway, channels []report.Channel) {
	if p, running := gateway.Find(rt); running {
		for _, c := range p.Channels {
			channels = append(channels, report.Channel(c))
		}
		return report.Gateway{Running: true, URL: p.URL, PID: p.PID}, channels
	}
	for _, a := range channel.Accounts(rt.Config, slog.New(slog.DiscardHandler)) {
		problem := ""
		if err := a.Problem(); err != nil {
			problem = err.Error()
		}
		channels = append(channels, report.Channel{Service: a.Service, Account: a.ID, State: account.Off, Problem: problem})
	}
	return report.Gateway{}, channels
}
