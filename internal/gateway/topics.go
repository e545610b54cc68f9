package gateway

import (
	"context"
	"errors"
	"strings"

	"github.com/chela-agent/chela/internal/gateway/cron/cronstore"
	"github.com/chela-agent/chela/internal/store"
)

// The functions here name the faults that last, for [store.Notice.Topic].

// outageTopic is for what is told once until an agent's model answers again.
func outageTopic(agentID, what string) string { return "outage " + agentID + " " + what }

func jobTopic(id, what string) string { return "job " + id + " " + what }

func beatTopic(agentID, what string) string { return "heartbeat " + agentID + " " + what }

// monitorTopics starts those of the [monitor].
const monitorTopics = "gateway "

// resolveObsolete closes the topics of jobs, heartbeats and agents that will not run again, and so could never work.
func (g *Gateway) resolveObsolete(ctx context.Context, gen *generation, w *writes) error {
	open, err := g.store.Problems(ctx, w.now)
	for _, n := range open {
		kind, rest, _ := strings.Cut(n.Topic, " ")
		id, _, _ := strings.Cut(rest, " ")
		obsolete := false
		switch kind {
		case "job":
			job, err := cronstore.Find(ctx, g.store, id)
			obsolete = errors.Is(err, store.ErrNoJob) || err == nil && !job.Enabled
		case "heartbeat":
			_, on := gen.beats[id]
			obsolete = !on
		case "outage":
			_, err := gen.Config.Agent(id)
			obsolete = err != nil
		}
		if obsolete {
			w.add(store.Resolve(n.Topic))
		}
	}
	return err
}
