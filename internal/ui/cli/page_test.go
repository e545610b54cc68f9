package cli_test

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"go/build"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chela-agent/chela/internal/gateway/cron"
	"github.com/chela-agent/chela/internal/gateway/cron/cronstore"
	"github.com/chela-agent/chela/internal/guard/grant"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/store/undo"
	"github.com/chela-agent/chela/llm"
)

// BenchmarkPage opens each view from a sign-in link. The large home has 1,000 skills, 500 jobs, 300 grants, 2,000 changes to files, and
// 5,000 messages that are all in the window. It reports the median time from the start of the navigation to the first frame with the
// view's content: on a gateway that has just started, and on a reload.
func BenchmarkPage(b *testing.B) {
	b.Run("large", func(b *testing.B) { timeViews(b, crowdedHome(b, 1)) })
	b.Run("tenfold", func(b *testing.B) { timeViews(b, crowdedHome(b, 10)) })
}

func timeViews(b *testing.B, home string) {
	tab := startBrowser(b)
	views := [][2]string{
		{"context", ".tile"}, {"cost", ".plot"}, {"chat", ".message"}, {"health", ".long-list"},
		{"changes", ".change"}, {"schedules", ".job"}, {"grants", ".line"},
	}
	for _, view := range views {
		b.Run(view[0], func(b *testing.B) {
			open := func(url string) float64 {
				must(b, browse(tab, "open", url))
				ms, err := until[float64](tab, `part => document.querySelector(part) &&
					new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))`, view[1])
				must(b, err)
				return ms
			}
			var first, again []float64
			for b.Loop() {
				link, stop := startDashboard(b, home)
				first = append(first, open(strings.Replace(link, "#", "#"+view[0]+"&", 1)))
				again = append(again, open(strings.Split(link, "#")[0]+"#"+view[0]))
				stop()
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(slices.Sorted(slices.Values(first))[len(first)/2], "ms-first")
			b.ReportMetric(slices.Sorted(slices.Values(again))[len(again)/2], "ms-again")
		})
	}
}

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func startDashboard(b *testing.B, home string) (link string, stop func()) {
	cmd := exec.Command("chela", "dashboard", "--no-open", "--port", "0")
	cmd.Env = []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}
	out, err := cmd.StdoutPipe()
	must(b, errors.Join(err, cmd.Start()))
	stop = func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
	b.Cleanup(stop)
	link, err = bufio.NewReader(out).ReadString('\n')
	must(b, err)
	return strings.TrimSpace(link), stop
}

// crowdedHome makes a multiple of the large home. Its words are from a book that comes with Go: Newton's Opticks.
func crowdedHome(b *testing.B, scale int) (home string) {
	book, err := os.ReadFile(filepath.Join(build.Default.GOROOT, "src", "testdata", "Isaac.Newton-Opticks.txt"))
	must(b, err)
	words := slices.Repeat(strings.Fields(string(book)), scale)
	take := func(n int) (text string) {
		text, words = strings.Join(words[:n], " "), words[n:]
		return text
	}

	home = b.TempDir()
	state := filepath.Join(home, ".chela")
	write := func(name, text string) {
		path := filepath.Join(state, "workspace", name)
		must(b, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)))
	}
	write("AGENTS.md", take(2000))
	for i := range 1000 * scale {
		write(fmt.Sprintf("skills/skill-%d/SKILL.md", i), fmt.Sprintf("---\ndescription: %q\n---\n", take(15)))
	}

	db := store.New(state)
	c, err := db.Load(b.Context(), "agent:main:main", "", false)
	must(b, err)
	var calls []store.Record
	for i := range 2500 * scale {
		at := time.Now().Add(time.Duration(i/scale-2500) * 10 * time.Minute)
		c.Window.Append(llm.Message{Role: llm.User, Text: take(10)}, at)
		c.Window.Append(llm.Message{Role: llm.Assistant, Text: take(22)}, at)
		account := store.Account{Agent: "main", Day: at.Format(time.DateOnly)}
		calls = append(calls, store.Call{At: at, Purpose: store.Reply, Usage: llm.Usage{Fresh: 40, CacheRead: 50 * i}, Account: account})
	}
	addCrowdedLists(b, db, state, scale)
	must(b, errors.Join(db.Commit(b.Context(), c, calls...), db.Close()))
	return home
}

func addCrowdedLists(b *testing.B, db *store.Store, state string, scale int) {
	var rows []store.Change
	for i := range 500 * scale {
		patch := cron.Patch{Schedule: cron.Schedule{Expr: "0 9 29 2 *"}, Payload: cron.Payload{Text: fmt.Sprint("Reminder ", i)}}
		job, err := cron.New(patch, time.Now(), time.UTC)
		must(b, err)
		rows = append(rows, cronstore.Add(job))
	}
	for i := range 300 * scale {
		folder := grant.Grant{Kind: grant.Folder, Target: filepath.Join(state, fmt.Sprint("shelf", i))}
		rows = append(rows, grant.Add(grant.Holder{Agent: "main"}, grant.Always, time.Now(), folder))
	}
	dir := filepath.Join(state, undo.DirName)
	must(b, errors.Join(db.Apply(b.Context(), rows...), os.MkdirAll(dir, 0o700)))
	for id := 1; id <= 2000*scale; id++ {
		name := fmt.Sprintf("note-%d.md", id)
		file := undo.File{Dir: filepath.Join(state, "workspace"), Name: name, Shown: name}
		created := undo.Change{File: file, After: undo.Content{Exists: true}}
		origin := undo.Origin{Agent: "main", Conversation: undo.Conversation{Key: "agent:main:main"}}
		record, err := json.Marshal(undo.Turn{ID: id, At: time.Now(), Origin: origin, Changes: []undo.Change{created}})
		must(b, errors.Join(err, os.WriteFile(filepath.Join(dir, fmt.Sprint(id, ".json")), record, 0o600)))
	}
}

// BenchmarkEditorKey reports the time from a key in the middle of a file of 4,000 lines to the next frame.
func BenchmarkEditorKey(b *testing.B) {
	home := crowdedHome(b, 1)
	text := strings.Repeat("A line about the printer, which stands in the hall by the door.\n", 4000)
	must(b, os.WriteFile(filepath.Join(home, ".chela", "workspace", "TOOLS.md"), []byte(text), 0o600))
	link, _ := startDashboard(b, home)
	tab := startBrowser(b)
	must(b, errors.Join(browse(tab, "open", link), browse(tab, "click", "Edit TOOLS.md"), browse(tab, "click", "Show the cut")))
	for _, key := range [][2]string{{"letter", "a"}, {"enter", "\n"}} {
		b.Run(key[0], func(b *testing.B) {
			var times []float64
			for b.Loop() {
				ms, err := until[float64](tab, `key => new Promise((done) => {
					const start = performance.now();
					document.execCommand("insertText", false, key);
					requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)));
				})`, key[1])
				must(b, err)
				times = append(times, ms)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(slices.Sorted(slices.Values(times))[len(times)/2], "ms")
		})
	}
}
