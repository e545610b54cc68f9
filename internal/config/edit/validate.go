package edit

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/base/json5"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/config/tree"
)

// validate refuses a revision that brings a fault. Those that the config
// already has may stay, so that they can be put right one by one.
func (r *Revision) validate() error {
	before, after := r.Before.wrongValues(), r.After.wrongValues()
	// A fault that stops the loading hides those after it, which would then seem new.
	if r.Before.fault == nil {
		before, after = append(before, r.Before.faults()...), append(after, r.After.faults()...)
	}
	for _, key := range r.Unread() {
		if key.Hint != "" {
			return errors.New(key.String())
		}
	}
	known := map[string]bool{}
	for _, fault := range before {
		known[withoutLine(fault)] = true
	}
	i := slices.IndexFunc(after, func(fault error) bool { return !known[withoutLine(fault)] })
	if i < 0 {
		return nil
	}
	fault := withoutLine(after[i])
	if slices.ContainsFunc(r.Changes, r.fillsVariable) { // The fault may quote the variable, which may be a secret.
		key, _, _ := strings.Cut(fault, ": ")
		fault = key + ": with its variables filled in, this is not a value that the key takes"
	}
	return errors.New(fault)
}

func (r *Revision) fillsVariable(c tree.Change) bool {
	return tree.AnyIn(c.New, func(v *json5.Value) bool {
		filled, err := r.After.source.Env.Expand(v.Text)
		return err == nil && filled != v.Text
	})
}

func (d *Document) wrongValues() []error {
	return d.source.Checker(config.Schema(d.source.Host)).WrongValues()
}

// faults lists what keeps the config from loading, or else what would switch a part off, stop an agent's turn or be warned of.
func (d *Document) faults() (faults []error) {
	if d.fault != nil {
		return []error{d.fault}
	}
	faults = d.config.Faults()
	for _, id := range d.config.Agents.IDs() {
		agent, err := d.config.Agents.Get(id)
		if err != nil {
			faults = append(faults, err)
		}
		for _, warning := range agent.Warnings {
			faults = append(faults, errors.New(warning))
		}
	}
	return faults
}

// withoutLine cuts "file:line: " from a fault, since an edit moves lines and a draft is in no file.
func withoutLine(fault error) string {
	return regexp.MustCompile(`^.*?:\d+: `).ReplaceAllString(fault.Error(), "")
}
