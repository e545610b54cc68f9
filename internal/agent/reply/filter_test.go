package reply

import (
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/chela-agent/chela/internal/testutil/property"
)

var cases = map[string]Message{
	"NO_REPLY":                           {Quiet: true},
	" **NO_REPLY**.\n":                   {Quiet: true},
	"<b>HEARTBEAT_OK</b> 👍":              {Quiet: true},
	"NO_REPLY\n\n- milk":                 {Text: "- milk", Quiet: true},
	"Sent it. NO_REPLY":                  {Text: "Sent it.", Quiet: true},
	"HEARTBEAT_OK - all is well":         {Text: "all is well", Quiet: true},
	"All is well HEARTBEAT_OK!":          {Text: "All is well HEARTBEAT_OK!", Quiet: true},
	"It failed. Mail: HEARTBEAT_OK":      {Text: "It failed. Mail: HEARTBEAT_OK", Quiet: true},
	"HEARTBEAT_OK is a token":            {Text: "HEARTBEAT_OK is a token", Quiet: true},
	"**Sent.** NO_REPLY":                 {Text: "**Sent.**", Quiet: true},
	"Sent ✔️ NO_REPLY":                   {Text: "Sent ✔️", Quiet: true},
	"好的。NO_REPLY":                        {Text: "好的。", Quiet: true},
	"Sent\n\nNO_REPLY":                   {Text: "Sent", Quiet: true},
	"NO_REPLY. Sent it.":                 {Text: "Sent it.", Quiet: true},
	"<final>NO_REPLY</final>":            {Quiet: true},
	"[[reply_to_current]] NO_REPLY":      {ReplyTo: "current", Quiet: true},
	"[Mon 2027-01-11 07:00] Hi":          {Text: "Hi"},
	"[Mon 2027-01-11 07:00 #4] NO_REPLY": {Quiet: true},

	"[[ Reply_To : 12 ]] Hi":        {Text: "Hi", ReplyTo: "12"},
	"Hi [[reply_to:<1.2>]] there":   {Text: "Hi there", ReplyTo: "1.2"},
	"[[reply_to_current] Hi":        {Text: "Hi", ReplyTo: "current"},
	"[reply_to_current] Hi":         {Text: "Hi", ReplyTo: "current"},
	"[[reply_to_current Hi":         {Text: "Hi", ReplyTo: "current"},
	"[[reply-to-current]]Hi":        {Text: "Hi", ReplyTo: "current"},
	"[[reply_to:]] Hi":              {Text: "Hi"},
	"Hi\n[[audio_as_voice]]":        {Text: "Hi"},
	"`a` [[reply_to:1]] ```b``` c":  {Text: "`a` ```b``` c", ReplyTo: "1"},
	"```\na\n```\n[[reply_to:1]] b": {Text: "```\na\n```\nb", ReplyTo: "1"},

	"<think>plan<final>Hi</final>":                     {Text: "Hi", Thinking: "plan"},
	"<think>plan":                                      {Thinking: "plan", Unfinished: true},
	"<THINKING>\n`plan\n</thinking>\n\nHi":             {Text: "Hi", Thinking: "`plan"},
	"<think>a</think>\n<think>b</think>Hi":             {Text: "Hi", Thinking: "a\nb"},
	"[Mon 2027-01-11 07:00]<think> the plan</think>Hi": {Text: "Hi", Thinking: "the plan"},
	"NO_REPLY\n<think>plan</think>":                    {Thinking: "plan", Quiet: true},
	"<think>plan</think>Use\n</think>\nlast":           {Text: "Use\n</think>\nlast", Thinking: "plan"},
	"<final>Use <thought>a</thought></final>":          {Text: "Use <thought>a</thought>"},
	"say \"Hi\"</think>\nHi":                           {Text: "Hi", Thinking: `say "Hi"`, LateThinking: true},
	"<think>use <final> tags</think>Hi":                {Text: "Hi", Thinking: "use <final> tags"},
	"<think>\nMEDIA:a.png\n</think>Hi":                 {Text: "Hi", Thinking: "MEDIA:a.png"},
	"plan\nMEDIA:a.png\n</think>\nHi":                  {Text: "Hi", Thinking: "plan", LateThinking: true},
	"<think>say nothing</think>\n\nNO_REPLY":           {Thinking: "say nothing", Quiet: true},

	"Here.\nMEDIA: a[1].png\r\nMEDIA:\"b c\"\nBye": {Text: "Here.\nBye", Media: []string{"a[1].png", "b c"}},
	"<final>MEDIA:file:///a b.png</final>":         {Media: []string{"/a b.png"}},
	"MEDIA:a.ogg [[audio_as_voice]]":               {Media: []string{"a.ogg"}},
	"MEDIA:https://example.com/a.png\nBye":         {Text: "https://example.com/a.png\nBye"},
}

var untouched = []string{
	"NOTE: hi", "NO", "NO_REPLYING", "NO_REPLY@example.com wrote", "NO_REPLY is a token.", `Answer with "NO_REPLY".`,
	"Say NO_REPLY or HEARTBEAT_OK to be quiet", "`NO_REPLY`", "```\nNO_REPLY\n```", "X_NO_REPLY",
	"`[[reply_to_current]]`", "[[Reply to Anna]]", "[reply to: me](url)", "row[reply_to]", "[[wiki]] [x]",
	"The <think> tag ends with </think>.", "Write <think>...</think> first", "`<think>`", "a < b <thinker>",
	"````\n```\n<think>\nMEDIA:a.png\n````", "~~~\nMEDIA:a.png\n~~~", "See MEDIA:a.png", "MEDIA: the press was there.", "MEDIA:",
	"Set the status to NO_REPLY", "Set it to **NO_REPLY**", "Status: NO_REPLY", "The status is:\n\nNO_REPLY", "将状态设为 NO_REPLY",
	"- OPEN\n- NO_REPLY", "1. OPEN\n2. NO_REPLY", "| a | NO_REPLY |", "status = NO_REPLY", "NO_REPLY: 14 tickets", "NO_REPLY, OPEN or DONE",
	"Wrap it as <thought>idea</thought> in the XML", "First\n<think>\nand all the rest", "Like so:\n<think>\nplan\n</think>\nDone",
	"Hi <think>plan</think>there", "Wrap it in <final>x</final>", "**<think>** opens it", "<think> tags hold reasoning.",
	"Close it with </think>", "It ends with:\n</think>\nand no more", "用 </think> 结束",
	"At [Mon 2027-01-11 07:00] we met", "[Monday] Hi", "日本語\n\n  indented",
}

func TestParse(t *testing.T) {
	check := func(text string, want Message) {
		if got := Parse(text); !reflect.DeepEqual(got, want) {
			t.Errorf("%q gave %+v, want %+v", text, got, want)
		}
		for size := 1; size <= len(text); size++ {
			checkSplit(t, text, func() int { return size })
		}
	}
	for text, want := range cases {
		check(text, want)
	}
	for _, text := range untouched {
		check(text, Message{Text: text})
	}
}

// checkSplit requires that a text in pieces gives, and shows, what it does whole.
func checkSplit(t rapid.TB, text string, size func() int) {
	var f Filter
	var shown, thought string
	show := func(u Update) {
		if u.Retract {
			shown = ""
		}
		shown, thought = shown+u.Text, thought+u.Thinking
	}
	for rest := text; rest != ""; {
		n := min(size(), len(rest))
		show(f.Write(rest[:n]))
		rest = rest[n:]
	}
	show(f.Close())
	want := Parse(text)
	if got := f.result(); !reflect.DeepEqual(got, want) || shown != want.Text || strings.TrimSpace(thought) != want.Thinking {
		t.Fatalf("%q in pieces gave %+v and showed %q and %q; whole, %+v", text, got, shown, thought, want)
	}
}

func TestAnySplitGivesTheSame(t *testing.T) {
	parts := strings.Split("NO_REPLY|HEARTBEAT_OK|<think>|</think>|<final>|</final>|[[reply_to:|[[reply_to_current|]|[|MEDIA:|a.png|http://|`|```|~~~|\n|\n| | |*|.|—|:|1.| is |a|Hi|\"|é|[Mon 2027-01-11 07:00]", "|")
	property.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(parts), 0, 16).Draw(t, "parts"), "")
		checkSplit(t, text, func() int { return rapid.IntRange(1, 9).Draw(t, "size") })
	})
}

// Once an answer has begun, no opening tag or token in a sentence takes anything from it.
func TestAnAnswerKeepsItsWords(t *testing.T) {
	parts := []string{"to NO_REPLY", "as HEARTBEAT_OK", "<think>", "<thought>a</thought>", "<final>", "\nword", " ", "."}
	property.Check(t, func(t *rapid.T) {
		text := strings.TrimSpace("Hi " + strings.Join(rapid.SliceOf(rapid.SampledFrom(parts)).Draw(t, "parts"), ""))
		if got := Parse(text).Text; got != text {
			t.Fatalf("%q gave %q", text, got)
		}
	})
}

func TestHoldsBackOnlyWhatMayBeAToken(t *testing.T) {
	for text, want := range map[string]string{
		"Hello, wor": "Hello, wor", "NO": "", "NOT": "NOT", "Hi NO_RE": "Hi", "a <th": "a", "a <b c": "a <b c",
		"[x": "[x", "MED": "", "MEDA": "MEDA", "**Bo": "**Bo", "Hi NO_REPLY t": "Hi NO_REPLY t",
	} {
		if got := new(Filter).Write(text).Text; got != want {
			t.Errorf("%q showed %q, want %q", text, got, want)
		}
	}
}

func FuzzFilter(f *testing.F) {
	for text := range cases {
		f.Add(text, byte(0))
	}
	f.Add("MEDIA:"+strings.Repeat("a", maxLookahead), byte(200))
	f.Fuzz(func(t *testing.T, text string, size byte) { checkSplit(t, text, func() int { return int(size) + 1 }) })
}

func BenchmarkFilter(b *testing.B) {
	for name, unit := range map[string]string{"prose": "Here is **one** line of `text`, and [a link](b).\n", "brackets": "[", "ticks": "`", "space": " "} {
		for size, n := range map[string]int{"100kB": 1e5, "1MB": 1e6} {
			text := "NO_REPLY" + strings.Repeat(unit, n/len(unit))
			b.Run(name+"/"+size, func(b *testing.B) {
				for b.Loop() {
					var f Filter
					for at := 0; at < len(text); at += 4 {
						f.Write(text[at:min(at+4, len(text))])
					}
				}
			})
		}
	}
}
