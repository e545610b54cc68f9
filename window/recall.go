package window

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/chela-agent/chela/internal/base/tokens"
	"github.com/chela-agent/chela/llm"
)

// pageTokens is the size past which a stretch of transcript goes on at another handle.
const pageTokens = 4000

// Recall returns the message behind a handle such as "chela:entry/12", or a page of the transcript behind one such as
// "chela:entry/1-340". Stubs and summaries tell the model to read those, so an agent's read tool should try this first.
// Recall reports false for any other text.
func (w *Window) Recall(handle string) (llm.Message, bool) {
	start, end, isStretch := strings.Cut(handle, "-")
	first, isHandle := parseHandle(start)
	last, err := strconv.ParseInt(end, 10, 64)
	if !isHandle || isStretch && err != nil {
		return llm.Message{}, false
	}
	all := slices.Concat(w.Folded, w.Entries)
	i, found := slices.BinarySearchFunc(all, first, func(e Entry, seq int64) int { return cmp.Compare(e.Seq, seq) })
	switch {
	case !isStretch && found:
		return all[i].Message, true
	case !isStretch || i == len(all) || all[i].Seq > last:
		return llm.Message{}, false
	}
	return llm.Message{Role: llm.ToolResult, Text: page(all[i:], last)}, true
}

// page writes whole entries, up to the one numbered last. Bulky results appear as their stubs.
func page(entries []Entry, last int64) string {
	tidied := renderer{rebuilt: math.MaxInt64, tidied: math.MaxInt64, skills: math.MaxInt64}
	var out strings.Builder
	room := pageTokens
	for i, e := range entries {
		if e.Seq > last {
			break
		}
		text := tidied.flatten(entries[i:i+1], math.MaxInt32)
		room -= tokens.Estimate(text)
		if room < 0 && i > 0 {
			fmt.Fprintf(&out, "[read %s%d-%d for the rest]", handlePrefix, e.Seq, last)
			break
		}
		out.WriteString(text)
	}
	return out.String()
}
