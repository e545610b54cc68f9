package approval

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/chela-agent/chela/internal/guard/grant"
)

// A Command is what the model wants run on the host.
type Command struct {
	Text string
	Dir  string // absolute
	// Env are the NAME=value pairs that the model asks for, beyond what every
	// command gets.
	Env []string
	// Path is the PATH that every command gets.
	Path string
	// Shared says that someone other than an owner sent the message or may
	// read the reply.
	Shared bool
	// Stdin says that the model may write to the command while it runs.
	Stdin bool
	// Alone says that there is nobody to ask, so that askFallback decides.
	Alone bool
	// Held are the run's grants of commands.
	Held []grant.Grant
}

// An Action is what is to happen to a command.
type Action int

// The actions.
const (
	Deny Action = iota
	Ask
	Run
)

// A Verdict is what the rules say of a command.
type Verdict struct {
	Action Action
	// Reason says why, and which setting decided; for Deny, also what to do instead.
	Reason string
	// Script is what is to run in place of the command's text; "" for Deny.
	Script string
	// Grants are, for Run, the held grants that it relies on and, for Ask, those that a yes gives.
	Grants []grant.Grant
	// Named says that it runs unasked because the owner named it, and not just because it is harmless.
	Named bool

	listed bool // it would run unasked, but for ask "always"
}

// An allowance is why a call may run without a grant.
type allowance string

const (
	isSafeBin  allowance = "in tools.exec.safeBins"
	isOwn      allowance = "one of chela's read-only commands"
	isStandIn  allowance = "the rules of the run's tools decide on it"
	isListed   allowance = "on the allowlist"
	isHarmless allowance = "it only reads what the run can see anyway"
)

// Judge decides on a command. It looks at the disk, and changes nothing.
func (r *Rules) Judge(cmd Command) Verdict {
	switch {
	case r.options.Exec.Off != "":
		return denied(r.options.Exec.Off, "Do without commands, or tell the user.")
	case r.Security.Value == "deny":
		return denied("no command may run on the host: "+describe(r.Security, "security"), "Do without commands, or tell the user.")
	}
	tree, err := parse(cmd.Text)
	// With no allowlist to check, it is for the shell to say what is valid.
	if err != nil && (r.Security.Value != "full" || !errors.Is(err, errSyntax)) {
		return denied(err.Error(), "Correct it, or write it to a file and run that.")
	}
	if r.Security.Value == "full" && r.Ask.Value != "always" {
		script := r.programs.withProgramPaths(cmp.Or(tree, &syntax.File{}), cmd, func(name string) bool { return name == selfName })
		return Verdict{Action: Run, Reason: describe(r.Security, "security"), Script: script}
	}
	v := Verdict{Script: cmd.Text}
	if tree != nil {
		v = r.check(tree, cmd)
	}
	return r.applyAsk(v, cmd)
}

// applyAsk gives a checked command its action.
func (r *Rules) applyAsk(v Verdict, cmd Command) Verdict {
	switch {
	case len(v.Script) > maxBytes:
		return denied(errTooLong.Error(), "Write it to a file and run that.")
	case r.Ask.Value == "always":
		once := []grant.Grant{onceGrant(v.Script, cmd)}
		return Verdict{Action: Ask, Reason: describe(r.Ask, "ask"), Script: v.Script, Grants: once, listed: v.listed}
	case v.listed:
		v.Action = Run
	case r.Ask.Value == "off":
		return denied(v.Reason+"; "+describe(r.Ask, "ask"), r.advice(cmd, v.Grants))
	case len(v.Grants) == 0:
		v.Action, v.Grants = Ask, []grant.Grant{onceGrant(v.Script, cmd)}
	default:
		v.Action = Ask
	}
	return v
}

// check compares a command with the allowlist and the grants. It leaves Action unset.
func (r *Rules) check(tree *syntax.File, cmd Command) Verdict {
	p, err := r.readPlain(tree, cmd)
	if len(cmd.Env) > 0 {
		err = errors.New("variables of its own")
	}
	if err != nil {
		reason := r.whyAsked(fmt.Sprintf("the command has %v, which no allowlist covers", err))
		return Verdict{Reason: reason, Script: r.programs.withProgramPaths(tree, cmd, func(string) bool { return true })}
	}
	missed := slices.DeleteFunc(slices.Clone(p.calls), func(c call) bool { return c.allowed != "" })
	switch {
	case len(missed) == 0 && len(p.outputs) == 0 && (!cmd.Shared || !p.changesDir):
		return passed(p, nil)
	case cmd.Shared:
		return Verdict{Script: p.String(), Reason: r.whyAsked("others can read this conversation, so only safe bins run unasked")}
	}
	return r.checkGrants(p, missed, cmd)
}

// checkGrants looks for grants of each call that missed the allowlist, or of the whole command. Failing that, it
// offers the former if every such call has one, and else the latter.
func (r *Rules) checkGrants(p *plainCommand, missed []call, cmd Command) Verdict {
	isHeld := func(g grant.Grant) bool { return slices.Contains(cmd.Held, g) }
	var each []grant.Grant
	hasEach := len(p.outputs) == 0
	for _, c := range missed {
		covering, offered := r.grants.openGrants(c)
		if at := slices.IndexFunc(covering, isHeld); at >= 0 {
			offered = covering[at : at+1]
		}
		hasEach = hasEach && len(offered) > 0
		if hasEach && !slices.Contains(each, offered[0]) {
			each = append(each, offered[0])
		}
	}
	if hasEach && !slices.ContainsFunc(each, func(g grant.Grant) bool { return !isHeld(g) }) {
		return passed(p, each)
	}
	v := Verdict{Script: p.String(), Reason: r.whyAsked(cmp.Or(r.whyMissed(missed), "the command writes to a file"))}
	exact, hasExact := r.grants.exactGrant(p, cmd)
	switch {
	case hasExact && isHeld(exact):
		return Verdict{Script: v.Script, Reason: isGranted, Grants: []grant.Grant{exact}, Named: true, listed: true}
	case hasEach:
		v.Script, v.Grants = p.guarded.String(), each
	case hasExact:
		v.Grants = []grant.Grant{exact}
	}
	return v
}

const isGranted = "granted by the owner"

// passed returns the verdict on a command whose calls are all allowed, or covered by some grants.
func passed(p *plainCommand, grants []grant.Grant) Verdict {
	v := Verdict{Script: p.guarded.String(), Grants: grants, listed: true}
	var reasons []string
	for _, c := range p.calls {
		v.Named = v.Named || c.allowed == "" || c.allowed == isListed
		if reason := cmp.Or(string(c.allowed), isGranted); !slices.Contains(reasons, reason) {
			reasons = append(reasons, reason)
		}
	}
	v.Reason = cmp.Or(strings.Join(reasons, ", "), "it runs no program")
	return v
}

// whyAllowed returns why a call may run without a grant, or "" if it may not.
func (r *Rules) whyAllowed(c call, shared bool) allowance {
	switch {
	case c.path == "":
		return ""
	case r.isSafeBin(c):
		return isSafeBin
	case shared:
		return ""
	case r.isReadOnly(c):
		return isOwn
	case c.standIn:
		return isStandIn
	case r.allowlist.covers(c):
		return isListed
	case !r.Security.IsSet() && r.files.isHarmless(c): // An owner who has chosen a security has said what may run.
		return isHarmless
	}
	return ""
}

// whyAsked adds to a command's fault the setting under which that matters. To a contained run, only leaving does.
func (r *Rules) whyAsked(fault string) string {
	if r.options.Contained && !r.Security.IsSet() {
		return "it would run on the host, with all the owner's rights"
	}
	if r.options.Uncontainable {
		return "this machine cannot contain commands (chela doctor says how to mend that), and " + fault
	}
	return fault + " (" + describe(r.Security, "security") + ")"
}

func (r *Rules) whyMissed(missed []call) string {
	const most = 5
	var reasons []string
	for _, c := range missed {
		reason := fmt.Sprintf("%.200s is not on the allowlist", c.path)
		switch {
		case c.path == "":
			reason = fmt.Sprintf("no program %.80q was found", c.name)
		case c.rewritable:
			reason += " and can be rewritten from the workspace"
		case slices.Contains(r.options.Exec.SafeBins.Value, c.name):
			reason += ", and is a safe bin only as the system's own filter of standard input"
		}
		if len(reasons) == most {
			return strings.Join(reasons, "; ") + "; and more"
		}
		if !slices.Contains(reasons, reason) {
			reasons = append(reasons, reason)
		}
	}
	return strings.Join(reasons, "; ")
}

func denied(why, advice string) Verdict { return Verdict{Reason: why + ". " + advice} }
