package report

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/store"
)

// An Audit is a part of the audit record, oldest first.
type Audit struct {
	Events []store.AuditEvent `json:"events"`
}

// NewAudit gives the events' times in a zone.
func NewAudit(events []store.AuditEvent, zone *time.Location) Audit {
	a := Audit{Events: append([]store.AuditEvent{}, events...)}
	for i := range a.Events {
		a.Events[i].At = a.Events[i].At.In(zone)
	}
	return a
}

// Text gives each event a line, and its detail another.
func (a Audit) Text() string {
	if len(a.Events) == 0 {
		return "Nothing is on record.\n"
	}
	var out strings.Builder
	for _, e := range a.Events {
		who := e.Key
		if e.Sender != "" {
			who += " from " + escaped(e.Sender)
		}
		fmt.Fprintf(&out, "%s  %-8s  %s  %s %s\n", e.At.Format(time.DateTime), e.Outcome, who, escaped(e.Tool), escaped(e.Input))
		if e.Detail != "" {
			fmt.Fprintf(&out, "    %s\n", escaped(e.Detail))
		}
	}
	return out.String()
}

// escaped spells out the characters that could start a false line in the record, or hide part of one.
func escaped(text string) string {
	var out strings.Builder
	for _, r := range text {
		if strconv.IsPrint(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}
