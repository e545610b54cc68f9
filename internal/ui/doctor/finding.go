package doctor

import (
	"cmp"
	"slices"
	"strings"
)

// A Kind says what is the matter.
type Kind string

// The kinds of finding.
const (
	Broken      Kind = "broken"      // something that is switched on cannot work
	Lost        Kind = "lost"        // it worked in OpenClaw, and chela does without it
	Ungranted   Kind = "ungranted"   // a job will stop and ask for a grant
	Unsafe      Kind = "unsafe"      // a guard is off, or a secret is exposed
	Retiring    Kind = "retiring"    // a model's provider will soon stop serving it, or was to have stopped
	Cut         Kind = "cut"         // the model gets only part of it
	Skipped     Kind = "skipped"     // the model gets none of it, or a setting is passed over
	Unsupported Kind = "unsupported" // chela does not read the setting
	Costly      Kind = "costly"
)

// kinds are in the order of a report, the gravest first. What a switch from OpenClaw loses comes before all else.
var kinds = []Kind{Broken, Lost, Ungranted, Unsafe, Retiring, Cut, Skipped, Unsupported, Costly}

// A Finding is one matter. Its texts are plain, with commands in backquotes, and hold no secret.
type Finding struct {
	Kind    Kind   `json:"kind"`
	Subject string `json:"subject"` // a file, a config key, a skill, a model…
	Problem string `json:"problem"`
	Fix     string `json:"fix"`
	// Agents are those that it concerns, if not all that were checked.
	Agents []string `json:"agents,omitempty"`
	// Keys are all the config keys that it is about, where Problem names only some.
	Keys []string `json:"keys,omitempty"`

	isLoss bool
}

// An identity is the same for findings that say the same.
type identity struct {
	kind                  Kind
	subject, problem, fix string
}

func (f Finding) identity() identity { return identity{f.Kind, f.Subject, f.Problem, f.Fix} }

func (f Finding) rank() int {
	if f.isLoss {
		return slices.Index(kinds, f.Kind) - len(kinds)
	}
	return slices.Index(kinds, f.Kind)
}

// Title is the subject, with the agents that it is limited to.
func (f Finding) Title() string {
	if len(f.Agents) == 0 {
		return f.Subject
	}
	return f.Subject + " (agent " + strings.Join(f.Agents, ", ") + ")"
}

// A Report is the outcome of a check.
type Report struct {
	OK       bool      `json:"ok"` // nothing is Broken
	Findings []Finding `json:"findings"`
	// Trials are the exchanges that [Live] made.
	Trials []Trial `json:"trials,omitzero"`
}

// Gravest returns the report with only what is broken or lost.
func (r Report) Gravest() Report {
	r.Findings = slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool { return f.Kind != Broken && f.Kind != Lost })
	return r
}

// Merge returns the report with the trials of another, and with those of its findings that are new.
func (r Report) Merge(other Report) Report {
	findings := slices.Clone(r.Findings)
	for _, f := range other.Findings {
		if !slices.ContainsFunc(r.Findings, func(known Finding) bool { return known.identity() == f.identity() }) {
			findings = append(findings, f)
		}
	}
	merged := newReport(findings)
	merged.Trials = slices.Concat(r.Trials, other.Trials)
	return merged
}

// newReport puts findings in order, the gravest first.
func newReport(findings []Finding) Report {
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Compare(a.rank(), b.rank()) })
	broken := slices.ContainsFunc(findings, func(f Finding) bool { return f.Kind == Broken })
	return Report{OK: !broken, Findings: append([]Finding{}, findings...)}
}
