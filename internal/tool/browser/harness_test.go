package browser

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chela-agent/chela/internal/base/timespan"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/guard/approval"
	"github.com/chela-agent/chela/internal/guard/execenv"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/testutil/testenv"
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/window"
)

// These are settings of the browser. Each keeps it to the loopback, so that a test looks up no name.
const (
	askForLocal = `executablePath: "chromium", ssrfPolicy: {hostnameAllowlist: ["localhost"]}`
	allowLocal  = `executablePath: "chromium", ssrfPolicy: {hostnameAllowlist: ["localhost"], allowedHostnames: ["localhost"]}`
)

// A home is a state folder, with a process's browsers and a web site.
type home struct {
	*testing.T
	config  *config.Config
	store   *store.Store
	source  *Source
	site    string
	release chan struct{}
}

func newHome(t *testing.T, settings string) *home {
	t.Helper()
	testenv.Need(t, "chromium")
	return newHomeWithoutBrowser(t, "browser: {"+settings+"}")
}

func newHomeWithoutBrowser(t *testing.T, members string) *home {
	t.Helper()
	dir := t.TempDir()
	state := filepath.Join(dir, "state")
	h := &home{T: t, store: store.New(state), source: &Source{}, release: make(chan struct{})}
	h.site = startSite(t, h.release)
	h.check(os.MkdirAll(filepath.Join(state, "workspace"), 0o700))
	h.check(os.WriteFile(filepath.Join(state, "chela.json"), []byte("{"+members+"}"), 0o600))
	environ := []string{"CHELA_STATE_DIR=" + state, "HOME=" + dir, "PATH=" + os.Getenv("PATH")}
	var err error
	h.config, err = config.Load(config.Host{Home: dir, Environ: environ})
	h.check(err)
	t.Cleanup(func() {
		h.source.Close()
		h.store.Close()
	})
	return h
}

func (h *home) check(err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}

func (h *home) eventually(what string, holds func() bool) {
	h.Helper()
	ctx, cancel := context.WithTimeout(h.Context(), time.Minute)
	defer cancel()
	for !holds() {
		if !timespan.Wait(ctx, 20*time.Millisecond) {
			h.Fatal("it never came about that " + what)
		}
	}
}

// answerHeld waits for a request for /held, and lets it be answered.
func (h *home) answerHeld() {
	h.Helper()
	select {
	case h.release <- struct{}{}:
	case <-time.After(time.Minute):
		h.Fatal("no request came")
	}
}

// kill ends the browser of the owner's profile as a crash would. Its lock names its process.
func (h *home) kill() {
	h.Helper()
	lock, err := os.Readlink(filepath.Join(h.config.StateDir, "browser", "profiles", "main@openclaw", "SingletonLock"))
	h.check(err)
	pid, err := strconv.Atoi(lock[strings.LastIndex(lock, "-")+1:])
	h.check(err)
	process, err := os.FindProcess(pid)
	h.check(err)
	h.check(process.Kill())
}

// running returns the browsers of the home's process.
func (h *home) running() (entries []*entry) {
	h.source.pool.mu.Lock()
	defer h.source.pool.mu.Unlock()
	for _, e := range h.source.pool.entries {
		entries = append(entries, e)
	}
	return entries
}

func startSite(t *testing.T, release <-chan struct{}) string {
	mux := http.NewServeMux()
	mux.Handle("/", http.FileServer(http.Dir("testdata/site")))
	mux.HandleFunc("/slow", func(w http.ResponseWriter, r *http.Request) {
		timespan.Wait(r.Context(), 700*time.Millisecond)
		fmt.Fprint(w, "It has arrived.")
	})
	mux.HandleFunc("/held", func(_ http.ResponseWriter, r *http.Request) {
		select {
		case <-release:
		case <-r.Context().Done():
		}
	})
	mux.HandleFunc("/report", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Disposition", `attachment; filename="my report.csv"`)
		fmt.Fprint(w, "a,b\n")
	})
	mux.HandleFunc("/login", func(w http.ResponseWriter, _ *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "user", Value: "ann"})
		fmt.Fprint(w, "Welcome.")
	})
	mux.HandleFunc("/redirect", func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, r.FormValue("to"), http.StatusFound) })
	mux.HandleFunc("/basic", func(w http.ResponseWriter, r *http.Request) {
		if user, _, ok := r.BasicAuth(); ok {
			fmt.Fprintf(w, "Hello, %s.", user)
			return
		}
		w.Header().Set("WWW-Authenticate", "Basic")
		http.Error(w, "Who is there?", http.StatusUnauthorized)
	})
	mux.HandleFunc("/whoami", func(w http.ResponseWriter, r *http.Request) { fmt.Fprintf(w, "Cookies: (%s)", r.Header.Get("Cookie")) })
	mux.HandleFunc("/page", func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "<!doctype html>"+r.FormValue("html")) })
	mux.HandleFunc("/long", func(w http.ResponseWriter, _ *http.Request) {
		for i := range 400 {
			fmt.Fprintf(w, "<p>Paragraph %d has <a href=/%[1]d>link %[1]d</a></p>", i+1)
		}
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL
}

// A chat is one conversation, which calls the tool as a turn does.
type chat struct {
	*home
	run       *tool.Run
	tools     *tool.Set
	answer    approval.Answer
	questions []string
	shown     string // all results, the latest first
	last      tool.Result
}

func (h *home) chat(sessionKey, message string) *chat {
	h.Helper()
	key, err := policy.ParseKey(sessionKey, "main")
	h.check(err)
	agent, err := h.config.Agents.Get("main")
	h.check(err)
	c := &chat{home: h, answer: approval.AllowOnce}
	ask := func(_ context.Context, r approval.Request) (approval.Answer, error) {
		c.questions = append(c.questions, r.Question+" "+r.Script)
		return c.answer, nil
	}
	audience, state, unmasked := policy.NewAudience(h.config, key, ""), &tool.State{}, func(text string) string { return text }
	c.run = &tool.Run{
		Config: h.config, Store: h.store, Now: time.Now, Mask: unmasked, Agent: agent, State: state,
		Conversation: &store.Conversation{Key: key.String()}, Policy: policy.New(h.config, agent, audience, config.ModelRef{}),
	}
	c.run.Env = execenv.New(execenv.Params{
		Config: h.config, Agent: agent, Policy: c.run.Policy, Home: h.config.Source.Host.Home, Mask: unmasked, Exposure: &state.Exposure,
		Grants: approval.NewGranter(approval.GranterParams{
			Store: h.store, Agent: agent.ID, Key: key.String(), Audience: audience, Ask: ask, Now: time.Now, Mask: unmasked,
		}),
	})
	c.tools = tool.Gather(c.run, h.source.Tools)
	c.add(window.Entry{Message: llm.Message{Role: llm.User, Text: c.expand(message)}})
	return c
}

func (c *chat) add(e window.Entry) {
	w := &c.run.Conversation.Window
	e.Seq = int64(len(w.Entries) + 1)
	w.Entries = append(w.Entries, e)
}

// expand makes SITE and OTHER two sites on one server, and <Name> the ref of the latest control that had that name.
func (c *chat) expand(text string) string {
	text = strings.NewReplacer("SITE", c.site, "OTHER", strings.Replace(c.site, "127.0.0.1", "localhost", 1)).Replace(text)
	return regexp.MustCompile(`<[A-Z][\w ]*>`).ReplaceAllStringFunc(text, func(name string) string {
		found := regexp.MustCompile(`\[(e\d+) (?:[a-z ]+[:\]] )?` + strings.Trim(name, "<>")).FindStringSubmatch(c.shown)
		if found == nil {
			c.Fatalf("no control %s in:\n%s", name, c.shown)
		}
		return found[1]
	})
}

// call returns what the model would get, which must have each of the texts, and lack each that starts with "!".
func (c *chat) call(arguments string, texts ...string) string {
	c.Helper()
	call := llm.ToolCall{ID: fmt.Sprint(len(c.run.Conversation.Window.Entries)), Name: toolName, Arguments: c.expand(arguments)}
	c.run.Env.Exposure.Observe(c.run.Transcript())
	c.add(window.Entry{Message: llm.Message{Role: llm.Assistant, Calls: []llm.ToolCall{call}}})
	result, err := c.tools.Call(c.Context(), call, 8000)
	c.run.NoteResult(call, result, err)
	if err != nil {
		result.Text = "Error: " + err.Error()
	}
	entry := window.Entry{Message: llm.Message{Role: llm.ToolResult, CallID: call.ID, Text: result.Text, Failed: err != nil}}
	c.run.State.Annotate(&entry)
	c.add(entry)
	c.last, c.shown = result, result.Text+"\n"+c.shown
	if err != nil && (len(texts) == 0 || !strings.HasPrefix(texts[0], "Error")) {
		c.Fatalf("%.100s failed: %v", call.Arguments, err)
	}
	for _, text := range texts {
		if text, lacks := strings.CutPrefix(c.expand(text), "!"); strings.Contains(result.Text, text) == lacks {
			c.Errorf("%s: wanted %q to be there: %t, in:\n%s", call.Arguments, text, !lacks, result.Text)
		}
	}
	return result.Text
}

// callUntil is call for an effect that passes through another of the browser's processes, and so may outlast the wait for the page
// to settle. It goes on looking at the page until a result has the text, and returns all the results.
func (c *chat) callUntil(arguments, text string) string {
	c.Helper()
	results := c.call(arguments)
	c.eventually("a result had "+text, func() bool {
		if !strings.Contains(results, text) {
			results += "\n" + c.call(`{"action":"wait"}`)
		}
		return strings.Contains(results, text)
	})
	return results
}

// asked checks that the owner has been asked one question with each text since the last check, and no other.
func (c *chat) asked(texts ...string) {
	c.Helper()
	ok := len(texts) == len(c.questions)
	for i := 0; ok && i < len(texts); i++ {
		ok = strings.Contains(c.questions[i], texts[i])
	}
	if !ok {
		c.Errorf("the owner was asked %q, want %q", c.questions, texts)
	}
	c.questions = nil
}
