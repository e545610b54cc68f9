package execenv

import (
	"context"
	"slices"

	"github.com/chela-agent/chela/internal/guard/approval"
	"github.com/chela-agent/chela/internal/guard/grant"
	"github.com/chela-agent/chela/internal/guard/mentions"
)

// JobNeeds is what a job's text shows that it will need.
type JobNeeds struct {
	Grants []grant.Grant
	// Blocked is a command that no lasting grant can allow, or "". Reason says why.
	Blocked, Reason string
	// Refused says that it is refused outright, and is not even asked about.
	Refused bool
}

// NeedsOfJob judges a job's text as if the job ran in this environment. Tools are the names in it that are not programs.
func (e *Environment) NeedsOfJob(ctx context.Context, text string, tools []string, isolated bool) (JobNeeds, error) {
	commands := mentions.Commands(text, tools)
	if permitted := e.Policy.Permits("exec"); !permitted.Allowed && len(commands) > 0 {
		return JobNeeds{Blocked: commands[0], Reason: "exec is " + permitted.Reason, Refused: true}, nil
	}
	if e.Policy.Sandboxed || isolated && e.Agent.Sandbox.Mode.Value == "non-main" { // No grant reaches into a sandbox.
		return JobNeeds{}, nil
	}
	needs := JobNeeds{Grants: e.offerable(e.Needs.OfJob(text, tools))}
	if e.isConfined() {
		return needs, nil
	}
	// On the host, it is the command that needs a grant, and not what the command reaches.
	needs.Grants = slices.DeleteFunc(needs.Grants, func(g grant.Grant) bool { return g.Kind == grant.Host })
	if len(commands) == 0 { // The approvals are made from all the skills, which is too slow to do for each of many reminders.
		return needs, nil
	}
	rules, err := e.Host().Approvals()
	if err != nil {
		return needs, err
	}
	for _, command := range commands {
		verdict, err := e.Host().Judge(ctx, Command{Text: command})
		lasting := slices.DeleteFunc(verdict.Grants, func(g grant.Grant) bool { return g.Kind == grant.Action })
		switch {
		case err != nil:
			return needs, err
		case verdict.Action == approval.Run || verdict.Action == approval.Ask && rules.AskFallback.Value == "full":
		case verdict.Action == approval.Ask && len(lasting) > 0:
			needs.Grants = append(needs.Grants, lasting...)
		case needs.Blocked == "":
			needs.Blocked, needs.Reason, needs.Refused = command, verdict.Reason, verdict.Action == approval.Deny
		}
	}
	return needs, nil
}
