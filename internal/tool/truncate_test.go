package tool

import (
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/chela-agent/chela/internal/base/process"
)

func TestTheCountOfOutputLeftOutIsTrue(t *testing.T) {
	marker := regexp.MustCompile(`\n\[(?:truncated: )?(\d+) bytes of output (?:left out|dropped)\]\n`)
	long := strings.Repeat("12345 ", 20_000)
	for _, output := range []process.Output{
		{End: long},
		{Start: long, Dropped: 22_000_000, End: long},
		{Dropped: 5, End: long},
		{Start: "start", Dropped: 7, End: long},
		{Start: long, Dropped: 7, End: "end"},
		{Start: "start", Dropped: 7, End: "end"},
	} {
		text := OutputEnds(output, 1000)
		found := marker.FindAllStringSubmatch(text, -1)
		if len(found) != 1 {
			t.Fatalf("%d markers in %q", len(found), text)
		}
		leftOut, _ := strconv.Atoi(found[0][1])
		if got, want := len(text)-len(found[0][0])+leftOut, len(output.Start)+int(output.Dropped)+len(output.End); got != want {
			t.Errorf("%d bytes are shown or counted, of %d", got, want)
		}
	}
}
