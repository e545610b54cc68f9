package openclaw

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/base/whitespace"
)

// A Result is what became of each thing in an OpenClaw state folder.
type Result struct {
	From   string `json:"from"`
	DryRun bool   `json:"dryRun"`
	Items  []Item `json:"items"`
}

// Count returns how many items had an outcome, of a kind or, for "", of any.
func (r Result) Count(kind Kind, outcome Outcome) (n int) {
	for _, item := range r.Items {
		if item.Outcome == outcome && cmp.Or(kind, item.Kind) == item.Kind {
			n++
		}
	}
	return n
}

// Text names each item that has a note, under that note, and ends with the totals.
func (r Result) Text() string {
	if len(r.Items) == 0 {
		return "There is nothing to import in " + r.From + ".\n"
	}
	const row = "%-13v %8v %8v %10v %8v %7v\n"
	var totals strings.Builder
	fmt.Fprintf(&totals, row, "", "Imported", "Updated", "Unchanged", "Skipped", "Failed")
	for _, kind := range []Kind{Conversation, Job, Pairing, Approvals, Other} {
		if slices.ContainsFunc(r.Items, func(item Item) bool { return item.Kind == kind }) {
			fmt.Fprintf(&totals, row, strings.TrimSuffix(string(kind), "s")+"s",
				r.Count(kind, Imported), r.Count(kind, Updated), r.Count(kind, Unchanged), r.Count(kind, Skipped), r.Count(kind, Failed))
		}
	}
	end := "Nothing in " + r.From + " was changed.\n"
	if r.DryRun {
		end = "This was a dry run on " + r.From + ": nothing was stored.\n"
	}
	return r.notes() + totals.String() + "\n" + end
}

func (r Result) notes() string {
	var headings []string
	names := map[string][]string{}
	for _, item := range r.Items {
		for _, note := range item.Notes {
			heading := strings.ToUpper(string(item.Outcome[:1])) + string(item.Outcome[1:]) + ": " + whitespace.Collapse(note)
			if names[heading] == nil {
				headings = append(headings, heading)
			}
			name := item.Name
			if item.Kind != Other {
				name = string(item.Kind) + " " + name
			}
			if item.SessionID != "" {
				name += ", session " + item.SessionID
			}
			names[heading] = append(names[heading], whitespace.Collapse(name))
		}
	}
	var out strings.Builder
	for _, heading := range headings {
		fmt.Fprintf(&out, "%s\n  %s\n\n", heading, strings.Join(names[heading], "\n  "))
	}
	return out.String()
}
