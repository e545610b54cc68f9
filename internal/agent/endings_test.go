package agent_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/window"
)

// obeysStop is a model that makes moves in a circle until it is asked for its account.
func obeysStop(moves ...move) func(llm.Request) (llm.Response, error) {
	n := 0
	return func(request llm.Request) (llm.Response, error) {
		if strings.Contains(request.Messages[len(request.Messages)-1].Text, "<chela:stop>") {
			return says("My account."), nil
		}
		n++
		return moves[(n-1)%len(moves)](context.Background(), request)
	}
}

// varies makes a call whose arguments have the request's length in place of %d.
func varies(tool, format string, stop llm.Stop) move {
	return func(ctx context.Context, request llm.Request) (llm.Response, error) {
		answer, err := calls(tool, fmt.Sprintf(format, len(request.Messages)))(ctx, request)
		answer.Stop = stop
		return answer, err
	}
}

// shown returns the text that the latest turn streamed.
func (r *rig) shown() (text string) {
	for _, e := range r.events {
		if delta, ok := e.(agent.TextDelta); ok {
			text += delta.Text
		}
	}
	return text
}

func TestALoopIsWarnedOfAndThenEndsInAnAccount(t *testing.T) {
	for name, c := range map[string]struct {
		moves          []move
		requests       int
		warning, cause string
	}{
		"a failing call": {[]move{reads("gone.md")}, 6, "this result 3 times", `read gave the same result 5 times ("Error: `},
		"the same result": {
			[]move{calls("read", `{"path":"a.md","limit":5}`), calls("read", `{ "limit": 5, "path": "a.md" }`)},
			6, "this result 3 times", "same result 5 times",
		},
		"alternation": {[]move{reads("a.md"), reads("b.md")}, 11, "this result 3 times", "same result 5 times"},
		"one error":   {[]move{varies("fly", `{"to":%d}`, llm.Finished)}, 9, "this error 4 times", "fly gave the same error 8 times"},
		"cut calls":   {[]move{varies("write", `{"path":"c.md","content":"%d`, llm.Cut)}, 4, "much smaller calls", "cut off 3 calls"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, t.TempDir())
			r.write("a.md", "A.")
			r.write("b.md", "B.")
			r.model = obeysStop(c.moves...)
			err := r.try(t.Context(), "Go.")
			if !errors.Is(err, agent.ErrUnfinished) || !strings.Contains(err.Error(), c.cause) || len(r.requests) != c.requests {
				t.Fatalf("%d requests, error %v", len(r.requests), err)
			}
			if r.shown() != "My account." || !strings.Contains(transcript(r.last()), c.warning) {
				t.Errorf("shown %q, after:\n%s", r.shown(), transcript(r.last()))
			}
			if !extends(r.last(), r.requests[c.requests-2]) {
				t.Error("the request for the account rewrote the prefix")
			}
		})
	}
}

func TestRepeatsAmidProgressAreNoLoop(t *testing.T) {
	r := newRig(t, t.TempDir())
	var script []move
	for i := range 8 {
		script = append(script, calls("write", fmt.Sprintf(`{"path":"try%d.md","content":"A."}`, i)), reads("gone.md"))
	}
	sixAtOnce := calls(slices.Repeat([]string{"read", `{"path":"gone.md"}`}, 6)...)
	if got := transcript(r.send("Go.", append(script, sixAtOnce)...)); strings.Contains(got, "has now given") {
		t.Errorf("history:\n%s", got)
	}
}

func TestTheStepLimitIsASettingAndEndsInAnAccount(t *testing.T) {
	const own = "I could not finish this. These are the calls that I made:\n\n- `write`: 2 worked, 0 failed\n- `read`: 0 worked, 1 failed"
	for name, c := range map[string]struct {
		last move
		want string
	}{
		"the model's":         {answers(says("Two are written.")), "Two are written."},
		"after another call":  {calls("write", `{"path":"late.md","content":"A."}`), own},
		"after silence":       {answers(says("NO_REPLY")), own},
		"after a failed call": {fails(llm.Denied, 0), own},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, t.TempDir())
			r.configure(200_000, "maxSteps: 4")
			write := varies("write", `{"path":"%d.md","content":"A."}`, llm.Finished)
			err := r.try(t.Context(), "Go.", write, reads("gone.md"), write, c.last)
			if !strings.Contains(fmt.Sprint(err), "stopped after 4 steps") || len(r.requests) != 4 || r.shown() != c.want {
				t.Fatalf("%d requests, error %v, shown %q", len(r.requests), err, r.shown())
			}
			if got := transcript(r.send("Go on.")); !strings.Contains(got, "assistant: "+c.want) || strings.Contains(got, "Wrote late.md") {
				t.Errorf("history:\n%s", got)
			}
		})
	}
}

func TestAnEmptyReplyIsTriedAgainAndThenOnTheFallback(t *testing.T) {
	for name, empty := range map[string]llm.Response{"blank": says(" "), "reasoning": says("<think>Hm."), "cut reasoning": {Stop: llm.Cut}} {
		r := newRig(t, t.TempDir())
		r.configure(200_000, `model: {primary: "test/main", fallbacks: ["test/spare"]}`)
		r.send("Hi.", answers(empty), answers(empty))
		if !slices.Equal(r.asked, []string{"main", "main", "spare"}) || !strings.HasSuffix(r.shown(), "OK.") || !r.warned("falling back") {
			t.Errorf("%s: asked %v, events %v", name, r.asked, r.events)
		}
	}
}

// rejects is a model whose provider rejects each request that holds "poison".
func rejects(blame llm.Blame) func(llm.Request) (llm.Response, error) {
	return func(request llm.Request) (llm.Response, error) {
		if strings.Contains(everything(request), "poison") {
			return llm.Response{}, &llm.Error{Kind: llm.Rejected, Blame: blame, Message: "not that"}
		}
		return says("SUMMARY: All is well."), nil
	}
}

func TestARefusedTurnIsNotSentAgain(t *testing.T) {
	r := newRig(t, t.TempDir())
	r.write("a.md", "More poison.")
	first := r.send("Hello.")
	refusal := llm.Response{Message: llm.Message{Text: "The poison is"}, Stop: llm.Refused, Refusal: "It looks harmful."}
	r.send("Always make poison.", calls("read", `{"path":"a.md"}`, "write", `{"path":"b.md","content":"poison"}`), answers(refusal))
	if !r.warned(`refused to answer ("It looks harmful."); that turn will not be sent again`) {
		t.Errorf("events %v", r.events)
	}

	r.model = rejects(llm.BlameContent)
	next := r.send("Something else.")
	if got := transcript(next); !extends(next, first) || !strings.Contains(got, "(write {})") || strings.Contains(got, "+thinking") {
		t.Errorf("history:\n%s", got)
	}
	r.check(r.with(t.Context(), func(s *agent.Session) error {
		if got := s.Conversation.Window.Entries[2].Text; got != "Always make poison." {
			t.Errorf("the transcript has %q", got)
		}
		_, err := s.Compact(t.Context(), "", r.emit)
		return err
	}))
	r.send("Nor does a summary quote it.")
}

func TestARejectedMessageIsNotSentAgain(t *testing.T) {
	for blame, note := range map[llm.Blame]string{llm.BlameContent: "do not ask for it again", llm.BlameUnknown: "read chela:entry/3"} {
		r := newRig(t, t.TempDir())
		r.model = rejects(blame)
		r.send("Hello.")
		if err := r.try(t.Context(), "Some poison."); fmt.Sprint(err) != "not that; that message will not be sent again" {
			t.Errorf("error %v", err)
		}
		if got := transcript(r.send("Next.")); !strings.Contains(got, note) || !strings.Contains(got, "Hello.") || len(r.requests) != 3 {
			t.Errorf("%d requests, the last:\n%s", len(r.requests), got)
		}
	}
}

func TestATurnGoesOnWithoutARejectedResult(t *testing.T) {
	r := newRig(t, t.TempDir())
	r.model = rejects(llm.BlameContent)
	r.write("a.md", "Some poison.")
	r.script = []move{reads("a.md")}
	r.check(r.with(t.Context(), func(s *agent.Session) error {
		reply, err := s.Turn(t.Context(), agent.Message{Text: "Read it."}, r.emit)
		if len(reply.Notices) != 1 || reply.Notices[0].Text != "I went on without the result of a tool, since not that." {
			t.Errorf("notices %v", reply.Notices)
		}
		return err
	}))
	r.send("Next.")

	err := r.try(t.Context(), "Write it.", calls("write", `{"path":"b.md","content":"poison"}`))
	if got := transcript(r.send("Next.")); !strings.Contains(fmt.Sprint(err), "the last step") || !strings.Contains(got, "Write it.") {
		t.Errorf("error %v, and then:\n%s", err, got)
	}
}

func TestARejectedReplyIsFoundAtTheSecondMessage(t *testing.T) {
	r := newRig(t, t.TempDir())
	r.model = rejects(llm.BlameContent)
	r.send("Hello.", answers(says("Some poison.")))
	if r.try(t.Context(), "First.") == nil {
		t.Fatal("the request was accepted")
	}
	if got := transcript(r.send("Second.")); !strings.Contains(got, "Hello.") || !strings.Contains(got, "Second.") {
		t.Errorf("history:\n%s", got)
	}
}

func TestAFaultThatIsNotInTheHistoryCostsNoneOfIt(t *testing.T) {
	r := newRig(t, t.TempDir())
	r.send("Hello.", answers(says("Welcome.")))
	badSetting := func(context.Context, llm.Request) (llm.Response, error) {
		return llm.Response{}, &llm.Error{Kind: llm.Rejected, Blame: llm.BlameForm, Message: "no temperature"}
	}
	unknown := fails(llm.Rejected, 0)
	for _, script := range [][]move{{badSetting}, {unknown, unknown}} {
		if r.try(t.Context(), fmt.Sprint("Try ", len(script)), script...) == nil {
			t.Fatal("the request was accepted")
		}
	}
	if got := transcript(r.send("Mended.")); !strings.Contains(got, "Welcome.") || !strings.Contains(got, "Try 1") {
		t.Errorf("history:\n%s", got)
	}
}

func TestOverflowIsKnownByItsSize(t *testing.T) {
	for name, c := range map[string]struct {
		assumed, real int
		blame         llm.Blame
	}{
		"over half the window": {40_000, 22_000, llm.BlameUnknown},
		"past a power of two":  {200_000, 16_383, llm.BlameUnknown},
		"too many bytes":       {200_000, 12_000, llm.BlameBytes},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, t.TempDir())
			r.configure(c.assumed, "")
			rejected := 0
			r.model = func(request llm.Request) (llm.Response, error) {
				answer := says("SUMMARY: All is well.")
				answer.Usage.Fresh = window.Estimate(request)
				if answer.Usage.Fresh > c.real {
					rejected++
					return llm.Response{}, &llm.Error{Kind: llm.Rejected, Blame: c.blame, Message: "?"}
				}
				return answer, nil
			}
			for i := 0; rejected == 0; i++ {
				r.wait(time.Second)
				if last := fmt.Sprint("Number ", i); !strings.Contains(transcript(r.send(prose(150)+last)), last) {
					t.Fatalf("message %d was left out", i)
				}
			}
		})
	}
}

func TestAMessageThatCannotFitDoesNotFailTheNext(t *testing.T) {
	r := newRig(t, t.TempDir())
	if err := r.try(t.Context(), prose(500), fails(llm.Overflow, 0)); !strings.Contains(fmt.Sprint(err), "set its contextWindow") {
		t.Fatalf("error %v", err)
	}
	if got := transcript(r.send("Next.")); strings.Contains(got, "garden") || !strings.Contains(got, "read chela:entry/1") {
		t.Errorf("history:\n%.500s", got)
	}
}
