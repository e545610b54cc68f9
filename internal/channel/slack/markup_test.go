package slack

import (
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/chela-agent/chela/internal/channel/markup/markuptest"
	"github.com/chela-agent/chela/internal/testutil/golden"
	"github.com/chela-agent/chela/internal/testutil/property"
)

func TestRendering(t *testing.T) {
	golden.Check(t, "reply.slack.txt", toMrkdwn(markuptest.Reply)+"\n")
}

func TestAnAddressGetsNoInvisibleCharacter(t *testing.T) {
	const address = "https://auth.example/?challenge=_a-_b&_ga=1&response_type=code"
	want := strings.ReplaceAll(address, "&", "&amp;") + " " + noEdge + "~a~"
	if got := toMrkdwn("<" + address + `> \~a\~`); got != want {
		t.Errorf("in brackets: got %q, want %q", got, want)
	}
	if got := toMrkdwn(address + ` \~a\~`); got != want {
		t.Errorf("bare: got %q, want %q", got, want)
	}
}

var webLink = regexp.MustCompile(`(?i)<(https?|mailto):[^<>|\n]*\|[^<>\n]+>`)

// checkRendering holds the rendering to what Slack demands of any text, and returns it.
func checkRendering(t rapid.TB, markdown string) string {
	rendered := toMrkdwn(markdown)
	if strings.Contains(webLink.ReplaceAllString(rendered, ""), "<") {
		t.Fatalf("Slack gets a command: %q", rendered)
	}
	markuptest.WantNotBlank(t, markdown, rendered)
	return rendered
}

func TestRenderingIsSoundAndLosesNoWord(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		markdown := markuptest.Draw(t)
		markuptest.WantEveryWord(t, markdown, checkRendering(t, markdown))
	})
}

func FuzzRender(f *testing.F) {
	f.Add(markuptest.Reply)
	f.Add(markuptest.Tricky)
	f.Fuzz(func(t *testing.T, markdown string) { checkRendering(t, markdown) })
}
