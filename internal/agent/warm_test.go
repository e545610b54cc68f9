package agent_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/app"
	"github.com/chela-agent/chela/internal/channel/builtin"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/provider"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/llm"
)

// warmedTurn warms a runtime, calls meanwhile once the skills are read, and returns the system prompt of the turn that follows.
func warmedTurn(t *testing.T, r *rig, meanwhile func()) string {
	t.Helper()
	cfg, err := config.Load(config.Host{Home: r.home, Channels: builtin.Services()})
	r.check(err)
	rt := app.Base{
		Store: store.New(cfg.StateDir), Now: time.Now,
		OpenModel: func(m llm.Model, _ provider.Endpoint) (provider.Client, error) { return client{r, m.ID}, nil },
	}.Runtime(cfg)
	defer func() { r.check(rt.Close()) }()
	rt.Warm(r.address)
	synctest.Wait()
	meanwhile()
	r.check(rt.With(t.Context(), r.address, 0, func(s *agent.Session) error {
		_, err := s.Turn(t.Context(), agent.Message{Text: "hi"}, r.emit)
		return err
	}))
	return r.last().System
}

func writeSkill(r *rig, description string) {
	r.write("skills/tides/SKILL.md", fmt.Sprintf("---\nname: tides\ndescription: %s\n---\nLook them up.\n", description))
}

func TestATurnThatWaitedReadsItsSkillsAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, t.TempDir())
		writeSkill(r, "Tides at Dover")
		system := warmedTurn(t, r, func() {
			writeSkill(r, "Tides at Calais")
			<-time.After(time.Second)
		})
		if !strings.Contains(system, "Tides at Calais") {
			t.Errorf("the prompt lacks the edited skill:\n%s", system)
		}
	})
}

func TestSkillsReadAheadObeyTheGroupsList(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, t.TempDir())
		writeSkill(r, "Tides at Dover")
		r.write("../chela.json", strings.Replace(r.read("../chela.json"), "{", `{channels: {telegram: {groups: {"-5": {skills: []}}}},`, 1))
		for key, want := range map[string]bool{"agent:main:telegram:group:-5": false, "agent:main:telegram:group:-6": true} {
			r.address.Key = key
			if got := strings.Contains(warmedTurn(t, r, func() {}), "Tides at Dover"); got != want {
				t.Errorf("%s: the skill is offered: %t", key, got)
			}
		}
	})
}
