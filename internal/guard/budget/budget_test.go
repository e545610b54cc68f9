package budget_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/guard/budget"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/store/storetest"
	"github.com/chela-agent/chela/llm"
)

const attended, unattended = false, true

// A rig is a meter on a clock that stands at 23:00 on 30 January in Auckland, where the agents main and work live.
type rig struct {
	testing.TB
	budget.Meter
	now time.Time
}

func newRig(t testing.TB, top, ofWork string) *rig {
	home := t.TempDir()
	r := &rig{TB: t, now: time.Date(2027, time.January, 30, 10, 0, 0, 0, time.UTC)}
	text := `{agents: {defaults: {userTimezone: "Pacific/Auckland"}, list: [{id: "main"}, {id: "work", ` + ofWork + `}]}, ` + top + `}`
	r.must(os.Mkdir(filepath.Join(home, ".chela"), 0o700))
	r.must(os.WriteFile(filepath.Join(home, ".chela", "chela.json"), []byte(text), 0o600))
	cfg, err := config.Load(config.Host{Home: home})
	r.must(err)
	r.Meter = budget.Meter{Config: cfg, Store: storetest.New(t).Open(t, cfg.StateDir), Now: func() time.Time { return r.now }}
	t.Cleanup(func() { r.must(r.Store.Close()) })
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) agent(id string) config.Agent {
	agent, err := r.Config.Agents.Get(id)
	r.must(err)
	return agent
}

func (r *rig) charge(id string, isUnattended bool, call store.Call) store.Change {
	call.Account = store.Account{Agent: id, Day: r.now.In(r.agent(id).Zone).Format(time.DateOnly), Unattended: isUnattended}
	return store.Charge(call)
}

func (r *rig) spend(id string, isUnattended bool, dollars float64) {
	r.must(r.Store.Apply(r.Context(), r.charge(id, isUnattended, store.Call{Cost: &dollars})))
}

// wantStop checks which limit stops an agent's call, by a part of its description. It is "" for none.
func (r *rig) wantStop(id string, isUnattended bool, want string) {
	r.Helper()
	err := r.Admit(r.Context(), r.agent(id), isUnattended)
	stop, stopped := errors.AsType[*budget.Error](err)
	if !stopped {
		r.must(err)
	}
	if stopped != (want != "") || stopped && !strings.Contains(stop.Limit.String(), want) {
		r.Errorf("the call of %s gave %v, want %q", id, err, want)
	}
}

func (r *rig) wantNotices(want ...string) {
	r.Helper()
	got, err := r.Store.Notices().Unseen(r.Context(), time.Time{})
	r.must(err)
	if len(got) != len(want) {
		r.Fatalf("the notices are %v, want %q", got, want)
	}
	for i, n := range got {
		if !strings.Contains(n.Text, want[i]) {
			r.Errorf("notice %d is %q, want %q", i, n.Text, want[i])
		}
	}
}

func TestUntouchedOnlyUnattendedWorkStops(t *testing.T) {
	r := newRig(t, "", "")
	r.spend("main", attended, 100)
	r.spend("main", unattended, 15.99)
	r.wantStop("main", unattended, "")
	r.wantNotices()

	r.spend("work", unattended, 0.01)
	r.wantStop("main", unattended, "")
	r.wantStop("work", unattended, "")
	r.wantNotices("nearly used: $16 of $20 today")

	r.spend("work", unattended, 4)
	var gateways sync.WaitGroup
	for range 4 {
		gateways.Go(func() { r.wantStop("main", unattended, "$20 of $20 today, for unattended work") })
	}
	gateways.Wait()
	r.wantStop("main", attended, "")
	r.wantNotices("nearly used", "used up")

	r.now = r.now.Add(time.Hour - time.Second)
	r.wantStop("work", unattended, "today")
	r.now = r.now.Add(time.Second)
	r.wantStop("work", unattended, "")
}

func TestTenMillionTokensOfUnknownPriceAreTheLimit(t *testing.T) {
	r := newRig(t, "", "")
	r.must(r.Store.Apply(t.Context(), r.charge("main", unattended, store.Call{Usage: llm.Usage{Fresh: 999_999, CacheRead: 9_000_000}})))
	r.wantStop("main", unattended, "")
	r.must(r.Store.Apply(t.Context(), r.charge("main", unattended, store.Call{Usage: llm.Usage{Output: 1}})))
	r.wantStop("main", unattended, "10.0 million tokens")
}

func TestBudgetsForEachAgentAndInAll(t *testing.T) {
	r := newRig(t, "budget: {daily: 50, monthly: 60}", "budget: {daily: 2}")
	r.spend("main", unattended, 30)
	r.spend("work", attended, 2)
	r.wantStop("main", unattended, "")
	r.wantStop("work", attended, "$2 of $2 today, for the agent work")
	r.spend("main", attended, 18)
	r.wantStop("main", attended, "$50 of $50 today, for all work")

	r.now = r.now.Add(24 * time.Hour)
	r.wantStop("work", attended, "")
	r.spend("main", attended, 10)
	r.wantStop("work", attended, "$60 of $60 this month")
	r.now = r.now.Add(time.Hour)
	r.wantStop("work", attended, "")
}

func TestAnAgentsOwnDailyBudgetTakesItOutOfTheDefault(t *testing.T) {
	r := newRig(t, "", "budget: {daily: 100}")
	r.spend("work", unattended, 50)
	r.wantStop("work", unattended, "")
	r.wantStop("main", unattended, "")
}

func TestALiftLastsForItsPeriod(t *testing.T) {
	r := newRig(t, "budget: {daily: 5, monthly: 100}", "")
	if err := r.Lift(t.Context(), r.agent("main"), 0); !errors.Is(err, budget.ErrNothingToLift) {
		t.Errorf("with nothing spent, a lift gave %v", err)
	}
	r.spend("main", attended, 7)
	r.wantStop("main", attended, "today")
	r.must(r.Lift(t.Context(), r.agent("main"), 0))
	r.wantStop("work", attended, "")
	r.spend("main", attended, 5)
	r.wantStop("main", attended, "$12 of $12")
	r.wantNotices("$7 of $5", "$12 of $12")

	r.now = r.now.Add(24 * time.Hour)
	r.spend("main", attended, 5)
	r.wantStop("main", attended, "$5 of $5")
}

// BenchmarkAdmit checks a daily and a monthly budget late in a month, after so many days of use.
func BenchmarkAdmit(b *testing.B) {
	for name, days := range map[string]int{"month": 30, "decade": 3650} {
		b.Run(name, func(b *testing.B) {
			r := newRig(b, "budget: {daily: 50, monthly: 600}", "")
			var changes []store.Change
			r.now = r.now.AddDate(0, 0, -days)
			for range days {
				r.now = r.now.AddDate(0, 0, 1)
				for _, purpose := range []store.Purpose{store.Reply, store.Step, store.Summary, store.Heartbeat} {
					changes = append(changes, r.charge("main", attended, store.Call{Purpose: purpose, Cost: new(0.5)}))
				}
			}
			r.must(r.Store.Apply(b.Context(), changes...))
			agent := r.agent("main")
			for b.Loop() {
				r.must(r.Admit(b.Context(), agent, attended))
			}
		})
	}
}
