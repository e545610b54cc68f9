package doctor

import (
	"context"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/base/redact"
	"github.com/chela-agent/chela/internal/guard/approval"
	"github.com/chela-agent/chela/internal/guard/execenv"
	"github.com/chela-agent/chela/internal/guard/grant"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/store"
)

const (
	// So many of the latest commands are searched for uses of a retired program, and so many grants are offered for one.
	searchedCommands = 500
	offeredGrants    = 4
)

// retiredPrograms reports each whole program that an earlier version stored for "always", and offers grants of what it was used for.
func (c *agentChecker) retiredPrograms(ctx context.Context, env *execenv.Environment, st *store.Store) {
	rules, err := env.Host().Approvals()
	if err != nil || len(rules.Retired) == 0 { // A faulty file has a finding of its own.
		return
	}
	// Without the audit record there is only less to offer, and a damaged database has a finding of its own.
	filter := store.AuditFilter{KeyPrefix: policy.KeyPrefix(c.agent.ID), Outcome: store.Approved, Limit: searchedCommands}
	events, _ := st.Audit().Events(ctx, filter)
	for _, program := range rules.Retired {
		remove := "delete its entry from " + rules.OwnFile()
		if rules.Security.IsSet() {
			c.add(Unsafe, program, `was once allowed "always", which lets it run on the host with any arguments`,
				remove+", and you will be offered a narrow grant when it is next needed")
			continue
		}
		fix := "if it needs the host, you will be offered a narrow grant"
		if commands := grant.AddCommands(c.agent.ID, grantsOfPastUse(ctx, env, events, program)); len(commands) > 0 {
			fix = "if it needs the host for what it did before, run `" + strings.Join(commands, "` or `") + "`"
		}
		c.add(Skipped, program, `was once allowed "always", which no longer lets it run on the host with any arguments`,
			fix+"; "+remove+" to end this notice")
	}
}

// grantsOfPastUse returns the grants that the latest commands with a program would now need on the host.
func grantsOfPastUse(ctx context.Context, env *execenv.Environment, events []store.AuditEvent, program string) (grants []grant.Grant) {
	uses := func(script string) bool { return slices.Contains(strings.Fields(script), program) }
	judged := map[string]bool{}
	for _, event := range slices.Backward(events) {
		if event.Tool != "exec" || judged[event.Input] || !uses(event.Input) || strings.Contains(event.Input, redact.Mask) {
			continue
		}
		judged[event.Input] = true
		verdict, err := env.Host().Judge(ctx, execenv.Command{Text: event.Input})
		if err != nil || verdict.Action == approval.Run {
			continue
		}
		for _, g := range verdict.Grants {
			if g.Kind == grant.Command && uses(g.Target) && !slices.Contains(grants, g) {
				grants = append(grants, g)
			}
		}
		if len(grants) >= offeredGrants {
			break
		}
	}
	return grants
}
