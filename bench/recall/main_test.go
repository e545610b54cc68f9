package main

import (
	"strings"
	"testing"

	"github.com/chela-agent/chela/internal/testutil/golden"
)

// The two files are made up, one in each data set's format. Of the four questions
// that cite a message, one needs an irregular verb and one shares no word with its answer.
func TestTable(t *testing.T) {
	var out strings.Builder
	if err := run(t.Context(), &out, []string{"testdata/locomo.json", "testdata/realtalk.json"}, "", ""); err != nil {
		t.Fatal(err)
	}
	golden.Check(t, "table.md", out.String())
}
