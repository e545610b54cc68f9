package doctor

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/base/tokens"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/prompt"
)

// A requestChecker examines the request that an agent's next turn would send.
type requestChecker struct {
	agentChecker
	// warnings are those of the preview that no finding covers yet.
	warnings []string
}

// check makes all of the checks. It then reports each warning of the preview that neither they nor the known findings cover.
func (c *requestChecker) check(p agent.Preview, known []Finding) {
	c.warnings = slices.DeleteFunc(slices.Clone(p.Warnings), c.cfg.IsDriftWarning) // Drift is reported once, for all agents.
	c.files(p)
	c.skills(p)
	c.window(p)
	c.guards(p)
	c.costs(p)
	for _, warning := range c.warnings {
		covers := func(f Finding) bool { return f.Kind == Broken && strings.Contains(warning, f.Problem) }
		if slices.ContainsFunc(known, covers) || slices.ContainsFunc(c.findings, covers) {
			continue
		}
		subject, problem, found := strings.Cut(warning, ": ")
		if !found {
			subject, problem = "the agent", warning
		}
		c.add(Skipped, subject, strings.TrimPrefix(problem, "skipped: "), "mend or remove it; every turn warns of it until then")
	}
}

// takeWarning removes the first warning with a prefix from those to be reported, and returns the rest of its text.
func (c *requestChecker) takeWarning(prefix string) string {
	for i, warning := range c.warnings {
		if rest, found := strings.CutPrefix(warning, prefix); found {
			c.warnings = slices.Delete(c.warnings, i, i+1)
			return rest
		}
	}
	return ""
}

func (c *requestChecker) files(p agent.Preview) {
	for i, f := range p.Draft.Prompt.Files {
		if f.Cut != nil {
			c.add(Cut, f.Name, "truncated "+c.takeWarning(f.Name+": truncated "), c.cutFix(f))
		}
		if p.Files[i].Content != c.mask(p.Files[i].Content) {
			c.add(Unsafe, f.Name, "holds a secret, which goes to the model with every turn",
				"take it out of the file, and have it replaced by its issuer")
		}
	}
}

func (c *requestChecker) cutFix(f prompt.InjectedFile) string {
	const shorten = "move what is seldom needed to a file in memory/, which is searched and not sent"
	switch f.Cut.Cap {
	case prompt.FileCap:
		key := c.key("bootstrapMaxChars")
		if strings.Contains(key, "[") { // A shell would take the bracket for a pattern.
			key = strconv.Quote(key)
		}
		return fmt.Sprintf("%s; or `chela config set %s %d`", shorten, key, (f.RawChars/1000+1)*1000)
	case prompt.TotalCap:
		return shorten + "; or raise " + c.key("bootstrapTotalMaxChars")
	}
	return shorten + "; or use a model with a larger contextWindow"
}

func (c *requestChecker) skills(p agent.Preview) {
	for _, s := range p.Skills {
		if s.Broken {
			c.add(Skipped, s.Path, c.takeWarning(s.Path+": skipped: "), "mend or delete the file; `chela docs skills` gives its form")
		}
	}
	catalog := p.Draft.Prompt.Catalog
	const fix = "switch off those that you do not use with skills.entries.NAME.enabled, or raise skills.limits; " +
		"`chela skills list` names them"
	shortened := len(slices.DeleteFunc(slices.Clone(catalog.Entries), func(entry prompt.CatalogEntry) bool { return !entry.Shortened }))
	total := len(catalog.Entries) + catalog.Omitted
	if catalog.Omitted > 0 {
		c.takeWarning(fmt.Sprintf("%d of %d skills ", catalog.Omitted, total))
		c.add(Cut, "skills", fmt.Sprintf("%d of %d do not fit in the prompt, so the model must look them up", catalog.Omitted, total), fix)
	} else if shortened > 0 {
		c.add(Cut, "skills", fmt.Sprintf("%d of %d have their descriptions shortened", shortened, total),
			"shorten each description to a sentence or two; `chela context detail` names them")
	}
}

func (c *requestChecker) window(p agent.Preview) {
	if err := p.Draft.Check(llm.Message{}); err != nil {
		c.addError(Broken, p.Draft.Model.Ref(), err.Error(), "see `chela context`")
	}
}

func (c *requestChecker) guards(p agent.Preview) {
	c.sharedHeartbeat()
	if why := c.takeWarning("exec is off: "); why != "" {
		c.addError(Broken, "exec", "no command runs: "+why, "remove that setting, if you can do without the limit")
	}
	for _, typo := range p.Policy.Typos(p.AllTools) {
		c.takeWarning(typo)
		key, problem, _ := strings.Cut(typo, ": ")
		c.add(Unsafe, key, problem, "correct the name; `chela policy explain` lists the tools")
	}
	if only := c.agent.WorkspaceOnly; !only.Value && !p.Policy.Sandboxed {
		c.add(Unsafe, only.Key, "the model can read and write files outside the workspace", "remove the key, or set it to true")
	}
	if !p.Policy.Permits("exec").Allowed || p.Policy.Sandboxed {
		return
	}
	const unasked = "any text that the model reads can have it run a command on this machine"
	rules, err := p.Env.Host().Approvals()
	switch {
	case err != nil:
		c.add(Broken, "exec", err.Error(), "mend or delete that file")
	case rules.Security.Value == "full" && rules.Ask.Value != "always":
		c.add(Unsafe, rules.Security.Key, "is full, so "+unasked, "set it to allowlist, or set "+c.key("sandbox.mode")+" to all")
	case rules.AskFallback.Value == "full":
		c.add(Unsafe, rules.AskFallback.Key, "is full, so when nobody is there to ask, "+unasked, "set it to deny")
	}
}

// heavyTokens is about the size of all that chela itself puts in a request, so a part above it is worth a look.
const heavyTokens = 3000

// costs estimates tokens, as the tokenizer takes longer to load than all the checks together.
func (c *requestChecker) costs(p agent.Preview) {
	weigh := func(subject, text, fix string) {
		if n := tokens.Estimate(text); n > heavyTokens {
			c.add(Costly, subject, fmt.Sprintf("adds about %d tokens to every request", (n+50)/100*100), fix)
		}
	}
	for _, f := range p.Draft.Prompt.Files {
		weigh(f.Name, f.Text, "keep what every turn needs, and move the rest to a skill or to memory/; "+
			"`chela context` gives the daily cost")
	}
	for _, section := range p.Draft.Prompt.Sections {
		if section.Name == prompt.SkillsSection {
			weigh("skills", section.Text, "switch off those that you do not use with skills.entries.NAME.enabled; "+
				"`chela context detail` sizes each")
		}
	}
	if model := p.Draft.Model; p.Draft.Retention == "none" && model.API == llm.AnthropicMessages {
		c.add(Costly, model.Ref(), "cacheRetention is none, so each request pays in full for all that came before",
			"remove it from the model's params in agents.defaults.models")
	}
	if level := p.Draft.Thinking; slices.Contains([]llm.Thinking{"xhigh", "max"}, level) {
		c.add(Costly, "thinking", fmt.Sprintf("is %s for every message, and is billed as output", level),
			"lower "+c.key("thinkingDefault")+", and start a hard question with `/think "+string(level)+"`")
	}
}
