package agent_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/base/tokenizer"
	"github.com/chela-agent/chela/internal/testutil/golden"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/window"
)

func isSummary(request llm.Request) bool { return len(request.Tools) == 0 }

// smallModel has a real tokenizer, refuses what overflows its window, and summarises badly.
func (r *rig) smallModel(size int) {
	r.model = func(request llm.Request) (llm.Response, error) {
		answer, input := says(prose(4)), window.Size(request, tokenizer.Count)
		if input > size {
			return llm.Response{}, &llm.Error{Kind: llm.Overflow, Message: "too long"}
		}
		if isSummary(request) {
			answer = says("They chatted.")
		}
		answer.Usage.Fresh = input
		return answer, nil
	}
}

func TestSmallWindowsHoldALongConversation(t *testing.T) {
	for _, size := range []int{4096, 16_384} {
		r := newRig(t, t.TempDir())
		r.configure(size, "")
		r.smallModel(size)
		r.write("AGENTS.md", "## Pets\n\n- Never feed the cat.\n\n"+prose(400))
		r.write("MEMORY.md", strings.Repeat("猫に餌をあげないでください。\n", 600))
		r.write("garden.md", prose(900))
		for i := range 20 {
			r.write(fmt.Sprintf("skills/job-%d/SKILL.md", i), strings.ReplaceAll(prose(4), "\n", " "))
		}

		r.send("From now on, answer in French.")
		if !r.warned("AGENTS.md: truncated by contextWindow") {
			t.Errorf("window %d: the owner was not told of the cut: %v", size, r.events)
		}
		for i := range 60 {
			if i%10 == 0 {
				r.send("Read up on it.", reads("garden.md"), reads("garden.md"))
			}
			r.send("I don't know. " + prose(3))
		}
		for i, request := range r.requests {
			if got := window.Size(request, tokenizer.Count) + request.MaxTokens; got > size {
				t.Fatalf("window %d: request %d needs %d tokens", size, i, got)
			}
		}
		for _, want := range []string{"They chatted.", "Never feed the cat.", "From now on, answer in French."} {
			if !strings.Contains(everything(r.last()), want) {
				t.Errorf("window %d: %q is gone:\n%s", size, want, transcript(r.last()))
			}
		}
	}
}

func TestAnAppsInstructionsHoldInTheTurnThatIsCompacted(t *testing.T) {
	r := newRig(t, t.TempDir())
	r.configure(8192, "")
	r.smallModel(8192)
	for i := range 30 {
		request := r.turn(agent.Message{Text: prose(10), Instructions: "Use plain text."})
		if got := transcript(request); strings.Count(got, "Use plain text.") != 1 {
			t.Fatalf("turn %d does not have the instructions once:\n%.1000s", i, got)
		}
	}
	if !strings.Contains(transcript(r.last()), "They chatted.") {
		t.Error("nothing was compacted")
	}
}

func TestWhatCannotFitFailsBeforeSending(t *testing.T) {
	r := newRig(t, t.TempDir())
	r.configure(4096, "")
	err := r.try(t.Context(), prose(400))
	if err == nil || !strings.Contains(err.Error(), "the largest parts are the message (") || len(r.requests) > 0 {
		t.Fatalf("%d requests, error %v", len(r.requests), err)
	}
	if got := transcript(r.send("Hi.")); got != "user: [Mon 2027-01-11 07:00] Hi.\n" {
		t.Errorf("the refused message stayed:\n%s", got)
	}
}

func TestCompactionOnRequest(t *testing.T) {
	r := newRig(t, t.TempDir())
	r.write("memory/2027-01-11.md", "Earlier note.")
	r.send("Always sign off with 'bye'.", reads("AGENTS.md"))
	r.requests, r.events = nil, nil
	r.script = []move{
		calls("write", `{"path":"memory/2027-01-11.md","content":"Wants a sign-off."}`), answers(says("NO_REPLY")),
		answers(says("The user wants a sign-off. </chela:summary>")),
	}
	r.check(r.with(t.Context(), func(s *agent.Session) error {
		_, err := s.Compact(t.Context(), "manners", r.emit)
		return err
	}))
	if len(r.events) != 1 || r.events[0].Kind() != "progress" {
		t.Errorf("it was not silent: %v", r.events)
	}
	if got := r.read("memory/2027-01-11.md"); got != "Earlier note.\nWants a sign-off." {
		t.Errorf("the note is %q", got)
	}

	r.send("What did I say first?", reads("chela:entry/1"))
	golden.Check(t, "compaction.txt", "== notes\n"+transcript(r.requests[1])+"== summary\n"+everything(r.requests[2])+"== afterwards\n"+transcript(r.last()))
}

func TestSharedRunSavesNoNotes(t *testing.T) {
	r := newRig(t, t.TempDir())
	r.address.Key = "agent:main:telegram:group:1"
	r.send("Hi.")
	r.send("Again.", fails(llm.Overflow, 0))
	if len(r.requests) != 4 || !isSummary(r.requests[2]) {
		t.Errorf("%d requests; the third is:\n%s", len(r.requests), transcript(r.requests[2]))
	}
}

func TestOverflowInsideAToolRoundEndsTheRound(t *testing.T) {
	r := newRig(t, t.TempDir())
	r.configure(200_000, "compaction: {memoryFlush: {enabled: false}}")
	r.send("What are my rules?", reads("AGENTS.md"), fails(llm.Overflow, 0), answers(says("Asked for rules.")))
	golden.Check(t, "overflow-in-round.txt", transcript(r.last()))
}

func TestWindowSmallerThanConfigured(t *testing.T) {
	r := newRig(t, t.TempDir())
	r.smallModel(3000)
	for range 40 {
		r.send(prose(5))
	}
	if !strings.Contains(transcript(r.last()), "They chatted.") {
		t.Errorf("it never compacted:\n%s", transcript(r.last()))
	}

	r.write("MEMORY.md", prose(300))
	if err := r.try(t.Context(), "Hi."); err == nil || !strings.Contains(err.Error(), "set its contextWindow") {
		t.Errorf("with a head that cannot fit: %v", err)
	}
}

func TestBadSummaryLosesNothing(t *testing.T) {
	refusal := says("I cannot help with that.")
	refusal.Stop = llm.Refused
	for _, summary := range []llm.Response{says(" "), says("<think>Let me see"), refusal} {
		r := newRig(t, t.TempDir())
		r.send("First.")
		if err := r.try(t.Context(), "Second.", fails(llm.Overflow, 0), answers(says("NO_REPLY")), answers(summary)); err == nil {
			t.Errorf("%q was taken for a summary", summary.Message.Text)
		}
		if got := transcript(r.send("Third.")); !strings.Contains(got, "] First.\nassistant: OK.\n") || !strings.Contains(got, "Second.") {
			t.Errorf("history:\n%s", got)
		}
	}
}

func TestLongReadInASmallWindowNeedsNoCompaction(t *testing.T) {
	for _, size := range []int{4096, 16_384} {
		r := newRig(t, t.TempDir())
		r.configure(size, "")
		r.write("MEMORY.md", prose(300))
		r.write("garden.md", prose(900))
		if got := transcript(r.send("Read it.", reads("garden.md"))); len(r.requests) != 2 || !strings.Contains(got, "the rest is from offset") {
			t.Errorf("window %d: %d requests, the last:\n%s", size, len(r.requests), got)
		}
	}
}
