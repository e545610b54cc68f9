package agent

import (
	"fmt"
	"testing"
	"time"

	"github.com/chela-agent/chela/llm"
)

func TestWhatCountsAsALoop(t *testing.T) {
	poll := llm.ToolCall{Name: "process", Arguments: `{"action":"poll"}`}
	sleep := llm.ToolCall{Name: "exec", Arguments: `{"command":"sleep 30"}`}
	check := llm.ToolCall{Name: "exec", Arguments: `{"command":"curl localhost"}`}
	for name, c := range map[string]struct {
		calls        []llm.ToolCall
		result       string // %s is the step
		failed, loop bool
		took         time.Duration
	}{
		"polling a running job":     {calls: []llm.ToolCall{poll}, result: "running%.0s", took: 10 * time.Second},
		"polling one that is over":  {calls: []llm.ToolCall{poll}, result: "done%.0s", loop: true},
		"sleeping between checks":   {calls: []llm.ToolCall{sleep, check}, result: "refused%.0s", failed: true, took: time.Second},
		"a check that times out":    {calls: []llm.ToolCall{check}, result: "timed out after 30%s ms", failed: true, took: time.Minute, loop: true},
		"a result that changes":     {calls: []llm.ToolCall{check}, result: "%s files copied"},
		"a page with another nonce": {calls: []llm.ToolCall{check}, result: "<untrusted-abcdefg%.1s>", loop: true},
	} {
		for _, enabled := range []bool{true, false} {
			d := newLoopDetector(enabled)
			for step := range 20 {
				d.beginStep(llm.Finished)
				d.observe(c.calls[step%len(c.calls)], llm.Message{Text: fmt.Sprintf(c.result, fmt.Sprint(step))}, c.failed, c.took)
			}
			if (d.verdict != "") != (c.loop && enabled) {
				t.Errorf("%s, enabled %v: verdict %q", name, enabled, d.verdict)
			}
		}
	}
}
