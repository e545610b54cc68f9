package doctor_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/app"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/provider"
	"github.com/chela-agent/chela/internal/store/storetest"
	"github.com/chela-agent/chela/internal/ui/doctor"
)

var now = time.Date(2027, time.January, 11, 7, 0, 0, 0, time.UTC)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newSession returns the default agent's main session, in a home whose config has these members and a key for the model.
func newSession(t testing.TB, members string) *agent.Session {
	home := t.TempDir()
	state := filepath.Join(home, ".chela")
	must(t, errors.Join(os.MkdirAll(state, 0o700), os.WriteFile(filepath.Join(state, "chela.json"), []byte("{"+members+"}"), 0o600)))
	cfg, err := config.Load(config.Host{Home: home, Environ: []string{"ANTHROPIC_API_KEY=never-used-key", "TZ=UTC", "PATH=" + os.Getenv("PATH")}})
	must(t, err)
	rt := app.Base{Store: storetest.New(t).Open(t, state), Now: func() time.Time { return now }, OpenModel: provider.Open}.Runtime(cfg)
	t.Cleanup(func() { _ = rt.Close() })
	s, err := rt.Peek(t.Context(), agent.Address{})
	must(t, err)
	return s
}

func withAgents(t testing.TB, n int) *agent.Session {
	var list strings.Builder
	for i := range n {
		fmt.Fprintf(&list, "{id: 'a%d', tools: {deny: ['gateway']}},", i)
	}
	s := newSession(t, "agents: {list: ["+list.String()+"]}")
	for _, id := range s.Runtime.Config.Agents.IDs() {
		a, err := s.Runtime.Config.Agents.Get(id)
		must(t, errors.Join(err, os.Mkdir(a.Workspace, 0o700), os.MkdirAll(a.AgentDir, 0o700)))
		must(t, os.WriteFile(filepath.Join(a.Workspace, "AGENTS.md"), []byte("Be brief."), 0o600))
		must(t, os.WriteFile(filepath.Join(a.AgentDir, "auth-profiles.json"), []byte("{}"), 0o600))
	}
	return s
}

func BenchmarkCheckAll(b *testing.B) {
	for _, agents := range []int{100, 400} {
		b.Run(fmt.Sprint(agents, " agents"), func(b *testing.B) {
			s := withAgents(b, agents)
			b.ReportAllocs()
			for b.Loop() {
				doctor.CheckAll(b.Context(), s, doctor.Surroundings{})
			}
		})
	}
}
