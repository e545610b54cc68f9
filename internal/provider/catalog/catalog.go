// Package catalog holds what is published about the built-in providers' models: their limits, prices and retirement.
//
// The facts are in models.txt, which scripts/catalog generates from LiteLLM's table. The file is sorted, and is searched
// where it lies in the binary, so that a process reads only the few rows that it asks for.
package catalog

import (
	_ "embed"
	"iter"
	"sort"
	"strings"

	"github.com/chela-agent/chela/llm"
)

//go:embed models.txt
var table string

// An Entry is one model as one provider serves it. What is unknown is zero.
type Entry struct {
	Provider string
	ID       string
	Window   int // where the input has a lower limit of its own, that limit
	Output   int
	Images   bool
	Thinks   bool
	Levels   []llm.Thinking // the efforts that the provider takes for it, lowest first
	Flex     bool           // it has a slower tier at half the price
	Price    llm.Price
	Step     llm.PriceStep
	// CacheMinimum is the size in tokens of the shortest prefix that is cached.
	CacheMinimum int
	// LongWrite is the price of a write for the longer cache lifetime, as a multiple of the price of input.
	LongWrite float64
	// Retires is the day on which the provider stops serving it, as YYYY-MM-DD.
	Retires string
	// Successor is the id of the model that the provider offers in its place.
	Successor string
}

// makers are the providers that serve models of their own.
var makers = []string{"anthropic", "openai", "google", "deepseek", "xai", "moonshot", "zai", "minimax", "mistral"}

// Source names the table from which the catalogue was made, and gives its date.
func Source() string {
	heading, _, _ := strings.Cut(table, "\n")
	return strings.TrimPrefix(heading, sourceMark)
}

// Find returns a provider's entry for a model. If it has none under that very id, it returns the one for the plainest
// other spelling, without the retirement, which each snapshot of a model has for itself.
func Find(provider, id string) (found Entry, ok bool) {
	for row := range rowsWith(Name(id) + " " + provider + " ") {
		e, err := parseRow(row)
		switch {
		case err != nil: // A test holds the table to having no faulty row.
		case strings.EqualFold(e.ID, id):
			return e, true
		case !ok || len(e.ID) < len(found.ID):
			found, ok = e, true
		}
	}
	found.Retires, found.Successor = "", ""
	return found, ok
}

// FindAtMaker returns the entry that a model has at the provider that made it, whoever's spelling the id is in.
func FindAtMaker(id string) (Entry, bool) {
	id = id[strings.LastIndexByte(id, '/')+1:]
	for _, maker := range makers {
		if e, found := Find(maker, id); found {
			return e, true
		}
	}
	return Entry{}, false
}

// rowsWith yields the rows that begin with a prefix.
func rowsWith(prefix string) iter.Seq[string] {
	return func(yield func(string) bool) {
		rows := table[strings.Index(table, legend)+len(legend):]
		first := sort.Search(len(rows), func(offset int) bool {
			rowStart := strings.LastIndexByte(rows[:offset], '\n') + 1
			return rows[rowStart:] >= prefix
		})
		for row := range strings.Lines(rows[first:]) {
			if !strings.HasPrefix(row, prefix) || !yield(row) {
				return
			}
		}
	}
}
