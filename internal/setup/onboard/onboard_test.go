package onboard

import (
	"testing"

	"github.com/chela-agent/chela/internal/provider"
	"github.com/chela-agent/chela/internal/provider/catalog"
)

// This fails when a new catalogue shows that a suggestion has aged.
func TestEachSuggestionIsPricedAndNotRetiring(t *testing.T) {
	for _, name := range provider.Names() {
		id := Suggested(name)
		if id == "" {
			continue
		}
		entry, _ := catalog.Find(name, id)
		if provider.Describe(name, id).Price.Input == 0 || entry.Retires != "" {
			t.Errorf("%s/%s: %+v", name, id, entry)
		}
	}
}
