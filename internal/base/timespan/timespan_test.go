package timespan_test

import (
	"testing"

	"github.com/chela-agent/chela/internal/base/timespan"
)

func TestParseThenFormat(t *testing.T) {
	for _, c := range [][2]string{{"45s", "45s"}, {" 1H30m ", "1h30m"}, {"2d", "2d"}, {"48h", "2d"}, {"1d12h", "36h"}, {"0m", "0s"}} {
		text, want := c[0], c[1]
		span, err := timespan.Parse(text)
		if got := timespan.Format(span); err != nil || got != want {
			t.Errorf("%q gave %q, %v; want %q", text, got, err, want)
		}
	}
	for _, text := range []string{"", "soon", "5", "-1h", "d", "1.5d", "99999d"} {
		if span, err := timespan.Parse(text); err == nil {
			t.Errorf("%q was read as %v", text, span)
		}
	}
}
