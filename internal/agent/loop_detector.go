package agent

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/chela-agent/chela/llm"
)

// The model is warned, and then stopped, after so many steps in a row of each kind.
const (
	warnAtRepeats, stopAtRepeats = 3, 5 // the same call with the same result, and nothing new in between
	warnAtErrors, stopAtErrors   = 4, 8 // the same error from one tool, whatever the arguments
	warnAtCuts, stopAtCuts       = 2, 3 // calls that the output limit cut off, each of which costs a whole answer

	// shortestWait tells a call that waited for something from one that only speaks of waiting.
	shortestWait = 50 * time.Millisecond
)

// A loopDetector notices that a turn's calls have stopped bringing anything new. A call that
// has not been made before, a result that has not been seen, and a wait all count as progress.
type loopDetector struct {
	off bool
	// step is the number of the model's message whose calls are being observed.
	step int
	seen map[digest]bool
	// repeats has what has come since the last progress.
	repeats   map[digest]streak
	lastError digest
	errors    streak
	cuts      int
	// verdict says why the turn is to stop, or is "".
	verdict string
}

type digest [sha256.Size]byte

// A streak counts the steps in which something happened. The calls of one step count once, since none saw the others' results.
type streak struct{ steps, latest int }

func (s streak) extend(step int) streak {
	if s.latest == step {
		return s
	}
	return streak{s.steps + 1, step}
}

func newLoopDetector(enabled bool) *loopDetector {
	return &loopDetector{off: !enabled, seen: map[digest]bool{}, repeats: map[digest]streak{}}
}

// beginStep notes a message with calls.
func (d *loopDetector) beginStep(stop llm.Stop) {
	d.step++
	d.cuts++
	if stop != llm.Cut {
		d.cuts = 0
	}
}

// observe notes a call's result, and returns a warning to add to that, or "". The flag failed is also set for a command's exit status.
func (d *loopDetector) observe(call llm.ToolCall, result llm.Message, failed bool, took time.Duration) (warning string) {
	if d.off {
		return ""
	}
	repeats, errors := d.count(call, result, failed, took)
	switch {
	case result.Failed && d.cuts >= stopAtCuts:
		d.verdict = fmt.Sprintf("the model's output limit cut off %d calls in a row", d.cuts)
	case repeats >= stopAtRepeats:
		d.verdict = fmt.Sprintf("the same call of %.60s gave the same result %d times%s", call.Name, repeats, quoteIf(failed, result))
	case errors >= stopAtErrors:
		d.verdict = fmt.Sprintf("%.60s gave the same error %d times%s", call.Name, errors, quoteIf(failed, result))
	case result.Failed && d.cuts >= warnAtCuts:
		return "\n[The output limit has cut off your call again. Do the work in much smaller calls, or the turn will be stopped.]"
	case repeats >= warnAtRepeats:
		return fmt.Sprintf("\n[This call has now given this result %d times. Do something else, or tell the user what is in the way. "+
			"If you are waiting for a change, sleep between checks.]", repeats)
	case errors >= warnAtErrors:
		return fmt.Sprintf("\n[This tool has now given this error %d times. Do something else, or tell the user what is in the way.]", errors)
	}
	return ""
}

// count returns in how many steps without progress the call has had this result, and in how many in a row its tool has had this error.
func (d *loopDetector) count(call llm.ToolCall, result llm.Message, failed bool, took time.Duration) (repeats, errors int) {
	text := stableText(result.Text, failed)
	parts := []string{call.Name, canonicalJSON(call.Arguments), text}
	for _, image := range result.Images {
		parts = append(parts, string(image.Data))
	}
	outcome, failure := digestOf(parts...), digestOf(call.Name, text)
	if !d.seen[outcome] || !result.Failed && waited(call, took) {
		clear(d.repeats)
	}
	d.seen[outcome], d.repeats[outcome] = true, d.repeats[outcome].extend(d.step)

	if !result.Failed || failure != d.lastError {
		d.errors = streak{}
	}
	if result.Failed {
		d.lastError, d.errors = failure, d.errors.extend(d.step)
	}
	return d.repeats[outcome].steps, d.errors.steps
}

// waited reports whether a call let time pass on purpose, as a poll of a running job or a command with sleep does.
func waited(call llm.ToolCall, took time.Duration) bool {
	text := strings.ToLower(call.Name + call.Arguments)
	mentions := func(word string) bool { return strings.Contains(text, word) }
	return took >= shortestWait && slices.ContainsFunc([]string{"poll", "sleep", "wait", "watch"}, mentions)
}

var (
	// wrapperNonce is the random part of the tag round a web page.
	wrapperNonce = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`untrusted-[a-z0-9]{8}`) })
	// volatile matches the times of day, durations and process ids by which two reports of one failure differ.
	volatile = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)\d\d:\d\d:\d\d([.,]\d+)?|\b\d+(\.\d+)? ?(µs|ms|s|seconds)\b|\bpid[ =:]*\d+`)
	})
)

// stableText returns a result without what changes from call to call and means nothing.
func stableText(text string, failed bool) string {
	text = wrapperNonce().ReplaceAllString(text, "")
	if failed {
		text = volatile().ReplaceAllString(text, "")
	}
	return text
}

// canonicalJSON returns arguments with their keys in order and no spacing, or as they are if they are not JSON.
func canonicalJSON(arguments string) string {
	var value any
	decoder := json.NewDecoder(strings.NewReader(arguments))
	decoder.UseNumber() // Long ids would be rounded to the same float.
	if decoder.Decode(&value) != nil {
		return arguments
	}
	canonical, _ := json.Marshal(value) // What was decoded can be encoded.
	return string(canonical)
}

func digestOf(parts ...string) digest { return sha256.Sum256([]byte(strings.Join(parts, "\x00"))) }

// quoteIf returns the start of a failed result in brackets, or else "".
func quoteIf(failed bool, result llm.Message) string {
	if !failed {
		return ""
	}
	return fmt.Sprintf(" (%.200q)", strings.Join(strings.Fields(result.Text), " "))
}
