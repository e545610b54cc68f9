package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/config/source"
	"github.com/chela-agent/chela/internal/gateway/cron/cronstore"
	"github.com/chela-agent/chela/internal/guard/execenv"
	"github.com/chela-agent/chela/internal/guard/grant"
	"github.com/chela-agent/chela/internal/ui/report"
	"github.com/chela-agent/chela/skills"
)

// grantFlags are those of `chela grants add`.
type grantFlags struct {
	skill, dir                     string
	readOnly, local, force, noUndo bool
}

// flagsOfKind lists the flags that go with each thing that can be granted.
var flagsOfKind = map[string]string{
	"host": "local", "folder": "read-only force no-undo", "key": "skill", "command": "dir", "skill": "", "job": "",
}

func (c grantCommands) add() *cobra.Command {
	var flags grantFlags
	cmd := &cobra.Command{
		Use:   "add {host | folder | key | command | skill | job} TARGET",
		Short: "Grant something until it is revoked",
		Long: `Grant a host, a folder or file, a key, or a command outside the container, until it
is revoked. "skill" grants all the hosts, keys and folders that a skill names.
"job" grants those that a job names, to that job alone.`,
		Example: `  chela grants add host api.example.com
  chela grants add folder ~/code/calc
  chela grants add key RAIL_KEY --skill trains
  chela grants add command 'docker ps ...'`,
		Args: checkGrantArgs,
		RunE: c.action(func(ctx context.Context, rt *agent.Runtime, args []string) error {
			if args[0] == "job" {
				return c.addToJob(ctx, rt, args[1])
			}
			s, err := rt.Peek(ctx, c.address)
			if err != nil {
				return err
			}
			preview, err := s.Preview(ctx, "")
			if err != nil {
				return err
			}
			grants, err := flags.parse(ctx, preview, args[0], args[1])
			if err != nil {
				return err
			}
			return c.give(ctx, rt, grant.Holder{Agent: s.Agent.ID}, grant.Always, grants)
		}),
	}
	cmd.Flags().StringVar(&flags.skill, "skill", "", "the skill that a key is for (default: any command that names the key)")
	cmd.Flags().StringVar(&flags.dir, "dir", "", "the folder in which a command may run (default: the workspace)")
	cmd.Flags().BoolVar(&flags.readOnly, "read-only", false, "let a folder be read, and not changed")
	cmd.Flags().BoolVar(&flags.local, "local", false, "a host is on your own network, although its name does not show that")
	cmd.Flags().BoolVar(&flags.force, "force", false, "grant a folder although programs run from it outside the container")
	cmd.Flags().BoolVar(&flags.noUndo, "no-undo", false, "let a folder's files be changed even if undo can keep no copy of them")
	cmd.MarkFlagsMutuallyExclusive("read-only", "no-undo")
	return cmd
}

func checkGrantArgs(cmd *cobra.Command, args []string) error {
	if len(args) != 2 || strings.TrimSpace(args[1]) == "" {
		return errors.New("give a kind and one target, such as: host api.example.com")
	}
	allowed, known := flagsOfKind[args[0]]
	if !known {
		return fmt.Errorf("%q cannot be granted; choose from %s", args[0], strings.Join(slices.Sorted(maps.Keys(flagsOfKind)), ", "))
	}
	for _, name := range []string{"skill", "dir", "read-only", "local", "force", "no-undo"} {
		if cmd.Flags().Changed(name) && !slices.Contains(strings.Fields(allowed), name) {
			return fmt.Errorf("--%s does not go with a %s", name, args[0])
		}
	}
	return nil
}

// parse returns the grants that a kind and a target stand for.
func (f grantFlags) parse(ctx context.Context, p agent.Preview, kind, target string) ([]grant.Grant, error) {
	var g grant.Grant
	var err error
	switch kind {
	case "skill":
		skill, err := findSkill(p, target)
		if err != nil {
			return nil, err
		}
		return p.Env.Needs.OfNewSkill(skill), nil
	case "host":
		g, err = grant.ParseHost(target)
		if f.local && strings.HasPrefix(g.Target, "*") {
			return nil, errors.New("a host on your own network must be named; no wildcard covers it")
		}
		g.Local = g.Local || f.local
	case "folder":
		g, err = f.folder(p, target)
	case "key":
		g, err = f.key(p, target)
	case "command":
		g, err = p.Env.Host().CommandGrant(ctx, execenv.Command{Text: target, Dir: f.dir})
	}
	return []grant.Grant{g}, err
}

func (f grantFlags) folder(p agent.Preview, path string) (grant.Grant, error) {
	if strings.HasPrefix(path, "~") {
		path = p.Env.Access.HostPath(path)
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return grant.Grant{}, err
	}
	if f.noUndo && p.Env.Access.Holds(path) { // The workspace may lie in a folder that cannot be granted.
		return grant.Grant{Kind: grant.Folder, Target: p.Env.Access.Target(path), NoUndo: true}, nil
	}
	g, err := p.Env.Folders.Exactly(path, !f.readOnly)
	g.NoUndo = f.noUndo
	switch {
	case err != nil:
		return g, fmt.Errorf("%s is %w", path, err)
	case g.RunsLater && !f.force:
		return g, fmt.Errorf("that would let the agent %s; name a folder inside it, or add --read-only or --force", g)
	}
	return g, nil
}

func (f grantFlags) key(p agent.Preview, name string) (grant.Grant, error) {
	g := grant.Grant{Kind: grant.Key, Target: name}
	switch {
	case !source.IsVariableName(name): // It is not repeated, as it may be the key itself.
		return g, errors.New("give the name of the key's variable, in capitals, and not its value")
	case p.Env.Config.Env.Own()(name):
		return g, fmt.Errorf("%s is chela's own key, which no grant gives", name)
	case f.skill == "":
		return g, nil
	}
	skill, err := findSkill(p, f.skill)
	g.Skill = skill.Name
	return g, err
}

func findSkill(p agent.Preview, name string) (skills.Skill, error) {
	for _, skill := range p.Skills {
		if strings.EqualFold(skill.Name, name) {
			return skill, nil
		}
	}
	return skills.Skill{}, fmt.Errorf("there is no skill %q; `chela skills list` shows yours", name)
}

func (c grantCommands) addToJob(ctx context.Context, rt *agent.Runtime, id string) error {
	job, err := cronstore.Find(ctx, rt.Store, id)
	if err != nil {
		return err
	}
	preview, err := previewOfAgent(ctx, rt, job.AgentID)
	if err != nil {
		return err
	}
	needs, err := report.NewJobNeeds(ctx, rt.Store, preview, job)
	if err != nil {
		return err
	}
	return c.give(ctx, rt, needs.Holder, grant.Conversation, needs.Missing)
}

func previewOfAgent(ctx context.Context, rt *agent.Runtime, agentID string) (agent.Preview, error) {
	s, err := rt.Peek(ctx, agent.Address{Agent: agentID})
	if err != nil {
		return agent.Preview{}, err
	}
	return s.Preview(ctx, "")
}

// give stores grants, and prints them as they are listed.
func (c grantCommands) give(ctx context.Context, rt *agent.Runtime, holder grant.Holder, scope grant.Scope, grants []grant.Grant) error {
	if len(grants) == 0 {
		return c.result(report.GrantList{Grants: []grant.Record{}}, "It names nothing that needs a grant.\n")
	}
	if err := rt.Store.Apply(ctx, grant.Add(holder, scope, rt.Now(), grants...)); err != nil {
		return err
	}
	list, err := report.NewGrantList(ctx, rt.Store, holder.Agent)
	if err != nil {
		return err
	}
	list.Grants = slices.DeleteFunc(list.Grants, func(r grant.Record) bool { return r.Holder != holder || !slices.Contains(grants, r.Grant) })
	var text strings.Builder
	for _, r := range list.Grants {
		fmt.Fprintf(&text, "Granted #%d: %s\n", r.ID, printableLine(r.String()))
	}
	return c.result(list, text.String())
}
