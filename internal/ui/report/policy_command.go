package report

import (
	"context"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/guard/approval"
	"github.com/chela-agent/chela/internal/guard/container"
	"github.com/chela-agent/chela/internal/guard/execenv"
	"github.com/chela-agent/chela/internal/guard/grant"
)

// addCommand says what would become of a command on the host, and what a lasting yes to it would cover.
func (e *Explanation) addCommand(ctx context.Context, env *execenv.Environment, text string) {
	const topic = "This command"
	verdict, err := env.Host().Judge(ctx, execenv.Command{Text: text})
	if err != nil {
		e.add(topic, "is refused", err.Error())
		return
	}
	outcomes := map[approval.Action]string{approval.Run: "runs unasked", approval.Ask: "needs approval", approval.Deny: "is refused"}
	e.add(topic, outcomes[verdict.Action], verdict.Reason)
	for _, g := range verdict.Grants {
		if g.Kind == grant.Command {
			e.add("Its grant", pick(verdict.Action == approval.Run, "is held", "would be offered"), "to "+g.String())
		}
	}
}

// addContainer says whether the commands of a run without a sandbox are contained, and what becomes of one that is not.
func (e *Explanation) addContainer(ctx context.Context, preview agent.Preview, text string) {
	byDefault := preview.Env.ContainsByDefault()
	if !byDefault.Allowed {
		e.add("Commands", "run on the host", byDefault.Reason)
		e.addHost(ctx, preview, text)
		return
	}
	if err := container.Probe(ctx); err != nil {
		e.add("Commands", "run on the host", "they cannot be contained: "+err.Error())
		e.addHost(ctx, preview, text)
		return
	}
	e.add("Commands", "run contained, unasked", byDefault.Reason)
	e.add("Elevated", "needs approval", "it leaves the container")
	if text == "" {
		return
	}
	command := execenv.Command{Text: text}
	if onHost, err := preview.Env.Host().Claims(ctx, command); onHost || err != nil {
		e.addCommand(ctx, preview.Env, text)
		return
	}
	e.add("This command", "runs contained", "nothing allows it outside")
	missing, err := preview.Env.Lacks(ctx, command)
	if err != nil {
		e.add("It would ask", "for what cannot be told", err.Error())
	}
	for _, g := range missing {
		e.add("It would ask", "to "+g.String(), "no grant covers that")
	}
	verdict, _ := preview.Env.Host().Judge(ctx, command) // Claims has just read the same rules.
	for _, g := range verdict.Grants {
		if g.Kind == grant.Command {
			e.add("If elevated", "a grant would be offered", "to "+g.String())
		}
	}
}
