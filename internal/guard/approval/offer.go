package approval

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/guard/grant"
)

// steadyLaunchers are the launchers that run no code from the working directory, unless an argument points there.
const steadyLaunchers = clients + " ssh scp rsync open xdg-open osascript tar zip sort find rg"

// A grantFinder works out which lasting grants can stand for a command.
type grantFinder struct {
	fileChecker
	skills []string // the folders of the run's skills
}

// openGrants returns the grants with any further arguments that would cover a call, and which of them the owner is offered.
// That is a skill's script, or a subcommand that only reads.
func (f grantFinder) openGrants(c call) (covering, offered []grant.Grant) {
	if s, isScript := scriptOf(c); isScript {
		digest, err := f.pin(s)
		if err != nil {
			return nil, nil
		}
		covering = []grant.Grant{{Kind: grant.Command, Target: s.head, AnyArgs: true, Digest: digest}}
		if f.skillOf(s) == "" {
			return covering, nil
		}
		return covering, covering
	}
	for _, start := range c.subcommands() {
		g := grant.Grant{Kind: grant.Command, Target: start.String(), AnyArgs: true}
		covering = append(covering, g)
		if offered == nil && start.onlyReads() {
			offered = []grant.Grant{g}
		}
	}
	return covering, offered
}

// exactGrant returns the grant of a whole command in its folder, if it would do the same whatever the model writes meanwhile.
func (f grantFinder) exactGrant(p *plainCommand, cmd Command) (g grant.Grant, ok bool) {
	if cmd.Stdin || slices.ContainsFunc(p.outputs, func(path string) bool { return !f.mayWrite(path) }) {
		return grant.Grant{}, false
	}
	g = grant.Grant{Kind: grant.Command, Target: p.String(), Dir: withoutLinks(cmd.Dir)}
	var digests []string
	for _, c := range p.calls {
		s, isScript := scriptOf(c)
		switch {
		case c.allowed != "" && c.allowed != isHarmless:
		case f.writable.areLeftByLink(c):
			return grant.Grant{}, false
		case isScript:
			digest, err := f.pin(s)
			if err != nil {
				return grant.Grant{}, false
			}
			digests = append(digests, digest)
		case !f.isSteady(c):
			return grant.Grant{}, false
		}
	}
	g.Digest = strings.Join(digests, " ")
	return g, true
}

// onceGrant returns the grant of one run of a command that can have no other.
func onceGrant(script string, cmd Command) grant.Grant {
	how := []string{"run on the host, once, in " + quote(cmd.Dir)}
	for _, pair := range cmd.Env {
		how = append(how, "with "+quote(pair))
	}
	if cmd.Stdin {
		how = append(how, "with input from the model")
	}
	return grant.Grant{Kind: grant.Action, Target: strings.Join(how, ", ") + ": " + script}
}

// isSteady reports whether a call that is no script runs nothing that the model can write.
func (f grantFinder) isSteady(c call) bool {
	args, literal := c.literalArgs()
	switch name := programName(c.path); {
	case c.path == "" || c.rewritable:
		return false
	case name == "curl" || name == "wget": // These can read further options from a file.
		return !slices.ContainsFunc(c.args, func(arg word) bool { return readsOptions(name, arg.text) })
	case !c.isLauncher(), literal && inList(scriptRunners, name) && slices.Equal(args, []string{"--version"}):
		return true
	case !literal || len(args) == 0:
		return false
	case name == "git":
		return f.isSteadyGit(c, args)
	default:
		readsFolder := slices.ContainsFunc(args, func(arg string) bool { return inList("compose build buildx bundle extension", arg) })
		return inList(steadyLaunchers, name) && !readsFolder && !f.writable.areNamedIn(c.dir, args)
	}
}

func readsOptions(program, arg string) bool {
	letter := map[string]string{"curl": "K", "wget": "i"}[program]
	return hasFlag([]string{arg}, letter) || strings.HasPrefix(arg, "--conf") || strings.HasPrefix(arg, "--input")
}

// isSteadyGit accepts everyday work on a repository that has no hooks, and no setting that names a program.
func (f grantFinder) isSteadyGit(c call, args []string) bool {
	if c.dir == "" {
		return false
	}
	top := workTreeOf(withoutLinks(c.dir))
	if top == "" || !hasInertConfig(filepath.Join(top, ".git")) {
		return false
	}
	hooks, _ := os.ReadDir(filepath.Join(top, ".git", "hooks")) // There need be no such folder.
	if slices.ContainsFunc(hooks, func(hook os.DirEntry) bool { return filepath.Ext(hook.Name()) != ".sample" }) {
		return false
	}
	// A folder that is named as a remote has hooks of its own.
	return inList("add commit status log diff", args[0]) || inList("push pull fetch", args[0]) && !f.writable.areNamedIn(c.dir, args)
}

// Grant returns the lasting grant that a command stands for, as an owner writes it. With [grant.AnyArgs] at its end, it is
// a script or a subcommand with any further arguments.
func (r *Rules) Grant(cmd Command) (grant.Grant, error) {
	text, anyArgs := strings.CutSuffix(strings.TrimSpace(cmd.Text), grant.AnyArgs)
	tree, err := parse(text)
	if err != nil {
		return grant.Grant{}, err
	}
	p, err := r.readPlain(tree, cmd)
	if err != nil {
		return grant.Grant{}, fmt.Errorf("the command has %w, so it can only be allowed once; put it in a script, and grant that", err)
	}
	if missing := slices.IndexFunc(p.calls, func(c call) bool { return c.path == "" }); missing >= 0 {
		return grant.Grant{}, fmt.Errorf("no program %.80q was found", p.calls[missing].name)
	}
	if len(p.calls) == 0 {
		return grant.Grant{}, errors.New("the command runs no program")
	}
	if anyArgs {
		return r.grants.openGrant(p)
	}
	g, ok := r.grants.exactGrant(p, cmd)
	if !ok {
		return grant.Grant{}, errors.New("what this command does depends on files that the model can change, so it can only be " +
			"allowed once; put it in a script outside the workspace, and grant that")
	}
	return g, nil
}

// openGrant returns the grant of all that starts with a command.
func (f grantFinder) openGrant(p *plainCommand) (grant.Grant, error) {
	c := p.calls[0]
	covering, _ := f.openGrants(c)
	s, isScript := scriptOf(c)
	switch {
	case len(p.calls) > 1 || len(p.outputs) > 0:
	case isScript && len(covering) == 0:
		return grant.Grant{}, fmt.Errorf("the model can rewrite %s, or it is too large to check for changes", s.path)
	case isScript && len(c.args) == s.words, !isScript && len(covering) > 0 && covering[len(covering)-1].Target == c.String():
		return covering[len(covering)-1], nil
	}
	return grant.Grant{}, fmt.Errorf("only one script or one subcommand can have any arguments, such as 'gh pr list%s'", grant.AnyArgs)
}
