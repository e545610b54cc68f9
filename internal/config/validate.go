package config

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/base/json5"
)

// validate refuses a revision that brings a fault. Those that the config
// already has may stay, so that they can be put right one by one.
func (r *Revision) validate() error {
	before, after := r.Before.config.WrongValues(), r.After.config.WrongValues()
	if r.Before.fault == nil { // which would hide those after it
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
	if slices.ContainsFunc(r.Changes, r.fillsVariable) { // the fault may quote it, and it may be a secret
		key, _, _ := strings.Cut(fault, ": ")
		fault = key + ": with its variables filled in, this is not a value that the key takes"
	}
	return errors.New(fault)
}

func (r *Revision) fillsVariable(c Change) bool {
	return anyIn(c.New, func(v *json5.Value) bool {
		filled, err := r.After.config.env.expand(v.Text)
		return err == nil && filled != v.Text
	})
}

// faults lists what keeps the config from loading, or else what would stop an agent's turn or be warned of.
func (d *Document) faults() (faults []error) {
	if d.fault != nil {
		return []error{d.fault}
	}
	for _, id := range d.config.AgentIDs() {
		agent, err := d.config.Agent(id)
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
