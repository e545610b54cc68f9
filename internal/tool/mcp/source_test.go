package mcp_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/chela-agent/chela/internal/base/picture/picturetest"
	"github.com/chela-agent/chela/internal/base/tokens"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/guard/outsider"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/testutil/golden"
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/internal/tool/mcp"
	"github.com/chela-agent/chela/internal/tool/mcp/mcptest"
	"github.com/chela-agent/chela/llm"
)

// mcpTools returns the owner's tools under a config in which URL stands for the handler's.
func mcpTools(t testing.TB, h http.Handler, settings string) *tool.Set {
	cfg := mcptest.Config(t, strings.ReplaceAll(settings, "URL", fmt.Sprintf("%q", mcptest.Serve(t, h))))
	agent, err := cfg.Agents.Get("")
	if err != nil {
		t.Fatal(err)
	}
	servers := mcp.Load(cfg, "test")
	t.Cleanup(func() { servers.Close() })
	all := []tool.Tool{tool.Define(tool.Tool{Name: "greet", Description: "Built in."}, func(context.Context, struct{}, int) (tool.Result, error) { return tool.Result{}, nil })}
	for _, server := range servers.All {
		all = append(all, server.Entry(func(string) outsider.Guard { return outsider.Guard{} }))
	}
	return tool.NewSet(policy.New(cfg, agent, policy.Audience{Owner: true}, config.ModelRef{}), all...)
}

func sampleServer() *sdk.Server {
	s := mcptest.New()
	type sum struct {
		A int `json:"a"`
		B int `json:"b,omitempty"`
	}
	sdk.AddTool(s, &sdk.Tool{Name: "math.add", Description: "Add two numbers.\nBoth must be whole. No floats."},
		func(_ context.Context, _ *sdk.CallToolRequest, in sum) (*sdk.CallToolResult, map[string]int, error) {
			return nil, map[string]int{"sum": in.A + in.B}, nil
		})
	picture := &sdk.ImageContent{Data: []byte(picturetest.Dot), MIMEType: "image/png"}
	for name, result := range map[string]*sdk.CallToolResult{
		"denied": mcptest.Text("ran"), "filtered": mcptest.Text("ran"), "nothing": {},
		"long":    mcptest.Text(strings.Repeat("internationalisation ", 10_000)),
		"fails":   {IsError: true, Content: mcptest.Text("no such issue").Content},
		"summary": {Content: mcptest.Text("One hit.").Content, StructuredContent: map[string]any{"hits": []string{"a<b"}}},
		"wrapped": {Content: mcptest.Text("Oslo").Content, StructuredContent: map[string]any{"result": "Oslo"}},
		"album":   {Content: []sdk.Content{picture, picture, picture, picture, picture, picture}},
		"mixed": {Content: []sdk.Content{
			&sdk.AudioContent{Data: []byte("RIFF"), MIMEType: "audio/wav"},
			&sdk.ResourceLink{URI: "note:1", Name: "first"},
			&sdk.EmbeddedResource{Resource: &sdk.ResourceContents{URI: "note:2", MIMEType: "text/plain", Blob: []byte("Second.")}},
			&sdk.EmbeddedResource{Resource: &sdk.ResourceContents{URI: "photo:1", Blob: picture.Data}},
		}},
	} {
		mcptest.Add(s, name, "", func(context.Context, string) *sdk.CallToolResult { return result })
	}
	s.AddResource(&sdk.Resource{URI: "note:1", Name: "first", Description: "A note."}, func(context.Context, *sdk.ReadResourceRequest) (*sdk.ReadResourceResult, error) {
		return &sdk.ReadResourceResult{Contents: []*sdk.ResourceContents{{Text: "First."}}}, nil
	})
	return s
}

func TestMCPCalls(t *testing.T) {
	tools := mcpTools(t, mcptest.Handler(sampleServer()), `{tools: {deny: ["*__denied"]}, mcp: {servers: {
		s: {url: URL, toolFilter: {exclude: ["filter*"]}}, greet: {url: URL, toolFilter: {include: ["nothing"]}}}}}`)
	var out strings.Builder
	for line := range strings.Lines(`tool {"name":"s__*"}
		tool {"name":"s","arguments":"{\"search\":\"READ resource\"}"}
		s {"offset":99}
		tool {"name":"greet"}
		tool {"name":"greet__*"}
		tool {"name":"s__math-add"}
		tool {"name":"s__math-add","arguments":{"a":1,"b":2}}
		s__math-add {"a":4}
		s__math-add {"b":4}
		s__math-add {"a":"four"}
		s__math-add [4]
		s__math.add {"a":4}
		s__denied {}
		s__DENIED {}
		tool {"name":"s__denied"}
		s__filtered {}
		other__echo {}
		s__nothing null
		s__long {}
		s__fails {}
		s__summary {}
		s__wrapped {}
		s__album {}
		s__mixed {}
		s__resources_list {}
		s__resources_read {"uri":"note:1"}
		s__resources_read {"uri":"note:9"}`) {
		name, arguments, _ := strings.Cut(strings.TrimSpace(line), " ")
		result, err := tools.Call(t.Context(), llm.ToolCall{Name: name, Arguments: arguments}, 120)
		if err != nil {
			result.Text = "error: " + err.Error()
		}
		fmt.Fprintf(&out, "> %s %s\n%s\n", name, arguments, strings.TrimSpace(result.Text))
		for _, image := range result.Images {
			fmt.Fprintln(&out, "+", image.MediaType)
		}
	}
	golden.Check(t, "calls.txt", out.String())
}

func TestAServerIsLeftAloneUntilAPermittedUse(t *testing.T) {
	tools := mcpTools(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the server got a request") }),
		`{tools: {allow: ["a__get"]}, mcp: {servers: {a: {url: URL}, b: {url: URL}}}}`)
	if lines := tools.Lines(); len(lines) != 1 || lines[0].Name != "a__*" || len(tools.Definitions()) != 1 {
		t.Errorf("the head has %v and %s", lines, tools.Definitions())
	}
	for _, name := range []string{"a__put", "b", "b__*", "b__get"} {
		_, err := tools.Call(t.Context(), llm.ToolCall{Name: name}, 100)
		if _, refused := errors.AsType[policy.Refusal](err); !refused {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestPagesListEveryToolOnceWithinTheRoom(t *testing.T) {
	const count, maxTokens = 100, 300
	server := mcptest.New()
	for i := range count {
		mcptest.Add(server, fmt.Sprintf("t%03d", i), strings.Repeat("Does a thing ", 50), nil)
	}
	tools := mcpTools(t, mcptest.Handler(server), `{mcp: {servers: {s: {url: URL}}}}`)
	seen := 0
	for arguments, more := "{}", true; more; {
		result, err := tools.Call(t.Context(), llm.ToolCall{Name: "s__*", Arguments: arguments}, maxTokens)
		if err != nil {
			t.Fatal(err)
		}
		page, rest, _ := strings.Cut(result.Text, "[")
		if size := tokens.Estimate(page); size > maxTokens {
			t.Fatalf("a page has %d tokens", size)
		}
		for line := range strings.Lines(page) {
			if !strings.HasPrefix(line, fmt.Sprintf("s__t%03d: Does a thing", seen)) {
				t.Fatalf("line %d is %q", seen, line)
			}
			seen++
		}
		_, arguments, more = strings.Cut(rest, "arguments ")
		arguments, _, _ = strings.Cut(arguments, ",")
	}
	if seen != count {
		t.Errorf("%d tools were listed", seen)
	}
}
