package config

import "github.com/chela-agent/chela/internal/config/schema"

// MCP holds the settings of the MCP servers.
type MCP struct {
	// Servers has an error only if mcp.servers is not an object. Each server has an error of its own.
	Servers Part[schema.Entries[MCPServer]] `key:"mcp.servers"`
	Sharing Part[MCPSharing]                `key:"mcp"`
}

// MCPSharing names the servers' tools that a run may use although others can read its reply.
type MCPSharing struct {
	Allow []string `key:"allowShared"`
}

// An MCPServer is an entry of mcp.servers. Where two keys mean the same, the second is an older spelling.
type MCPServer struct {
	Enabled  *bool `key:"enabled"`
	Disabled bool  `key:"disabled"`

	Command          Text            `key:"command"`
	Args             []Text          `key:"args,scalar"`
	Env              map[string]Text `key:"env,scalar,secret"`
	Cwd              Text            `key:"cwd"`
	WorkingDirectory Text            `key:"workingDirectory"`

	URL        Text            `key:"url,secret"`
	Headers    map[string]Text `key:"headers,scalar,secret"`
	Transport  string          `key:"transport" oneof:"stdio streamable-http http sse"`
	Type       string          `key:"type" oneof:"stdio streamable-http http sse"`
	ClientCert Text            `key:"clientCert"`

	Auth              string `key:"auth" oneof:"oauth"`
	Scope             Text   `key:"oauth.scope"`
	RedirectURL       Text   `key:"oauth.redirectUrl"`
	ClientMetadataURL Text   `key:"oauth.clientMetadataUrl"`
	Identity          string `key:"oauth.identity" oneof:"shared per-requester"`
	AuthProfile       string `key:"oauth.authProfileId"`

	ConnectMs      int     `key:"connectionTimeoutMs"`
	ConnectSeconds float64 `key:"connectTimeout"`
	RequestMs      int     `key:"requestTimeoutMs"`
	RequestSeconds float64 `key:"timeout"`

	Include []Text `key:"toolFilter.include"`
	Exclude []Text `key:"toolFilter.exclude"`
}
