package reply

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/chela-agent/chela/internal/testutil/property"
	"github.com/chela-agent/chela/internal/tool/repair"
)

const (
	tagged = `<tool_call>{"name":"read","arguments":{"path":"a"}}</tool_call>`
	bare   = `{"name":"read","arguments":{"path":"a"}}`
)

var finder = &repair.Finder{Tools: []string{"read", "exec"}}

// shownOf returns what a reader sees of a text that comes in pieces.
func shownOf(f *Filter, text string, size func() int) (shown string) {
	show := func(u Update) {
		if u.Retract {
			shown = ""
		}
		shown += u.Text
	}
	for text != "" {
		n := min(size(), len(text))
		show(f.Write(text[:n]))
		text = text[n:]
	}
	show(f.Close())
	return shown
}

func checkShown(t *testing.T, finder *repair.Finder, text, want string) {
	t.Helper()
	for size := 1; size <= len(text); size++ {
		if got := shownOf(&Filter{Finder: finder}, text, func() int { return size }); got != want {
			t.Errorf("%q in pieces of %d showed %q, want %q", text, size, got, want)
			return
		}
	}
}

func TestCallsAreNotShown(t *testing.T) {
	for text, want := range map[string]struct {
		shown string
		flaw  repair.Flaw
	}{
		tagged:                                  {"", repair.Sound},
		"Let me look.\n" + bare:                 {"Let me look.", repair.Sound},
		"<think>a</think>One moment. " + tagged: {"One moment.", repair.Sound},
		"On it.\nread({\"path\":\"a\"})":        {"On it.", repair.Sound},
		"```\na\n```\n" + tagged + "<|im_end|>": {"```\na\n```", repair.Sound},
		"Let me look " + tagged:                 {"Let me look", repair.AmidProse},
		"Look:\n" + tagged + "\nIt says hi.":    {"Look:", repair.AmidProse},
		"Let me look " + tagged[:45]:            {"Let me look", repair.Unfinished},
		"On it.\n<tool_call>\n<func":            {"On it.", repair.Unfinished},
	} {
		checkShown(t, finder, text, want.shown)
		before, block := SplitCalls(finder, text)
		if block == nil || block.Flaw != want.flaw || Parse(before).Text != want.shown {
			t.Errorf("%q was split into %q and %+v", text, before, block)
		}
	}
	checkShown(t, nil, "Look.\n"+tagged+"\nIt says hi.", "Look.\n\nIt says hi.")
	checkShown(t, nil, "Look:\n[TOOL_CALLS]weather[ARGS]{}\nIt rains.", "Look:\n\nIt rains.")
	checkShown(t, nil, bare, bare)
}

func TestQuotedCallsAndAnswersAreShown(t *testing.T) {
	for _, text := range []string{
		"`" + tagged + "`", "```xml\n" + tagged + "\n```", "```json\n" + bare + "\n```", "> " + tagged, "So:\n\n    " + tagged,
		`It says "` + tagged + `"`, "It says “" + tagged + "”", "Write " + tagged + " to call it.", tagged + " is the form.",
		"It starts with <tool_call>", "<tool_call> is a tag.", "Use <function=name> and </function>.", "<tool_call>…</tool_call>",
		`{"name":"Ana","age":3}`, `{"name":"get_weather","arguments":{}}`, `{"name":"read","description":"x","parameters":{}}`,
		"read the manual\nexec(3) is in it", "[read](a.md) [1] {x}", "<s>old</s>", "a <|> b", "The <eos> and [INST] marks",
		"`<|im_end|>`", "The <|im_end|> token", `It ends with "<|im_end|>".`, "Hi\n[THINK] about it",
	} {
		checkShown(t, finder, text, text)
		if _, block := SplitCalls(finder, text); block != nil {
			t.Errorf("%q gave %+v", text, block)
		}
	}
}

func TestAnExampleThatNamesNoToolIsShown(t *testing.T) {
	const text = "Qwen writes:\n\n<tool_call>\n" + `{"name":"get_weather","arguments":{"city":"Oslo"}}` + "\n</tool_call>\n\nThe server reads it."
	checkShown(t, finder, text, text)
	checkShown(t, nil, text, text)
	checkShown(t, finder, strings.Replace(text, "writes:", "knows.", 1), "Qwen knows.")
}

func TestControlTokensAreNotShown(t *testing.T) {
	for _, text := range []string{
		"<|assistant|>Hi there", "Hi there<｜end▁of▁sentence｜>", "Hi <|assistant|> there", "Hi<|endoftext|>there", "Hi there </s>\n",
		"<|im_start|>assistant\nHi there<|im_end|>", "<|start_header_id|>assistant<|end_header_id|>\n\nHi there<|eot_id|>",
		"<start_of_turn>model\nHi there<end_of_turn>", "Hi <|begin_of_box|>there<|end_of_box|>", "Hi there[e~[",
		"<|channel|>analysis<|message|>plan<|end|><|start|>assistant<|channel|>final<|message|>Hi there<|return|>",
		"<|channel>thought\nplan<channel|>Hi there<turn|>", "[THINK]plan[/THINK]Hi there", "<mm:think>plan</mm:think>Hi there",
		"Hi there\n</function>\n</tool_call>", "Hi there</｜DSML｜tool_calls>",
	} {
		checkShown(t, finder, text, "Hi there")
		checkShown(t, nil, text, "Hi there")
	}
	if got := Parse("NO_REPLY<|im_end|>"); !got.Quiet || got.Text != "" {
		t.Errorf("a token after NO_REPLY gave %+v", got)
	}
}

func TestHoldsBackOnlyWhatMayBeMarkup(t *testing.T) {
	for text, want := range map[string]string{
		"Hi <tool_c": "Hi", "Hi <toolb": "Hi <toolb", "Hi <|im": "Hi", `{"name":"read"`: "", `{"name":"Ana","a`: `{"name":"Ana","a`,
		`{"total"`: `{"total"`, "rea": "", "ready": "ready", "a [b": "a [b", "x[0] y": "x[0] y",
	} {
		if got := (&Filter{Finder: finder}).Write(text).Text; got != want {
			t.Errorf("%q showed %q, want %q", text, got, want)
		}
	}
}

// checkStream requires that a text in pieces shows what it does whole.
func checkStream(t rapid.TB, text string, size func() int) {
	whole := shownOf(&Filter{Finder: finder}, text, func() int { return len(text) })
	if got := shownOf(&Filter{Finder: finder}, text, size); got != whole {
		t.Fatalf("%q showed %q in pieces, and %q whole", text, got, whole)
	}
	checkSplit(t, text, size)
}

func TestAnySplitOfMarkupGivesTheSame(t *testing.T) {
	parts := []string{
		tagged, bare, "<tool_call>", "</tool_call>", "<function=read>", "</function>", "<|im_start|>", "assistant", "<|end|>", "</s>",
		"<|channel|>", "analysis<|message|>", "<think>", "</think>", "read", "(", "{", "[", "]", "`", "```", "\n", " ", "  ", ">", "Hi", ".", ":", `"`,
	}
	property.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(parts), 0, 12).Draw(t, "parts"), "")
		checkStream(t, text, func() int { return rapid.IntRange(1, 9).Draw(t, "size") })
	})
}

func FuzzCalls(f *testing.F) {
	f.Add("Hi <|end|> there.\n"+tagged+"\n"+bare+"</s>", byte(0))
	f.Add("[TOOL_CALLS]read[ARGS]{}<｜x▁y｜>\nread(a=1)", byte(2))
	f.Fuzz(func(t *testing.T, text string, size byte) { checkStream(t, text, func() int { return int(size) + 1 }) })
}
