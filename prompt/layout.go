package prompt

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A CustomSection is a section that the caller writes. It takes the place of the
// built-in section of its name, if there is one, and otherwise comes last.
type CustomSection struct {
	// Name is the section's heading. Of two custom sections with one name, the later wins.
	Name string
	// Body is trimmed and passed through [Escape]. A blank one leaves the section out.
	Body string
	// Setting says that Body is a current value, such as a mode, so that a new one
	// retracts nothing. The window package then announces a change and keeps the cache.
	Setting bool
}

// A slot is a place in the prompt, and the function that writes its text.
type slot struct {
	name    string
	present bool
	write   func()
}

// keepsBuiltin reports whether the caller has neither dropped nor replaced a built-in section.
func (p *Params) keepsBuiltin(name string) bool {
	replaced := slices.ContainsFunc(p.Sections, func(s CustomSection) bool { return s.Name == name })
	return p.Mode != None && !replaced && !slices.Contains(p.Omit, name)
}

// layout applies the caller's changes to the built-in sections. A name that
// matches no section is reported, and the other changes still apply.
func (b *builder) layout() ([]slot, error) {
	slots := b.builtins()
	for _, s := range b.Sections {
		body := Escape(strings.TrimSpace(s.Body))
		custom := slot{s.Name, body != "", func() { b.body(s.Name, body) }}
		if i := indexOf(slots, s.Name); i >= 0 {
			slots[i] = custom
		} else {
			slots = append(slots, custom)
		}
	}

	var unknown []string
	for _, name := range slices.Concat(b.Omit, b.Order) {
		if indexOf(slots, name) < 0 {
			unknown = append(unknown, name)
		}
	}
	slots = slices.DeleteFunc(slots, func(s slot) bool {
		return !s.present || slices.Contains(b.Omit, s.name) || b.Mode == None && s.name != IdentitySection
	})
	if len(b.Order) > 0 {
		slices.SortStableFunc(slots, func(x, y slot) int { return cmp.Compare(b.rank(x.name), b.rank(y.name)) })
	}
	if unknown != nil {
		return slots, fmt.Errorf("the prompt has no section named %q to omit or order", unknown)
	}
	return slots, nil
}

// rank sorts the identity first, then the sections that [Params.Order] names, and then the rest.
func (b *builder) rank(name string) int {
	if i := slices.Index(b.Order, name); i >= 0 {
		return i
	}
	if name == IdentitySection {
		return -1
	}
	return len(b.Order)
}

func indexOf(slots []slot, name string) int {
	return slices.IndexFunc(slots, func(s slot) bool { return s.name == name })
}
