// Package mcptest makes MCP servers for tests, with the official SDK.
package mcptest

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/chela-agent/chela/internal/config"
)

// New returns a server without tools, whose lists have pages of seven.
func New() *sdk.Server {
	return sdk.NewServer(&sdk.Implementation{Name: "test", Version: "1"}, &sdk.ServerOptions{PageSize: 7})
}

// Add gives a server a tool that takes any object.
func Add(s *sdk.Server, name, description string, run func(ctx context.Context, arguments string) *sdk.CallToolResult) {
	tool := &sdk.Tool{Name: name, Description: description, InputSchema: json.RawMessage(`{"type":"object"}`)}
	s.AddTool(tool, func(ctx context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		return run(ctx, string(req.Params.Arguments)), nil
	})
}

// Text is a result of one text.
func Text(text string) *sdk.CallToolResult {
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}}
}

// Handler serves streamable HTTP, with sessions.
func Handler(s *sdk.Server) http.Handler {
	return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return s }, nil)
}

// Serve returns the address of a handler on loopback, which lasts until the test ends.
func Serve(t testing.TB, h http.Handler) string {
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return server.URL
}

// Config loads a config's text in a state folder of its own.
func Config(t testing.TB, text string, environ ...string) *config.Config {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "chela.json"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	cfg, err := config.Load(config.Host{Home: dir, Environ: append(environ, "CHELA_STATE_DIR="+dir)})
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}
