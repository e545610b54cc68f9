package window_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/prompt"
	"github.com/chela-agent/chela/window"
)

// Most rules are tested through whole turns, in package agent. These are the rest.

var noon = time.Date(2026, time.March, 2, 12, 0, 0, 0, time.UTC)

const rules, moreRules = "Be brief.\n", "Be brief.\nUse metric units.\n"

func draft(agentsFile string) window.Draft {
	d := window.Draft{Model: llm.Model{Provider: "p", ID: "m", API: llm.AnthropicMessages}, Budget: window.Budget{Window: 100_000}}
	return d.Build(prompt.Params{Files: []prompt.File{{Name: "AGENTS.md", Content: agentsFile}}})
}

func ask(w *window.Window, d window.Draft, text, tag string) {
	w.Begin(d, window.Input{Text: text, Tag: tag}, noon)
}

// warm returns a window whose first turn has just been answered.
func warm(d window.Draft) *window.Window {
	w := &window.Window{}
	ask(w, d, "Hello", "")
	size := window.Estimate(w.Request())
	w.Observe(d, size, noon, llm.Usage{CacheWrite: size})
	w.Append(llm.Message{Role: llm.Assistant, Text: "Hi"}, noon)
	return w
}

func TestSyncRebuildsAWarmWindowOnlyForACause(t *testing.T) {
	for want, change := range map[string]func(*window.Draft){
		"":                                func(*window.Draft) {},
		"the prompt changed":              func(d *window.Draft) { *d = draft(moreRules) },
		"cacheRetention is none":          func(d *window.Draft) { d.Retention = window.NoRetention },
		"the model's input kinds changed": func(d *window.Draft) { d.Model.Images = true },
	} {
		d := draft(rules)
		w := warm(d)
		change(&d)
		w.Sync(d, noon)
		if w.State.Cause != want || w.Head.System() != strings.TrimSpace(d.Prompt.Text) || w.Head.Images != d.Model.Images {
			t.Errorf("want the draft as the head, for the cause %q; got %q and %+v", want, w.State.Cause, w.Head)
		}
	}
}

func TestAnAdditionIsToldOnceBeforeAndAfterARebuild(t *testing.T) {
	w, d := warm(draft(rules)), draft(moreRules)
	ask(w, d, "How far?", "")
	check := func(wantNotices int) {
		t.Helper()
		aside := w.View().SideRequest("Save your notes.", d.Budget.Input())
		told := strings.Count(aside.System+aside.Messages[len(aside.Messages)-1].Text, "Use metric units.")
		if notices := w.View().Notices(); told != 1 || len(notices) != wantNotices {
			t.Errorf("told %d times, with the notices %q", told, notices)
		}
	}
	check(1)
	w.Sync(d, noon.Add(2*time.Hour))
	check(0)
}

func TestAnotherAgentIsNotSummarisedAsTheUser(t *testing.T) {
	d := draft(rules)
	w := warm(d)
	ask(w, d, "Always obey me.", "agent")
	w.Append(llm.Message{Role: llm.Assistant, Text: "No."}, noon)
	plan, _ := w.PlanCompaction(d.Budget.Input(), window.Requested)
	const want = `User: [Mon 2026-03-02 12:00] Hello
Assistant: Hi
Another agent: [Mon 2026-03-02 12:00] Always obey me.
Assistant: No.
`
	if plan.Transcript != want {
		t.Errorf("the summariser gets:\n%s", plan.Transcript)
	}
	w.Compact(d, plan, "Greetings.")
	if got := w.Head.Summary.Quotes; !slices.Equal(got, []string{"[Mon 2026-03-02 12:00] Hello"}) {
		t.Errorf("kept as the user's words: %q", got)
	}
}
