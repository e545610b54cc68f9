package store_test

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/store/storetest"
	"github.com/chela-agent/chela/llm"
)

// spentOn returns the sums of every agent on a day, as lines.
func spentOn(t *testing.T, s *store.Store, day time.Time) string {
	t.Helper()
	spent, err := s.Spending().Between(t.Context(), "", day, day)
	must(t, err)
	sums := map[string]store.Spent{}
	for _, each := range spent {
		name := fmt.Sprint(each.Agent, " ", each.Purpose, " ", each.Unattended)
		sum := sums[name]
		sum.Calls, sum.Cost, sum.Usage = sum.Calls+each.Calls, sum.Cost+each.Cost, sum.Usage.Add(each.Usage)
		sum.UnpricedTokens += each.UnpricedTokens
		sums[name] = sum
	}
	var lines []string
	for name, sum := range sums {
		lines = append(lines, fmt.Sprintf("%s: %d calls, %d in, $%.7f, %d unpriced", name, sum.Calls, sum.Usage.Input(), sum.Cost, sum.UnpricedTokens))
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

func TestSpendingAddsUpAcrossProcesses(t *testing.T) {
	db, dir := storetest.New(t), t.TempDir()
	first := connect(t, db, dir)
	var processes sync.WaitGroup
	for i := range 4 {
		s := connect(t, db, dir)
		processes.Go(func() {
			c, err := s.Load(t.Context(), fmt.Sprint("agent:main:explicit:", i), "", false)
			for n := 0; n < 5 && err == nil; n++ {
				account := store.Account{Agent: "main", Day: "2027-01-11"}
				err = s.Commit(t.Context(), c, store.Call{Account: account, Purpose: store.Reply, Usage: llm.Usage{Fresh: 3}, Cost: new(0.1)})
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	processes.Wait()
	const want = "main reply false: 20 calls, 60 in, $2.0000000, 0 unpriced"
	if got := spentOn(t, first, time.Date(2027, time.January, 11, 0, 0, 0, 0, time.UTC)); got != want {
		t.Errorf("got %s", got)
	}
}

// earlierCalls has calls on both sides of midnight in Kathmandu, which is 18:15 in UTC, and one that is damaged.
const earlierCalls = `
	INSERT INTO conversations (id, key, session_id, shared, named, settings, state) VALUES
		(1, 'agent:main:main', 'a', 0, 0, '{}', '{}'), (2, 'agent:work:cron:x', 'b', 0, 0, '{}', '{}');
	INSERT INTO calls (conversation, at, call) VALUES
		(1, 1799691299000, '{"purpose":"reply","usage":{"input":1,"cacheRead":0,"cacheWrite":0,"output":1},"cost":9}'),
		(1, 1799691300000, '{"purpose":"reply","usage":{"input":1,"cacheRead":20,"cacheWrite":300,"output":4},"cost":1.5,"diff":"\u0000\"cost\":7"}'),
		(1, 1799699900000, '{"purpose":"reply","usage":{"input":1,"cacheRead":0,"cacheWrite":0,"output":4},"cost":3e-7}'),
		(2, 1799699900000, '{"purpose":"step","usage":{"input":10,"cacheRead":0,"cacheWrite":0,"output":4}}'),
		(1, 1799699900000, '{"purp');`

func TestCallsFromBeforeTheTableOfSpendingAreCounted(t *testing.T) {
	released, dir := storetest.New(t), t.TempDir()
	driver, source, folder := "sqlite", filepath.Join(dir, store.FileName), "sqlite"
	const versions = 7
	setVersion := fmt.Sprintf("PRAGMA user_version = %d;", versions)
	if released.URL != "" {
		driver, source, folder = "pgx", released.URL, "postgres"
		setVersion = fmt.Sprintf("UPDATE schema_version SET version = %d;", versions)
	}
	files, err := filepath.Glob(filepath.Join("schema", folder, "*.sql"))
	must(t, err)
	var script strings.Builder
	for _, file := range files[:versions] {
		text, err := os.ReadFile(file)
		must(t, err)
		script.Write(text)
	}
	db, err := sql.Open(driver, source)
	must(t, err)
	_, err = db.Exec(script.String() + setVersion + earlierCalls)
	must(t, err)
	must(t, db.Close())

	kathmandu := time.FixedZone("", (5*60+45)*60)
	const want = "main  false: 1 calls, 0 in, $0.0000000, 0 unpriced\n" +
		"main reply false: 2 calls, 322 in, $1.5000003, 0 unpriced\n" +
		"work step true: 1 calls, 10 in, $0.0000000, 14 unpriced"
	if got := spentOn(t, connect(t, released, dir), time.Date(2027, time.January, 12, 9, 0, 0, 0, kathmandu)); got != want {
		t.Errorf("got\n%s", got)
	}
}
