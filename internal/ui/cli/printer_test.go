package cli

import (
	"io"
	"strings"
	"sync"
	"testing"

	"github.com/chela-agent/chela/internal/agent"
)

func TestPrinterAfterARestart(t *testing.T) {
	// "|" parts the pieces of a stream, and "!" is a restart.
	for stream, want := range map[string]string{
		"Hel|lo":                 "Hello\n",
		"ha|ha":                  "haha\n",
		"Hel|!|H|ello|, Ana":     "Hello, Ana\n",
		"Hello| Bo|!|Hello| Ana": "Hello Bo\nHello Ana\n",
		"Yes, but|!|Yes":         "Yes, but\nYes\n",
		"Yes|!":                  "Yes\n",
		"a\x1b[2Jb\n":            "a[2Jb\n",
	} {
		var out strings.Builder
		p := turnPrinter{console: console{out: &out, err: io.Discard, screen: new(sync.Mutex)}}
		for piece := range strings.SplitSeq(stream, "|") {
			if piece == "!" {
				p.handle(agent.MessageRestart{})
			} else {
				p.handle(agent.TextDelta{Text: piece})
			}
		}
		if err := p.finish(); err != nil || out.String() != want {
			t.Errorf("%q printed %q, want %q", stream, out.String(), want)
		}
	}
}
