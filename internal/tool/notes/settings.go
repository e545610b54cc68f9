package notes

import (
	"cmp"

	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/tool"
)

type settings struct {
	MaxResults int             `key:"query.maxResults"`
	MinScore   float64         `key:"query.minScore"`
	Provider   string          `key:"provider"`
	Model      string          `key:"model"`
	Remote     config.Provider `key:"remote"`
}

// readSettings fills a struct from the older and the newer place; an agent's own entry wins over both.
func readSettings(run *tool.Run, into any) error {
	return cmp.Or(
		run.Config.Section("memory.search", into),
		run.Config.AgentSection(run.Agent, "memorySearch", into),
		run.Config.AgentSection(run.Agent, "memory.search", into),
	)
}

// whyOff says why this run cannot use the notes, or is empty. It reads only the switches, as every turn does.
func whyOff(run *tool.Run) (reason string, err error) {
	switches := struct {
		Enabled bool   `key:"enabled"`
		Plugin  string `key:"memory"`
	}{Enabled: true}
	err = cmp.Or(readSettings(run, &switches), run.Config.Section("plugins.slots", &switches))
	switch {
	case run.Policy.Shared:
		return "this run is shared", nil
	case err != nil:
		return err.Error(), err
	case !switches.Enabled:
		return "memorySearch.enabled is false", nil
	case switches.Plugin == "none":
		return `plugins.slots.memory is "none"`, nil
	}
	return "", nil
}
