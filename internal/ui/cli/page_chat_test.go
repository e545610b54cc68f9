package cli_test

import (
	"errors"
	"fmt"
	"go/build"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/llm"
)

// timeStep runs a statement, and gives the milliseconds until the first frame in which a selector matches.
const timeStep = `(selector) => new Promise((done) => {
	const began = performance.now();
	const search = (value) => Object.assign(document.querySelector("[type=search]"), {value}).dispatchEvent(new Event("input"));
	const look = () => document.querySelector(selector)
		? requestAnimationFrame(() => setTimeout(() => done(performance.now() - began)))
		: setTimeout(look);
	%s;
	look();
})`

// BenchmarkChat reports the median time of each step in Chat, in a browser that has the page's files. The usual home has
// 50 conversations of 20 turns, each with a tool call, and a main one of 5,000 messages. The large home has ten times each.
func BenchmarkChat(b *testing.B) {
	steps := []struct{ name, statement, shown string }{
		{"switch", `document.querySelector(".chats a:nth-child(5)").click()`, ".log .tool"},
		{"earlier", `document.querySelector(".scroller .button").click()`, ".scroller > div > .log:first-child"},
		{"common", `search("the light")`, ".snippet"},
		{"absent", `search("zebra")`, ".chats .rest"},
		{"rare", `search("Größe")`, ".snippet"},
		{"reveal", `document.querySelector(".snippet").click()`, ".found"},
	}
	tab := startBrowser(b)
	for _, conversations := range []int{50, 500} {
		b.Run(fmt.Sprint(conversations), func(b *testing.B) {
			link, _ := startDashboard(b, talkativeHome(b, conversations))
			must(b, errors.Join(browse(tab, "open", link), browse(tab, "see", "Sign out")))
			times := map[string][]float64{}
			record := func(name, function, selector string) {
				ms, err := until[float64](tab, function, selector)
				must(b, err)
				times[name] = append(times[name], ms)
			}
			for b.Loop() {
				must(b, browse(tab, "open", strings.Split(link, "#")[0]+"#chat"))
				record("open", `(list) => document.querySelector(list) && document.querySelector(".message") &&
					new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))`, ".chats a:nth-child(5)")
				for _, step := range steps {
					record(step.name, fmt.Sprintf(timeStep, step.statement), step.shown)
				}
			}
			b.ReportMetric(0, "ns/op")
			for name, all := range times {
				b.ReportMetric(slices.Sorted(slices.Values(all))[len(all)/2], "ms-"+name)
			}
		})
	}
}

// talkativeHome takes its words from a book that comes with Go. Only the oldest message has the word "größe".
func talkativeHome(b *testing.B, conversations int) (home string) {
	book, err := os.ReadFile(filepath.Join(build.Default.GOROOT, "src", "testdata", "Isaac.Newton-Opticks.txt"))
	must(b, err)
	words, next := strings.Fields(string(book)), 0
	take := func(n int) string {
		next = (next + n) % (len(words) - n)
		return strings.Join(words[next:next+n], " ")
	}
	home = b.TempDir()
	db, at := store.New(filepath.Join(home, ".chela")), time.Now().AddDate(-1, 0, 0)
	add := func(key string, messages []llm.Message) {
		c, err := db.Load(b.Context(), key, "", false)
		must(b, err)
		for _, m := range messages {
			at = at.Add(time.Minute)
			c.Window.Append(m, at)
		}
		must(b, db.Commit(b.Context(), c))
	}
	add("agent:main:main", []llm.Message{{Role: llm.User, Text: "Welche größe?"}})
	for i := range conversations {
		var messages []llm.Message
		for range 20 {
			call := llm.ToolCall{ID: "c", Name: "read", Arguments: `{"path":"notes.md"}`}
			messages = append(messages,
				llm.Message{Role: llm.User, Text: take(15)}, llm.Message{Role: llm.Assistant, Calls: []llm.ToolCall{call}},
				llm.Message{Role: llm.ToolResult, CallID: "c", Text: take(400)}, llm.Message{Role: llm.Assistant, Text: take(100)})
		}
		add(fmt.Sprint("agent:main:explicit:chat-", i), messages)
	}
	var messages []llm.Message
	for range 50 * conversations {
		messages = append(messages, llm.Message{Role: llm.User, Text: take(15)}, llm.Message{Role: llm.Assistant, Text: take(60)})
	}
	add("agent:main:main", messages)
	must(b, db.Close())
	return home
}
