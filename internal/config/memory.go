package config

import (
	"reflect"
	"slices"

	"github.com/chela-agent/chela/internal/config/schema"
	"github.com/chela-agent/chela/internal/config/tree"
)

// IndexDir is the name of the folder of memory indexes in the state folder.
const IndexDir = "index"

// Memory holds an agent's settings for memory search. With a fault in Search alone, it still searches by keywords.
type Memory struct {
	// Switch is on unless set.
	Switch Part[Switch]       `key:"memorySearch memory.search"`
	Search Part[MemorySearch] `key:"memorySearch memory.search"`
}

// MemorySearch says what is searched, and how it is embedded. What is unset is zero.
type MemorySearch struct {
	// Sources says whether "memory" (the notes) and "sessions" (other conversations) are searched. Both are if it is empty.
	Sources []string `key:"sources" oneof:"memory sessions"`
	// ExtraPaths are more files and folders of notes, as written: absolute, or from "~" or the workspace.
	ExtraPaths addedPaths `key:"extraPaths"`
	MaxResults int        `key:"query.maxResults"`
	MinScore   float64    `key:"query.minScore"`
	Provider   string     `key:"provider"`
	Model      string     `key:"model"`
	Remote     Provider   `key:"remote"`
}

// Searches reports whether a source is searched.
func (m MemorySearch) Searches(source string) bool {
	return len(m.Sources) == 0 || slices.Contains(m.Sources, source)
}

// addedPaths is a list to which an agent's own setting adds, where other lists are replaced.
type addedPaths []Text

func (addedPaths) Forms() []reflect.Type { return []reflect.Type{reflect.TypeFor[[]Text]()} }

func (p *addedPaths) UnmarshalConfig(d *schema.Decoder, n *tree.Node, _ schema.Rules) error {
	var own []Text
	err := d.Decode(n, &own)
	*p = slices.Concat(*p, own)
	return err
}
