package cli_test

// The script in testdata/guide follows docs/first-hour.md as a reader does. The page's steps are its shell blocks, the lines
// of its chats and the questions in bold. The script takes each in turn, and supplies what the fakes and the person do.
//
//	guide shell        runs the next block in a shell
//	guide terminal     starts the next block, which is one chela command, at the emulated terminal
//	guide skip TEXT    passes over the next block, which must be TEXT
//	guide asked        waits until the terminal has asked the next question
//	guide say          has Ann send the next line of a chat
//	guide hear         requires that the bot's next message starts with the next line
//	guide done         requires that no step is left

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/chela-agent/chela/docs"
	"github.com/chela-agent/chela/internal/channel/telegram/telegramtest"
)

// A guideStep is a shell block, a question or a line of a chat. Its kind is "sh", "asked", "say" or "hear".
type guideStep struct{ kind, text string }

// A guide holds the steps that a script has yet to take.
type guide struct{ steps []guideStep }

func TestFirstHourGuide(t *testing.T) {
	g := readGuide(t, "first-hour.md")
	params := scriptParams(filepath.Join("testdata", "guide"))
	setUp := params.Setup
	params.Setup = func(env *testscript.Env) error {
		telegram := telegramtest.New()
		setUpChats(env, telegramService{telegram}, newSlack())
		env.Vars = append(env.Vars, "API_ROOT="+telegram.APIRoot, "BOT_TOKEN="+telegramtest.Token)
		env.Values[guideKey{}] = g
		return setUp(env)
	}
	testscript.Run(t, params)
}

type guideKey struct{}

func init() { commands["guide"] = plain(followGuide) }

func readGuide(t *testing.T, name string) *guide {
	page, err := docs.Pages.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	g := &guide{}
	blockOrQuestion := regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)\n```$|" + `^\d+\. \*\*(.*?)[.]?\*\*`)
	for _, block := range blockOrQuestion.FindAllStringSubmatch(string(page), -1) {
		if block[3] != "" {
			g.steps = append(g.steps, guideStep{"asked", block[3]})
		}
		if block[1] == "sh" {
			g.steps = append(g.steps, guideStep{"sh", block[2]})
			continue
		}
		for line := range strings.Lines(block[2]) {
			speaker, text, _ := strings.Cut(line, ":")
			step := guideStep{"hear", strings.TrimSpace(text)}
			if speaker == "You" {
				step.kind = "say"
			}
			g.steps = append(g.steps, step)
		}
	}
	return g
}

// take returns the text of the next step, which must be of the given kind.
func (g *guide) take(ts *testscript.TestScript, kind string) string {
	if len(g.steps) == 0 || g.steps[0].kind != kind {
		ts.Fatalf("expected a step of the kind %q, and the page goes on with %q", kind, g.steps)
	}
	text := g.steps[0].text
	g.steps = g.steps[1:]
	ts.Logf("the page says: %s", text)
	return text
}

func followGuide(ts *testscript.TestScript, w *words) {
	g := ts.Value(guideKey{}).(*guide)
	switch verb := w.next(); verb {
	case "shell":
		ts.Check(ts.Exec("sh", "-ec", g.take(ts, "sh")))
	case "terminal":
		args := strings.Fields(strings.TrimPrefix(g.take(ts, "sh"), "chela "))
		controlScreen(ts, &words{ts, append([]string{"start", "120", "100"}, args...)})
	case "skip":
		if got, want := g.take(ts, "sh"), w.next(); got != want {
			ts.Fatalf("the page says %q, and not %q", got, want)
		}
	case "asked":
		controlScreen(ts, &words{ts, []string{"await", "(?s)" + regexp.QuoteMeta(g.take(ts, "asked")) + `.*:\z`}})
	case "say":
		controlChat(ts, &words{ts, []string{"say", g.take(ts, "say")}})
	case "hear":
		want := "ann: " + g.take(ts, "hear")
		if got := ts.Value(chatsKey{}).([]*chatReader)[0].next(ts); !strings.HasPrefix(got, want) {
			ts.Fatalf("the bot sent %q, and the page shows %q", got, want)
		}
	case "done":
		if len(g.steps) > 0 {
			ts.Fatalf("the page goes on with %q", g.steps)
		}
	default:
		ts.Fatalf("unknown verb %q", verb)
	}
}
