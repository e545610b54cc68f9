package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/chela-agent/chela/internal/testutil/fakemodel"
)

// A home is a scratch home with the real programs, a scripted model and an account on Synapse.
type home struct {
	t     *testing.T
	dir   string
	model *fakemodel.Server
	bot   id.UserID
}

func newHome(t *testing.T, h *homeserver) *home {
	t.Helper()
	s := &home{t: t, dir: t.TempDir(), model: fakemodel.Start(), bot: h.register(t, "Claw")}
	t.Cleanup(s.model.Close)
	for _, args := range [][]string{
		{"-C", "../..", "build", "-o", s.path("bin/chela"), "./cmd/chela"},
		{"build", "-tags", "goolm", "-o", s.path("bin/chela-matrix"), "."},
	} {
		if output, err := exec.CommandContext(t.Context(), "go", args...).CombinedOutput(); err != nil {
			t.Fatalf("go %v: %v\n%s", args, err, output)
		}
	}
	port, err := freePort()
	must(t, err)
	s.write(".chela/chela.json", fmt.Sprintf(`{
		gateway: {port: %d},
		agents: {defaults: {model: "fake/model"}},
		models: {providers: {fake: {baseUrl: %q, api: "anthropic-messages", apiKey: %q, models: [{id: "model", contextWindow: 200000}]}}},
		channels: {matrix: {homeserver: %q, userId: %q, password: %q}},
	}`, port, s.model.URL, fakemodel.Key, h.url, s.bot, password))
	return s
}

func (s *home) path(name string) string { return filepath.Join(s.dir, name) }

func (s *home) write(name, content string) {
	s.t.Helper()
	must(s.t, os.MkdirAll(filepath.Dir(s.path(name)), 0o700))
	must(s.t, os.WriteFile(s.path(name), []byte(content), 0o600))
}

func (s *home) command(args ...string) *exec.Cmd {
	command := exec.Command(s.path("bin/chela"), args...)
	command.Dir, command.Env = s.dir, []string{"HOME=" + s.dir, "PATH=" + os.Getenv("PATH")}
	return command
}

func (s *home) run(args ...string) {
	s.t.Helper()
	if output, err := s.command(args...).CombinedOutput(); err != nil {
		s.t.Fatalf("chela %v: %v\n%s", args, err, output)
	}
}

// gateway starts one, and returns the function that kills it.
func (s *home) gateway() (kill func()) {
	s.t.Helper()
	var log bytes.Buffer
	gateway := s.command("gateway")
	gateway.Stdout, gateway.Stderr = &log, &log
	must(s.t, gateway.Start())
	kill = sync.OnceFunc(func() {
		_ = gateway.Process.Kill()
		_ = gateway.Wait()
	})
	s.t.Cleanup(func() {
		kill()
		if s.t.Failed() {
			s.t.Logf("the gateway's log:\n%s", &log)
		}
	})
	return kill
}

// answer has the model answer the message that has a text.
func (s *home) answer(when, text string) {
	s.model.Queue(fakemodel.Move{When: when, Text: []string{text}})
}

func (s *home) lastRequest() string {
	requests := s.model.Requests()
	return string(requests[len(requests)-1].Body)
}

func TestAnOwnerTalksToTheRealGateway(t *testing.T) {
	h := synapse(t)
	s, ann := newHome(t, h), h.person(t, "Ann")
	s.write(".chela/workspace/MEMORY.md", "Ann's joiner code is 4711.\n")
	s.write(".chela/workspace/report.txt", "the report")
	kill := s.gateway()

	// With the defaults, a stranger gets in by a direct chat and a pairing code.
	room := ann.room(s.bot)
	ann.awaitJoin(room, s.bot)
	ann.say(room, "Hello?")
	offer := ann.await(room, "chela pairing approve").Content.AsMessage().Body
	s.run("pairing", "approve", "matrix", regexp.MustCompile(`approve matrix (\w+)`).FindStringSubmatch(offer)[1], "--owner")

	s.answer("list.txt", "Here it **is**.\nMEDIA:report.txt")
	attached := ann.file(event.MsgFile, "list.txt", "text/plain", []byte("oat milk"))
	attached.Body = "Read this, and send the report."
	ann.send(room, attached)
	reply, file := ann.await(room, "Here it is."), ann.await(room, "report.txt")
	if !reply.Mautrix.WasEncrypted || reply.Content.AsMessage().FormattedBody != "Here it <strong>is</strong>." {
		t.Errorf("the reply is %+v", reply.Content.AsMessage())
	}
	if got := ann.open(file.Content.AsMessage()); string(got) != "the report" {
		t.Errorf("the file has %q", got)
	}
	requests := s.model.Requests()
	stored, err := os.ReadFile(regexp.MustCompile(`\[file: (\S+)`).FindStringSubmatch(requests[0].Latest().String())[1])
	if string(stored) != "oat milk" || !strings.Contains(s.lastRequest(), "4711") {
		t.Errorf("the model got the file %q (%v), or not the owner's notes:\n%s", stored, err, s.lastRequest())
	}

	// The gateway is killed while a preview shows, and a message comes while it is away.
	s.model.Queue(fakemodel.Move{When: "cut short", Text: []string{"This will be cut off in the middle"}, End: fakemodel.Hang})
	ann.say(room, "A turn that is cut short")
	eventually(t, "a preview", func() bool {
		must(t, ann.catchUp(t.Context()))
		return strings.Contains(strings.Join(ann.texts(room), ""), "This will be")
	})
	ann.say(room, "/status") // It is answered in mid-turn.
	ann.await(room, "fake/model")
	kill()
	ann.say(room, "Written while you were away")
	s.model.Improvise(func(r fakemodel.Request) fakemodel.Move { // The two may be one turn, or two.
		heard := regexp.MustCompile(`cut short|were away`).FindAllString(r.Latest().String(), -1)
		return fakemodel.Move{Text: []string{"Heard: " + strings.Join(heard, ", ")}}
	})
	kill = s.gateway()
	ann.await(room, "were away")
	ann.await(room, "cut short")

	// Once a third person is in the room, it is a group, in which the owner's notes are not used.
	ann.invite(room, h.register(t, "Eve"))
	ann.say(room, "Anyone there?")
	ann.await(room, "Others can read this room")
	kill()
	s.run("config", "set", "channels.matrix.groups", fmt.Sprintf(`{%q: {}}`, room))
	s.answer("joiner code", "I cannot say that here.")
	ann.say(room, s.bot.String()+" what is the joiner code?")
	s.gateway()
	ann.await(room, "I cannot say that here.")
	if request := s.lastRequest(); strings.Contains(request, "4711") || strings.Contains(request, "list.txt") {
		t.Errorf("the group's turn has what is private:\n%s", request)
	}

	texts := ann.texts(room)
	for _, once := range []string{"Here it is.", "report.txt", "cut short", "were away", "Others can read"} {
		if n := len(slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return !strings.Contains(text, once) })); n != 1 {
			t.Errorf("%q shows %d times in %q", once, n, texts)
		}
	}
	if strings.Contains(strings.Join(texts, ""), "▍") {
		t.Errorf("a preview is left in %q", texts)
	}
}
