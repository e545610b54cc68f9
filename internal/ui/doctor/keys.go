package doctor

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/config"
)

// keys gives each likely slip a finding, and the other unread keys one between them, as OpenClaw's configs have many.
// Those of a missing feature are left to [exam.features].
func (e *exam) keys() {
	missing := e.session.Runtime.Config.MissingFeatures()
	var unread []string
	for _, key := range e.session.Runtime.Config.Unsupported() {
		switch {
		case slices.ContainsFunc(missing, func(m config.MissingFeature) bool { return m.Covers(key.Key) }):
		case key.Hint == "":
			unread = append(unread, key.Key)
		default:
			problem := fmt.Sprintf("is not a key that chela reads (%s:%d)", key.File, key.Line)
			e.add(Unsupported, key.Key, problem, "rename it to "+key.Hint+", if that was meant")
		}
	}
	if len(unread) > 0 {
		e.put(Finding{
			Kind: Unsupported, Subject: "config keys", Problem: "these have no effect in chela: " + someOf(unread),
			Fix: "none is needed; `chela doctor --json` lists them all", Keys: unread,
		})
	}
	for _, fault := range e.session.Runtime.Config.Faults() {
		place, problem, _ := strings.Cut(fault.Error(), ": ")
		e.add(Broken, place, problem, "correct the value; what reads it fails until then")
	}
}
