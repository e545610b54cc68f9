package doctor

import (
	"fmt"
	"slices"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/base/tokens"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/prompt"
)

// heavyTokens is about the size of all that chela itself puts in a request, so a part above it is worth a look.
const heavyTokens = 3000

// busyHeartbeat is the interval under which heartbeats are likely to outnumber a person's messages many times over.
const busyHeartbeat = 15 * time.Minute

func (e *exam) heartbeats() {
	h, err := e.session.Agent.Heartbeat.Get()
	// A wrong value is reported with the config's keys. An unset variable is reported only here.
	if err != nil && !e.session.Runtime.Config.Source.Decoder.HasFault(err) {
		e.addError(Broken, "heartbeats", err.Error(), "correct the value; there are none until then")
	}
	if h.Every == 0 || h.Every >= busyHeartbeat {
		return
	}
	if hasTasks, _ := e.session.Workspace().HasTasks(h, e.session.Audience.Shared); hasTasks { // a preview warns of a file that cannot be read
		e.add(Costly, "heartbeats", fmt.Sprintf("call the model up to %d times a day", 24*time.Hour/h.Every),
			"in "+e.key("heartbeat")+", raise every, set activeHours, or name a cheaper model")
	}
}

// costs estimates tokens, as the tokenizer takes longer to load than all the checks together.
func (e *exam) costs(p agent.Preview) {
	weigh := func(subject, text, fix string) {
		if n := tokens.Estimate(text); n > heavyTokens {
			e.add(Costly, subject, fmt.Sprintf("adds about %d tokens to every request", (n+50)/100*100), fix)
		}
	}
	for _, f := range p.Draft.Prompt.Files {
		weigh(f.Name, f.Text, "keep what every turn needs, and move the rest to a skill or to memory/; `chela context` gives the daily cost")
	}
	for _, section := range p.Draft.Prompt.Sections {
		if section.Name == prompt.SkillsSection {
			weigh("skills", section.Text, "switch off those that you do not use with skills.entries.NAME.enabled; `chela context detail` sizes each")
		}
	}
	if model := p.Draft.Model; p.Draft.Retention == "none" && model.API == llm.AnthropicMessages {
		e.add(Costly, model.Ref(), "cacheRetention is none, so each request pays in full for all that came before", "remove it from the model's params in agents.defaults.models")
	}
	if level := p.Draft.Thinking; slices.Contains([]llm.Thinking{"xhigh", "max"}, level) {
		e.add(Costly, "thinking", fmt.Sprintf("is %s for every message, and is billed as output", level), "lower "+e.key("thinkingDefault")+", and start a hard question with `/think "+string(level)+"`")
	}
}
