package telegram

import (
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"

	"github.com/chela-agent/chela/internal/channel/markup/markuptest"
	"github.com/chela-agent/chela/internal/channel/telegram/telegramtest"
	"github.com/chela-agent/chela/internal/testutil/golden"
	"github.com/chela-agent/chela/internal/testutil/property"
)

func TestRenderings(t *testing.T) {
	golden.Check(t, "reply.telegram.html", renderHTML(markuptest.Reply)+"\n")
	golden.Check(t, "reply.telegram.txt", renderPlain(markuptest.Reply)+"\n")
}

func TestWhatRendersAsNothingIsShownAsWritten(t *testing.T) {
	for _, markdown := range []string{"#", "```\n```", "[]()", "**" + strings.Repeat("long ", 20_000) + "x**"} {
		if got := renderHTML(markdown); got != markdown {
			t.Errorf("%.20q became %.20q", markdown, got)
		}
	}
}

// checkRenderings holds both renderings to what Telegram demands of any text, and returns what each shows.
func checkRenderings(t rapid.TB, markdown string) (shown, plain string) {
	html, plain := renderHTML(markdown), renderPlain(markdown)
	shown, pings, err := telegramtest.ReadHTML(html)
	if err != nil || pings {
		t.Fatalf("Telegram gets %q: pings %v, error %v", html, pings, err)
	}
	if len(utf16.Encode([]rune(shown))) > len(utf16.Encode([]rune(plain))) {
		t.Fatalf("%q is longer than its plain form %q", shown, plain)
	}
	markuptest.WantNotBlank(t, markdown, shown)
	markuptest.WantNotBlank(t, markdown, plain)
	return shown, plain
}

func TestRenderingsAreSoundAndLoseNoWord(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		markdown := markuptest.Draw(t)
		shown, plain := checkRenderings(t, markdown)
		markuptest.WantEveryWord(t, markdown, shown)
		markuptest.WantEveryWord(t, markdown, plain)
	})
}

func FuzzRender(f *testing.F) {
	f.Add(markuptest.Reply)
	f.Add(markuptest.Tricky)
	f.Fuzz(func(t *testing.T, markdown string) { checkRenderings(t, markdown) })
}
