package doctor

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/tool/mcp"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/prompt"
)

// models calls a fault in a fallback skipped, as turns go on without it.
func (e *exam) models() {
	refs, err := e.session.Models("")
	if err != nil {
		e.addError(Broken, "the conversation's model", err.Error(), "send `/model default`")
		return
	}
	for i, ref := range refs {
		kind := Broken
		if i > 0 {
			kind = Skipped
		}
		switch err := e.session.Runtime.Models.Check(e.session.Agent, ref); {
		case errors.Is(err, config.ErrNoCredential) && e.session.Runtime.Config.Path == "":
			e.add(kind, ref.String(), "there is no config, and no key for this default model", "run `chela onboard`")
		case err != nil:
			e.addError(kind, ref.String(), err.Error(), "mend models.providers."+ref.Provider+", or choose another model; see `chela docs models`")
		}
	}
}

func (e *exam) hooks() {
	set, err := e.session.Hooks().List()
	if err != nil {
		return // the preview fails in the same way
	}
	for _, h := range set.Hooks {
		if h.Broken && !slices.Contains(h.Events, "agent:bootstrap") { // which fails the preview
			e.addError(Broken, "hook "+h.Name, h.Reason, "mend it, or switch it off in hooks.internal.entries")
		}
	}
}

func (e *exam) servers() {
	servers := mcp.Load(e.session.Runtime.Config, e.session.Runtime.Version)
	defer servers.Close()
	for _, server := range servers.All {
		if err := server.CheckProgram(); err != nil {
			e.add(Broken, "MCP server "+err.Server, err.Cause, "install the program, or mend its entry in mcp.servers")
		}
	}
}

func (e *exam) files(p agent.Preview) {
	for i, f := range p.Draft.Prompt.Files {
		if f.Cut != nil {
			e.add(Cut, f.Name, "truncated "+e.explain(f.Name+": truncated "), e.cutFix(f))
		}
		if p.Files[i].Content != e.session.Runtime.Mask(p.Files[i].Content) {
			e.add(Unsafe, f.Name, "holds a secret, which goes to the model with every turn", "take it out of the file, and have it replaced by its issuer")
		}
	}
}

func (e *exam) cutFix(f prompt.InjectedFile) string {
	const shorten = "move what is seldom needed to a file in memory/, which is searched and not sent"
	switch f.Cut.Cap {
	case prompt.FileCap:
		key := e.key("bootstrapMaxChars")
		if strings.Contains(key, "[") { // which a shell takes for a pattern
			key = strconv.Quote(key)
		}
		return fmt.Sprintf("%s; or `chela config set %s %d`", shorten, key, (f.RawChars/1000+1)*1000)
	case prompt.TotalCap:
		return shorten + "; or raise " + e.key("bootstrapTotalMaxChars")
	}
	return shorten + "; or use a model with a larger contextWindow"
}

func (e *exam) skills(p agent.Preview) {
	for _, s := range p.Skills {
		if s.Broken {
			e.add(Skipped, s.Path, e.explain(s.Path+": skipped: "), "mend or delete the file; `chela docs skills` gives its form")
		}
	}
	catalog := p.Draft.Prompt.Catalog
	const fix = "switch off those that you do not use with skills.entries.NAME.enabled, or raise skills.limits; `chela skills list` names them"
	shortened := len(slices.DeleteFunc(slices.Clone(catalog.Entries), func(entry prompt.CatalogEntry) bool { return !entry.Shortened }))
	if total := len(catalog.Entries) + catalog.Omitted; catalog.Omitted > 0 {
		e.explain(fmt.Sprintf("%d of %d skills ", catalog.Omitted, total))
		e.add(Cut, "skills", fmt.Sprintf("%d of %d do not fit in the prompt, so the model must look them up", catalog.Omitted, total), fix)
	} else if shortened > 0 {
		e.add(Cut, "skills", fmt.Sprintf("%d of %d have their descriptions shortened", shortened, total), "shorten each description to a sentence or two; `chela context detail` names them")
	}
}

func (e *exam) window(p agent.Preview) {
	if err := p.Draft.Check(llm.Message{}); err != nil {
		e.addError(Broken, p.Draft.Model.Ref(), err.Error(), "see `chela context`")
	}
}
