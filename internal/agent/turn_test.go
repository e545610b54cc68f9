package agent_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/window"
)

func TestRetries(t *testing.T) {
	busy := fails(llm.Transient, 0)
	for name, c := range map[string]struct {
		script      []move
		requests    int
		least, most time.Duration
		fails       bool
	}{
		"backs off":                    {[]move{busy, busy}, 3, time.Second, 1500 * time.Millisecond, false},
		"waits as long as it is told":  {[]move{fails(llm.Transient, 20*time.Second)}, 2, 20 * time.Second, 20 * time.Second, false},
		"gives up":                     {[]move{busy, busy, busy, busy}, 4, 2 * time.Second, 3500 * time.Millisecond, true},
		"does not sit out a long wait": {[]move{fails(llm.Transient, time.Hour)}, 1, 0, 0, true},
		"names a dead server soon":     {[]move{fails(llm.Unreachable, 0), fails(llm.Unreachable, 0)}, 2, 0, 500 * time.Millisecond, true},
		"does not repeat a bad key":    {[]move{fails(llm.Denied, 0)}, 1, 0, 0, true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r, start := newRig(t, t.TempDir()), time.Now()
				err := r.try(t.Context(), "Hi.", c.script...)
				if waited := time.Since(start); (err != nil) != c.fails || len(r.requests) != c.requests || waited < c.least || waited > c.most {
					t.Errorf("%d requests in %v, error %v", len(r.requests), waited, err)
				}
			})
		})
	}
}

func hangs(ctx context.Context, _ llm.Request) (llm.Response, error) {
	<-ctx.Done()
	return says("Half an ans"), ctx.Err()
}

func TestTimeLimitKeepsWhatWasSaid(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, t.TempDir())
		if err := r.try(t.Context(), "Hi.", hangs); err == nil || !strings.Contains(err.Error(), "ran out of time after 10m0s") {
			t.Errorf("error %v", err)
		}
		if got := transcript(r.send("Go on.")); !strings.Contains(got, "] Hi.\nassistant: Half an ans\n") {
			t.Errorf("history:\n%s", got)
		}
	})
}

func TestATurnHasFiftySteps(t *testing.T) {
	r := newRig(t, t.TempDir())
	err := r.try(t.Context(), "Hi.", slices.Repeat([]move{varies("read", `{"path":"%d.md"}`, llm.Finished)}, 100)...)
	if err == nil || !strings.Contains(err.Error(), "stopped after 50 steps") || len(r.requests) != 50 {
		t.Errorf("%d requests, error %v", len(r.requests), err)
	}
}

func TestFallback(t *testing.T) {
	r := newRig(t, t.TempDir())
	r.configure(200_000, `model: {primary: "github-copilot/x", fallbacks: ["test/main", "test/spare"]}`)
	request := r.send("Hi.", reads("AGENTS.md"), fails(llm.Denied, 0))
	if !slices.Equal(r.asked, []string{"main", "main", "spare"}) || !strings.Contains(request.System, "model=test/spare") {
		t.Errorf("asked %v, last with:\n%s", r.asked, request.System)
	}
	if !r.warned(`"github-copilot" is not supported`) || !r.warned("scripted failure; falling back to test/spare") {
		t.Errorf("events %v", r.events)
	}

	r.set(func(s *agent.Session) { s.Conversation.Settings.Model = "test/main" })
	if err := r.try(t.Context(), "Hi.", fails(llm.Denied, 0)); err == nil {
		t.Errorf("a model that the user picked fell back: %v", r.asked)
	}
}

func TestRejectedImageDoesNotPoisonTheConversation(t *testing.T) {
	r := newRig(t, t.TempDir())
	r.send("Hi.")
	r.script = []move{fails(llm.Rejected, 0)}
	err := r.with(t.Context(), func(s *agent.Session) error {
		_, err := s.Turn(t.Context(), agent.Message{Text: "Look.", Images: []llm.Image{{MediaType: "image/png", Data: []byte("damaged")}}}, r.emit)
		return err
	})
	if _, ok := errors.AsType[*llm.Error](err); !ok {
		t.Fatalf("error %v", err)
	}
	if got := transcript(r.send("Never mind.")); !strings.Contains(got, "Look.\n[image set aside; read chela:entry/3 to see it]\n") {
		t.Errorf("history:\n%s", got)
	}
	if got := r.send("Try again.", reads("chela:entry/3")).Messages; string(got[len(got)-1].Images[0].Data) != "damaged" {
		t.Errorf("the handle gave %+v", got[len(got)-1])
	}
}

func TestEndingsThatTheTextDoesNotShow(t *testing.T) {
	cut, refused := says("Half"), says("")
	cut.Stop, refused.Stop = llm.Cut, llm.Refused
	for warning, answer := range map[string]llm.Response{"cut off": cut, "refused": refused, "empty reply": says("")} {
		r := newRig(t, t.TempDir())
		if r.send("Hi.", answers(answer), answers(answer)); !r.warned(warning) {
			t.Errorf("no warning of %q: %v", warning, r.events)
		}
	}
}

func TestPreviewIsWhatIsSent(t *testing.T) {
	r := newRig(t, t.TempDir())
	r.write("garden.md", prose(20))
	for _, change := range []func(){
		func() {},
		func() { r.write("MEMORY.md", "- Has a cat.") },
		func() { r.write("MEMORY.md", "- Has a dog.") },
		func() { r.wait(time.Hour) },
	} {
		change()
		var preview agent.Preview
		r.check(r.with(t.Context(), func(s *agent.Session) (err error) {
			preview, err = s.Preview(t.Context(), "")
			return err
		}))
		before := len(r.requests)
		r.send("Hi.", reads("garden.md"))
		sent := strings.TrimSuffix(everything(r.requests[before]), r.now.Format("[Mon 2006-01-02 15:04]")+" Hi.\n")
		if shown := everything(preview.Request); shown != strings.TrimSuffix(sent, "user: ") {
			t.Errorf("shown:\n%s\nsent:\n%s", shown, sent)
		}
	}
}

func TestSmallFallbackLeavesTheConversationWhole(t *testing.T) {
	r := newRig(t, t.TempDir())
	r.configure(200_000, `model: {primary: "test/main", fallbacks: ["test/tiny"]}`)
	r.send("The first message.")
	for range 20 {
		r.send(prose(30))
	}
	before := len(r.requests)
	if request := r.send("Hi.", fails(llm.Denied, 0)); len(r.requests) != before+2 || window.Estimate(request) > 4096 || !r.warned("only the latest turns") {
		t.Errorf("%d requests, the last of %d tokens; events %v", len(r.requests)-before, window.Estimate(request), r.events)
	}
	if !strings.Contains(transcript(r.send("Back.")), "] The first message.\nassistant: OK.") {
		t.Error("the primary no longer sees the start")
	}
}

func TestOutageKeepsTheFallbacksCacheWarm(t *testing.T) {
	r := newRig(t, t.TempDir())
	r.configure(200_000, `model: {primary: "test/main", fallbacks: ["test/spare"]}`)
	r.write("garden.md", prose(20))
	first := r.send("Hi.", fails(llm.Denied, 0), reads("garden.md"))
	if second := r.send("Again.", fails(llm.Denied, 0)); !extends(second, first) {
		t.Errorf("cause %q:\n%s", r.lastCause(), transcript(second))
	}
}

func TestImageForATextOnlyModel(t *testing.T) {
	r := newRig(t, t.TempDir())
	r.check(r.with(t.Context(), func(s *agent.Session) error {
		_, err := s.Turn(t.Context(), agent.Message{Text: "Look.", Images: make([]llm.Image, 3), Model: "test/tiny"}, r.emit)
		return err
	}))
	if got := transcript(r.last()); !strings.HasSuffix(got, "Look.\n[an image was left out, as this model takes only text]\n") || !r.warned("the image is left out") {
		t.Errorf("events %v, history:\n%s", r.events, got)
	}
}

func TestOutputAllowanceNearTheLimit(t *testing.T) {
	r := newRig(t, t.TempDir())
	r.configure(300_000, `models: {"test/main": {params: {maxTokens: 64000}}}`)
	seen := map[int]bool{}
	for range 27 {
		seen[r.send(prose(700)).MaxTokens] = true
	}
	if len(seen) != 2 || !seen[64_000] || !seen[10_000] {
		t.Errorf("allowances %v, want the configured one and then half the reserve", seen)
	}
}

func TestConversationsThatAppendAtOnceLoseNothing(t *testing.T) {
	home := t.TempDir()
	var turns sync.WaitGroup
	rigs := make([]*rig, 16)
	for i := range rigs {
		rigs[i] = newRig(t, home)
		rigs[i].address.SessionID = fmt.Sprint("s", i)
	}
	for _, r := range rigs {
		turns.Go(func() {
			if err := r.try(t.Context(), "Note it.", calls("write", `{"path":"MEMORY.md","content":"A fact.","append":true}`)); err != nil {
				t.Error(err)
			}
		})
	}
	turns.Wait()
	if got := strings.Count(rigs[0].read("MEMORY.md"), "A fact."); got != len(rigs) {
		t.Errorf("%d of %d facts are there", got, len(rigs))
	}
}

func TestOnlySilenceThatIsMeantEndsATurn(t *testing.T) {
	for _, c := range []struct {
		message, answer string
		requests        int
	}{
		{"Hi.", "NO_REPLY", 1},
		{"Hi.", "HEARTBEAT_OK", 2},
		{"Say HEARTBEAT_OK if all is well.", "HEARTBEAT_OK", 1},
		{"Hi.", "<think>NO_REPLY?</think>", 2},
	} {
		r := newRig(t, t.TempDir())
		if r.send(c.message, answers(says(c.answer))); len(r.requests) != c.requests {
			t.Errorf("%q to %q took %d requests", c.answer, c.message, len(r.requests))
		}
	}
}
