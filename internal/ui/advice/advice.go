// Package advice finds what a workspace wastes or gets wrong, and what mending that would save in a month of the agent's own use.
// It changes nothing and calls no model. Where a rule cannot be sure it says nothing, since false alarms teach people to ignore advice.
package advice

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/base/tokenizer"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/ui/bill"
)

// A Kind is a sort of finding.
type Kind string

// The kinds.
const (
	Duplicate   Kind = "duplicate"   // The prompt has the same text twice.
	Reread      Kind = "reread"      // A file orders the model to read one that is injected.
	MissingPath Kind = "missingPath" // A file sends the model to a path that does not exist.
	MissingTool Kind = "missingTool" // A file names a tool or a command that the agent does not have.
	UnusedSkill Kind = "unusedSkill" // A skill in the catalog was not used for 30 days.
)

// A Report has all the findings for one agent.
type Report struct {
	Findings []Finding `json:"findings"` // the greatest saving first
	// Saving is that of all the findings, with each line counted once.
	Saving Saving `json:"saving"`
	Basis  Basis  `json:"basis"`
}

// A Finding is one thing to mend.
type Finding struct {
	Kind Kind `json:"kind"`
	// File is a bootstrap file, and Lines count from 1 in it. A skill has neither.
	File  string `json:"file,omitempty"`
	Lines []int  `json:"lines,omitempty"`
	// Subject is the skill, path or tool, or the other file.
	Subject string `json:"subject"`
	// Text says what is wrong, in words that follow the place.
	Text string `json:"text"`
	// Tokens is what the lines, or the skill's entry, add to each request that holds them. A line counts for one finding only.
	Tokens int `json:"tokens"`
	// Steps counts the requests on record that were made only because of it.
	Steps  int    `json:"steps"`
	Saving Saving `json:"saving"`

	// wasted reports whether a tool call was made because of it. It may be nil.
	wasted func(store.AuditEvent) bool
}

// A Saving is an estimate for 30 days.
type Saving struct {
	Tokens int      `json:"tokens"`         // at the full price of input
	Cost   *float64 `json:"cost,omitempty"` // US dollars; nil if no price is known
}

// A Basis is the use that savings are worked out from.
type Basis struct {
	// Requests were made in the last Days days, which are fewer than 30 while the agent is new.
	Requests int `json:"requests"`
	Days     int `json:"days"`
	// Assumed says that no request is on record, so that a typical day stands in.
	Assumed bool `json:"assumed"`
	// SkillsJudged says that the record is long enough to call a skill unused.
	SkillsJudged bool `json:"skillsJudged"`
}

// ErrShared refuses a report that others could read.
var ErrShared = errors.New("advice quotes private files, so ask for it in a private conversation")

// New examines the files and skills of a private conversation's next turn.
func New(ctx context.Context, s *agent.Session) (Report, error) {
	if s.Audience.Shared {
		return Report{}, ErrShared
	}
	preview, err := s.Preview(ctx, "")
	if err != nil {
		return Report{}, err
	}
	used, err := loadUsage(ctx, s, preview.Draft)
	if err != nil {
		return Report{}, err
	}
	files := parseFiles(preview.Files, preview.Draft.Prompt.Files)
	tools := toolbox{offered: preview.Tools, known: preview.AllTools}
	findings := slices.Concat(duplicates(files), rereads(files), tools.missing(files))
	if !preview.Starter && !preview.Policy.Sandboxed { // A sandbox has paths of its own.
		host := folder{fsys: os.DirFS(s.Agent.Workspace), resolve: preview.Env.Access.HostPath}
		findings = append(findings, host.missing(files)...)
	}
	findings = append(findings, unusedSkills(preview.Skills, preview.Draft.Prompt.Catalog, used)...)
	return price(findings, files, used), nil
}

// price works out the savings. A line or a request that two findings share counts for the first.
func price(findings []Finding, files []file, used *usage) Report {
	type place struct {
		file string
		line int
	}
	counted, total := map[place]bool{}, bill.Amount{}
	for i := range findings {
		f := &findings[i]
		for _, number := range f.Lines {
			if at := (place{f.File, number}); !counted[at] {
				counted[at] = true
				f.Tokens += tokenizer.Count(textAt(files, f.File, number) + "\n")
			}
		}
		var steps bill.Amount
		f.Steps, steps = used.takeSteps(f.wasted)
		saved := used.perToken(f.File).Times(float64(f.Tokens)).Plus(steps)
		f.Saving, total = used.monthly(saved), total.Plus(saved)
	}
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Compare(b.Saving.Tokens, a.Saving.Tokens) })
	return Report{Findings: append([]Finding{}, findings...), Saving: used.monthly(total), Basis: used.Basis}
}
