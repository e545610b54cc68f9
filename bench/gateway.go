package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"time"

	"github.com/chela-agent/chela/bench/internal/fleet"
	"github.com/chela-agent/chela/bench/internal/meter"
)

// The gateway's targets, and the load.
const (
	maxStartup        = 100 * time.Millisecond
	maxFirstText      = 40 * time.Millisecond
	minTurnsPerSecond = 200

	loadConversations, loadTurns = 1000, 5000
	samples                      = 41
)

// A gatewayBench runs gateways on the standard day's workspace, with an instant model.
type gatewayBench struct {
	site  fleet.Site
	nodes []*fleet.Node
}

// gatewayRows measures count gateways, on the empty PostgreSQL database at databaseURL or else on SQLite.
func gatewayRows(ctx context.Context, chela string, seed uint64, databaseURL string, count int) (_ table, err error) {
	model := httptest.NewServer(http.HandlerFunc(fleet.InstantModel))
	defer model.Close()
	home, remove, err := meter.NewHome(meter.Options{Day: meter.StandardDay(seed), API: meter.OpenAI, Config: fleet.APIConfig}, model.URL)
	if err != nil {
		return nil, err
	}
	g := gatewayBench{site: fleet.Site{Chela: chela, Home: home, Env: []string{"CHELA_DATABASE_URL=" + databaseURL}}}
	defer func() {
		for _, n := range g.nodes {
			n.End(os.Interrupt)
		}
		err = errors.Join(err, remove())
	}()

	startup, err := median(func() (time.Duration, error) { return g.timeStart(ctx) })
	for err == nil && len(g.nodes) < count {
		var n *fleet.Node
		n, err = g.site.Start(ctx)
		if err == nil {
			g.nodes = append(g.nodes, n)
		}
	}
	if err != nil {
		return nil, err
	}
	rows, err := g.useRows(ctx)
	return append(table{timeRow("Gateway: from start to listening, median", startup, maxStartup)}, rows...), err
}

func (g *gatewayBench) timeStart(ctx context.Context) (time.Duration, error) {
	n, err := g.site.Start(ctx)
	if err != nil {
		return 0, err
	}
	n.End(os.Interrupt)
	return n.Startup, nil
}

func (g *gatewayBench) useRows(ctx context.Context) (table, error) {
	first := g.nodes[0]
	firstText, askErr := median(func() (time.Duration, error) { return first.Ask(ctx, "alone", "What is on for today?") })
	idleMB, idleErr := first.ResidentMB(ctx)
	began := time.Now()
	loadErr := fleet.Load(ctx, g.nodes, loadTurns, loadConversations)
	rate := loadTurns / time.Since(began).Seconds()
	busyMB, busyErr := first.ResidentMB(ctx)
	return table{
		{
			fmt.Sprintf("Gateway: memory, idle after %d turns", samples), fmt.Sprintf("at most %d MB", maxPeakMB),
			fmt.Sprintf("%d MB; %d MB under load", idleMB, busyMB), note(idleMB <= maxPeakMB),
		},
		timeRow("Gateway: from request to first text, median", firstText, maxFirstText),
		{
			fmt.Sprintf("Gateway: turns a second over %d conversations", loadConversations), fmt.Sprintf("at least %d", minTurnsPerSecond),
			fmt.Sprintf("%.0f", rate), note(rate >= minTurnsPerSecond),
		},
	}, errors.Join(askErr, idleErr, loadErr, busyErr)
}

func timeRow(measure string, took, most time.Duration) row {
	return row{measure, fmt.Sprintf("at most %d ms", most.Milliseconds()), fmt.Sprintf("%.1f ms", took.Seconds()*1000), note(took <= most)}
}

func median(sample func() (time.Duration, error)) (_ time.Duration, err error) {
	times := make([]time.Duration, samples)
	for i := range times {
		times[i], err = sample()
		if err != nil {
			return 0, err
		}
	}
	slices.Sort(times)
	return times[samples/2], nil
}
