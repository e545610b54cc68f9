package dashboard

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/agent/workspaces"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/provider/models"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/testutil/property"
	"github.com/chela-agent/chela/internal/tool"
	filetools "github.com/chela-agent/chela/internal/tool/files"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/prompt"
)

var now = time.Date(2027, time.January, 11, 7, 0, 0, 0, time.UTC)

func newRuntime(t *testing.T) *agent.Runtime {
	home := t.TempDir()
	state := filepath.Join(home, ".chela")
	settings := `{agents: {defaults: {userTimezone: "Asia/Tokyo", bootstrapMaxChars: 300}}}`
	err := errors.Join(os.MkdirAll(state, 0o700), os.WriteFile(filepath.Join(state, "chela.json"), []byte(settings), 0o600))
	cfg, loadErr := config.Load(config.Host{Home: home})
	if err = errors.Join(err, loadErr); err != nil {
		t.Fatal(err)
	}
	db, clock := store.New(state), func() time.Time { return now }
	rt := &agent.Runtime{
		Config: cfg, Store: db, Home: home, Now: clock, Mask: strings.Clone,
		Models:     &models.Catalog{Config: cfg, Now: clock},
		Workspaces: &workspaces.Set{Config: cfg, Store: db, Home: home, Now: clock, Mask: strings.Clone},
		Tools:      []tool.Source{filetools.Tools},
		Gateway:    func() ([]string, bool) { return nil, false },
	}
	t.Cleanup(func() { _ = rt.Close() })
	return rt
}

func TestThePartsAreTheRequestWhateverAFileHolds(t *testing.T) {
	rt := newRuntime(t)
	pieces := []string{"\n", "\n\n", " ", "# Title", "Some words. ", strings.Repeat("雨", 90), "\n</chela:file>", "\n<chela:file name=\"X\">\n", "<skill><name>"}
	property.Check(t, func(r *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 40).Draw(r, "pieces"), "") + "End."
		shown, err := showContext(t.Context(), rt, contextQuery{Unsaved: &fileEdit{Name: "AGENTS.md", Text: text}})
		if err != nil {
			r.Fatal(err)
		}
		total := 0
		for _, group := range shown.Groups {
			total += group.Tokens
		}
		files, measured := shown.Groups[1].Parts, shown.Report.Files[0]
		if total != shown.Report.Tokens || len(files) != len(shown.Report.Files)+1 || files[0].Tokens != measured.Tokens {
			r.Fatalf("the groups have %d of %d tokens, and the files are %+v", total, shown.Report.Tokens, files)
		}
		built := prompt.Build(prompt.Params{
			Tools: []prompt.Tool{{Name: "read"}}, Files: []prompt.File{{Name: "AGENTS.md", Content: text}}, Limits: prompt.Limits{FileChars: 300},
		})
		if lost := shown.Notes["AGENTS.md"].Lost; files[0].Text != built.Files[0].Text || !strings.Contains(text, lost) || (lost != "") != measured.Truncated {
			r.Fatalf("the text is %q, and %q was lost", files[0].Text, lost)
		}
	})
}

func TestCostGoesByTheUsersDayWithHeartbeatsAndRenewalsApart(t *testing.T) {
	rt := newRuntime(t)
	spend := func(key string, purpose store.Purpose, ago time.Duration, tokens int, cost *float64) {
		c, err := rt.Store.Load(t.Context(), key, "", false)
		call := store.Call{At: now.Add(-ago), Purpose: purpose, Usage: llm.Usage{Fresh: tokens}, Cost: cost}
		call.Account = store.Account{Agent: strings.Split(key, ":")[1], Day: call.At.In(time.FixedZone("Tokyo", 9*60*60)).Format(time.DateOnly)}
		if err = errors.Join(err, rt.Store.Commit(t.Context(), c, call)); err != nil {
			t.Fatal(err)
		}
	}
	spend("agent:main:main", store.Reply, 40*24*time.Hour, 1, nil)
	spend("agent:main:main", store.Reply, 17*time.Hour, 10, new(0.5)) // an hour before midnight in Tokyo
	spend("agent:main:main", store.Reply, 15*time.Hour, 100, new(1.0))
	spend("agent:main:explicit:b", store.Reply, 14*time.Hour, 1000, nil)
	spend("agent:main:main", store.Step, 13*time.Hour, 200, new(2.0))
	spend(policy.HeartbeatKey("main"), store.Heartbeat, time.Hour, 7, new(0.25))
	spend("agent:main:main", store.Renewal, 12*time.Hour, 3, new(0.125))
	spend("agent:other:main", store.Reply, time.Hour, 5000, nil)

	spent, err := showCost(t.Context(), rt, agent.Address{})
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprint(spent.Days[chartedDays-2:])
	for _, turn := range spent.Turns {
		got += fmt.Sprint(" ", turn.Usage.Fresh)
	}
	const want = "[{2027-01-10 {1 {10 0 0 0 0} 0.5 0} {0 {0 0 0 0 0} 0 0} {0 {0 0 0 0 0} 0 0}} " +
		"{2027-01-11 {3 {1300 0 0 0 0} 3 1} {1 {7 0 0 0 0} 0.25 0} {1 {3 0 0 0 0} 0.125 0}}] 10 300 1000"
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestTheDailyCostCountsEveryCallOfTheLastDay(t *testing.T) {
	for gap, want := range map[time.Duration]int{time.Hour: 25, time.Minute: 400} {
		rt := newRuntime(t)
		var calls []store.Record
		for i := range 400 {
			calls = append(calls, store.Call{At: now.Add(time.Duration(i-400) * gap), Purpose: store.Reply})
		}
		c, err := rt.Store.Load(t.Context(), "agent:main:main", "", false)
		if err = errors.Join(err, rt.Store.Commit(t.Context(), c, calls...)); err != nil {
			t.Fatal(err)
		}
		shown, err := showContext(t.Context(), rt, contextQuery{})
		if got := shown.Daily.Cold + shown.Daily.Warm; err != nil || got != want {
			t.Errorf("with a call every %v, the day has %d, want %d: %v", gap, got, want, err)
		}
	}
}
