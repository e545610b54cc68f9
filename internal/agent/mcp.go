package agent

import (
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/internal/tool/mcp"
)

// mcpTools returns an entry for each server, and starts none.
func (s *Session) mcpTools(p *plan) (entries []tool.Tool) {
	servers := service(s.Runtime, "mcp", func() *mcp.Servers { return mcp.Load(s.Config, s.Version) })
	for _, fault := range servers.Faults {
		p.faults = append(p.faults, fault.Error())
	}
	for _, server := range servers.All {
		entries = append(entries, tool.MCP(server))
	}
	return entries
}
