package command

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/config"
)

// models lists the models that the config names and the conversation may use, of one provider if the argument names it.
func (c call) models() (string, error) {
	s := c.session
	current, err := s.Models("")
	if err != nil {
		return "", err
	}
	var refs []config.ModelRef
	var lines []string
	for _, ref := range slices.Concat(current, []config.ModelRef{s.Agent.Model}, s.Agent.Fallbacks, s.Runtime.Config.Models.Choices()) {
		if !slices.Contains(refs, ref) && (c.argument == "" || strings.EqualFold(ref.Provider, c.argument)) {
			refs, lines = append(refs, ref), append(lines, c.modelLine(ref, ref == current[0]))
		}
	}
	if len(lines) == 0 {
		return "", Misuse(fmt.Sprintf("the config names no model of %.40q; /models lists all", c.argument))
	}
	return strings.Join(lines, "\n") + "\n\n`/model NAME` switches this conversation.", nil
}

func (c call) modelLine(ref config.ModelRef, inUse bool) string {
	catalog := c.session.Runtime.Models
	var notes []string
	if inUse {
		notes = append(notes, "in use")
	}
	for _, alias := range catalog.Config.Models.Aliases() {
		if alias.Model == ref {
			notes = append(notes, "alias `"+alias.Name+"`")
		}
	}
	if price := catalog.Lookup(c.session.Agent, ref).Price; price.Input > 0 {
		notes = append(notes, fmt.Sprintf("$%g in and $%g out, a million tokens", price.Input, price.Output))
	}
	if catalog.Check(c.session.Agent, ref) != nil {
		notes = append(notes, "cannot be used (`chela doctor` says why)")
	}
	return strings.TrimSuffix("- `"+ref.String()+"`: "+strings.Join(notes, "; "), ": ")
}

func (c call) tools() (string, error) {
	preview, err := c.session.Preview(c.ctx, "")
	lines := make([]string, len(preview.Tools))
	for i, t := range preview.Tools {
		lines[i] = "- `" + t.Name + "`: " + t.Summary
	}
	return cmp.Or(strings.Join(lines, "\n"), "This conversation has no tools."), err
}
