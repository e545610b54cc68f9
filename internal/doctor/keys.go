package doctor

import (
	"fmt"
	"strings"
)

// keys gives each likely slip a finding, and the other unread keys one between them, as OpenClaw's configs have many.
func (e *exam) keys() {
	var unread []string
	for _, key := range e.Config.Unsupported() {
		if key.Hint == "" {
			unread = append(unread, key.Key)
			continue
		}
		e.add(Unsupported, key.Key, fmt.Sprintf("is not a key that chela reads (%s:%d)", key.File, key.Line), "rename it to "+key.Hint+", if that was meant")
	}
	if len(unread) > 0 {
		e.add(Unsupported, "config keys", "these have no effect in chela: "+strings.Join(unread, ", "), "remove them, unless OpenClaw reads this config too")
	}
	for _, fault := range e.Config.WrongValues() {
		place, problem, _ := strings.Cut(fault.Error(), ": ")
		e.add(Broken, place, problem, "correct the value; what reads it fails until then")
	}
}

// drift reports the changes to OpenClaw's config that chela's copy of it lacks.
func (e *exam) drift() {
	if d := e.Config.Drift(); d.Notice() != "" {
		e.explain(d.Notice())
		e.add(Broken, d.Original, d.Problem(), d.Fix())
	}
}
