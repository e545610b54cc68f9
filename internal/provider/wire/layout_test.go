package wire

import (
	"cmp"
	"encoding/json"
	"strings"
	"testing"

	"github.com/chela-agent/chela/llm"
)

const stored = `[{"thinking":"A"},{"to":3},{"thinking":"B"},{"call":true},{"from":5,"to":8}]`

func withLayout(layout, text string, calls int) []Part[string] {
	return Parts[string](llm.Message{Text: text, Calls: make([]llm.ToolCall, calls), Replay: &llm.Replay{Data: json.RawMessage(layout)}})
}

func TestPartsFollowAnEditedMessage(t *testing.T) {
	for _, c := range []struct {
		layout, text string
		calls        int
		want         string
	}{
		{stored, "one\n\ntwo", 1, "A one B call two"},
		{stored, "one\n\ntwo", 0, "A one B two"},
		{stored, "new", 2, "A B new call call"},
		{stored, "", 0, ""},
		{`{"reasoning":"of another format"}`, "text", 1, "text call"},
	} {
		var got []string
		for _, part := range withLayout(c.layout, c.text, c.calls) {
			got = append(got, *cmp.Or(part.Thinking, new(cmp.Or(part.Text, "call"))))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%q with %d calls gave %q, want %q", c.text, c.calls, got, c.want)
		}
	}
}

func FuzzStoredLayout(f *testing.F) {
	f.Add(stored, "one\n\ntwo")
	f.Add(`[{"from":-1,"to":99}]`, "text")
	f.Fuzz(func(t *testing.T, layout, text string) {
		calls := 0
		for _, part := range withLayout(layout, text, 2) {
			if part.Thinking == nil && part.Call {
				calls++
			}
		}
		if calls != 2 {
			t.Fatalf("%d calls of 2", calls)
		}
	})
}
