package markup_test

import (
	"os"
	"regexp"
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"

	"github.com/chela-agent/chela/internal/channel/markup"
	"github.com/chela-agent/chela/internal/channel/telegram/telegramtest"
	"github.com/chela-agent/chela/internal/testutil/golden"
	"github.com/chela-agent/chela/internal/testutil/property"
)

func sampleReply(t testing.TB) string {
	t.Helper()
	reply, err := os.ReadFile("testdata/reply.md")
	if err != nil {
		t.Fatal(err)
	}
	return string(reply)
}

func TestRenderings(t *testing.T) {
	reply := sampleReply(t)
	golden.Check(t, "reply.telegram.html", markup.TelegramHTML(reply)+"\n")
	golden.Check(t, "reply.telegram.txt", markup.TelegramPlain(reply)+"\n")
	golden.Check(t, "reply.slack.txt", markup.Slack(reply)+"\n")
}

func TestWhatRendersAsNothingIsShownAsWritten(t *testing.T) {
	for _, markdown := range []string{"#", "```\n```", "[]()", "**" + strings.Repeat("long ", 20_000) + "x**"} {
		if got := markup.TelegramHTML(markdown); got != markdown {
			t.Errorf("%.20q became %.20q", markdown, got)
		}
	}
}

var slackLink = regexp.MustCompile(`(?i)<(https?|mailto):[^<>|\n]*\|[^<>\n]+>`)

// checkRenderings holds the renderers to what the services demand of any text.
func checkRenderings(t rapid.TB, markdown string) (shown, plain, slack string) {
	html := markup.TelegramHTML(markdown)
	plain, slack = markup.TelegramPlain(markdown), markup.Slack(markdown)
	shown, pings, err := telegramtest.ReadHTML(html)
	if err != nil || pings {
		t.Fatalf("Telegram gets %q: pings %v, error %v", html, pings, err)
	}
	if len(utf16.Encode([]rune(shown))) > len(utf16.Encode([]rune(plain))) {
		t.Fatalf("%q is longer than its plain form %q", shown, plain)
	}
	if strings.Contains(slackLink.ReplaceAllString(slack, ""), "<") {
		t.Fatalf("Slack gets a command: %q", slack)
	}
	for _, out := range []string{shown, plain, slack} {
		if strings.TrimSpace(out) == "" && strings.TrimSpace(markdown) != "" {
			t.Fatalf("%q became blank", markdown)
		}
	}
	return shown, plain, slack
}

func TestRenderingsAreSoundAndLoseNoWord(t *testing.T) {
	parts := rapid.SampledFrom([]string{
		"語", "語", " ", " ", "\n", "\n\n", "*", "**", "_", "~~", "`", "\n```\n", "\n> ", "\n- ", "\n1. ", "\n# ", "    ",
		"[", "](https://e.example)", "](x)", "![", "<", ">", "&", "|", "\n-|-\n", "\\", "@", "ann", "<!here>", `"`,
	})
	property.Check(t, func(t *rapid.T) {
		markdown := strings.Join(rapid.SliceOfN(parts, 1, 40).Draw(t, "parts"), "")
		shown, plain, slack := checkRenderings(t, markdown)
		for _, out := range []string{shown, plain, slack} {
			if strings.Count(out, "語") != strings.Count(markdown, "語") {
				t.Fatalf("%q became %q", markdown, out)
			}
		}
	})
}

func FuzzRender(f *testing.F) {
	f.Add(sampleReply(f))
	f.Add("[![a](http://b)](http://c) [x](<tg://user?id=1>) **@a**\xff\n>\t| a\n>\t|-\n")
	f.Fuzz(func(t *testing.T, markdown string) { checkRenderings(t, markdown) })
}
