package report

import (
	"fmt"
	"strings"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/hooks"
	"github.com/chela-agent/chela/workspace"
)

// A HookList has every hook that was found, in the order in which they run.
type HookList struct {
	Hooks []hooks.Hook `json:"hooks"`
}

// NewHookList lists a set.
func NewHookList(set *hooks.Set) HookList {
	list := HookList{}
	for _, h := range set.Hooks {
		h.Events = append([]string{}, h.Events...)
		list.Hooks = append(list.Hooks, h)
	}
	return list
}

// Text returns the list as a table.
func (l HookList) Text() string {
	t := newTable("<<<<", "Hook", "Source", "Events", "Runs")
	for _, h := range l.Hooks {
		runs := "yes"
		if h.Broken {
			runs = "FAILS: " + h.Reason
		} else if !h.Eligible {
			runs = "no: " + h.Reason
		}
		t.row(h.Name, string(h.Source), strings.Join(h.Events, " "), runs)
	}
	return t.String()
}

// HookRuns say what each agent:bootstrap hook did.
type HookRuns []HookRun

// A HookRun is one hook's work on the bootstrap files.
type HookRun struct {
	Name    string             `json:"name"`
	Changes []workspace.Change `json:"changes"`
	Output  string             `json:"output"` // the end of what it printed
}

// NewHookRuns describes the hooks that made a preview's files.
func NewHookRuns(p agent.Preview) HookRuns {
	runs := HookRuns{}
	for _, ran := range p.HookRuns {
		run := HookRun{Name: ran.Hook, Changes: []workspace.Change{}, Output: ran.Output}
		for _, change := range p.HookChanges {
			if change.Hook == ran.Hook {
				run.Changes = append(run.Changes, change)
			}
		}
		runs = append(runs, run)
	}
	return runs
}

// Text returns a line for each change, and for each line that a hook printed.
func (runs HookRuns) Text() string {
	var text strings.Builder
	for _, run := range runs {
		if len(run.Changes) == 0 {
			fmt.Fprintf(&text, "Hook %s changed nothing.\n", run.Name)
		}
		for _, c := range run.Changes {
			size := number(c.CharsBefore + c.CharsAfter)
			if c.Kind == "changed" {
				size = "from " + number(c.CharsBefore) + " to " + number(c.CharsAfter)
			}
			fmt.Fprintf(&text, "Hook %s %s %s: %s characters.\n", run.Name, c.Kind, c.File, size)
		}
		for line := range strings.Lines(run.Output) {
			fmt.Fprintf(&text, "Hook %s printed: %s\n", run.Name, strings.TrimSuffix(line, "\n"))
		}
	}
	return text.String()
}
