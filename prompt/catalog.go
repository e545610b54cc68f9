package prompt

import (
	"slices"
	"sort"
	"strings"
)

// A Catalog says which skills the prompt lists.
type Catalog struct {
	Entries []CatalogEntry // for the first of [Params.Skills]
	Omitted int            // how many of the last did not fit
}

// A CatalogEntry is one skill's line.
type CatalogEntry struct {
	Name      string
	Text      string
	Shortened bool
}

// shortestDescription is the length below which a description no longer tells
// the model when to use a skill, so that leaving one out is the better trade.
const shortestDescription = 40

// Entry returns the skill's line in a catalog that has room for all of it.
func (s Skill) Entry() string { return s.escaped().line() }

func (s Skill) escaped() Skill {
	return Skill{xmlText(s.Name), xmlText(s.Description), xmlText(s.Location)}
}

func (s Skill) line() string {
	return "<skill><name>" + s.Name + "</name><description>" + s.Description + "</description><location>" + s.Location +
		"</location></skill>"
}

func xmlText(text string) string {
	text = strings.ReplaceAll(unbroken(text), "&", "&amp;")
	return strings.ReplaceAll(strings.ReplaceAll(text, "<", "&lt;"), ">", "&gt;")
}

// fitCatalog lists as many skills as fit with the shortest descriptions, then
// gives those descriptions the greatest common length that still fits. The
// room is in characters, and a maxEntries of zero means any number.
func fitCatalog(skills []Skill, room, maxEntries int) Catalog {
	frame := len(Skill{}.line() + "\n")
	var listed []Skill
	var lengths []int
	reserved := 0
	for _, s := range skills {
		s = s.escaped()
		fixed, length := frame+chars(s.Name)+chars(s.Location), chars(s.Description)
		least := min(length, shortestDescription)
		if fixed+least > room-reserved || maxEntries > 0 && len(listed) == maxEntries {
			break
		}
		room, reserved = room-fixed, reserved+least
		listed, lengths = append(listed, s), append(lengths, length)
	}

	longest := commonLimit(lengths, room)
	catalog := Catalog{Entries: make([]CatalogEntry, len(listed)), Omitted: len(skills) - len(listed)}
	for i, s := range listed {
		if lengths[i] > longest {
			s.Description = shortenXML(s.Description, longest)
		}
		catalog.Entries[i] = CatalogEntry{skills[i].Name, s.line(), lengths[i] > longest}
	}
	return catalog
}

// commonLimit returns the greatest length to which the longer of some texts can
// be cut so that together they fit in room. Short texts stay whole, and none is
// starved by its place in the order.
func commonLimit(lengths []int, room int) int {
	if len(lengths) == 0 {
		return 0
	}
	return sort.Search(slices.Max(lengths), func(limit int) bool {
		sum := 0
		for _, length := range lengths {
			sum += min(length, limit+1)
		}
		return sum > room
	})
}

// shortenXML is [shorten] that leaves no half entity.
func shortenXML(text string, limit int) string {
	text = shorten(text, limit)
	if amp := strings.LastIndexByte(text, '&'); amp > strings.LastIndexByte(text, ';') {
		return text[:amp] + "…"
	}
	return text
}
