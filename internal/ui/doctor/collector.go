package doctor

import (
	"fmt"
	"slices"
	"strings"
)

// A collector gathers the findings of some checks.
type collector struct {
	mask     func(string) string
	findings []Finding
	seen     map[identity]bool
}

func newCollector(mask func(string) string) *collector {
	return &collector{mask: mask, seen: map[identity]bool{}}
}

func (c *collector) add(kind Kind, subject, problem, fix string) {
	c.put(Finding{Kind: kind, Subject: subject, Problem: problem, Fix: fix})
}

// addLoss reports something that worked in OpenClaw, which a report opens with.
func (c *collector) addLoss(kind Kind, subject, problem, fix string) {
	c.put(Finding{Kind: kind, Subject: subject, Problem: problem, Fix: fix, isLoss: true})
}

// addError reports an error of the form "cause: fix" or "cause; fix" where the
// fix starts with one of chela's usual verbs, and else gives the fallback.
func (c *collector) addError(kind Kind, subject, text, fallback string) {
	verbs := []string{"set", "use", "remove", "shorten", "write", "install", "put", "run"}
	for i := 0; i+2 < len(text); i++ {
		verb, _, _ := strings.Cut(text[i+2:], " ")
		if (text[i:i+2] == ": " || text[i:i+2] == "; ") && slices.Contains(verbs, verb) {
			c.add(kind, subject, text[:i], text[i+2:])
			return
		}
	}
	c.add(kind, subject, text, fallback)
}

// put masks a finding's secrets, and adds it unless it is a repeat.
func (c *collector) put(f Finding) {
	f.Subject, f.Problem, f.Fix = c.mask(f.Subject), c.mask(f.Problem), c.mask(f.Fix)
	if !c.seen[f.identity()] {
		c.seen[f.identity()] = true
		c.findings = append(c.findings, f)
	}
}

// someOf joins the first few of a list, and counts the rest.
func someOf(names []string) string {
	const maxNames = 4
	if len(names) <= maxNames+1 {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:maxNames], ", "), len(names)-maxNames)
}
