// Agent is a small assistant on Anthropic's SDK that takes its prompt and its cache
// rules from chela's library. Each run answers one message and saves the conversation.
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/anthropics/anthropic-sdk-go"

	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/prompt"
	"github.com/chela-agent/chela/skills"
	"github.com/chela-agent/chela/window"
	"github.com/chela-agent/chela/workspace"
)

const stateFile = ".conversation.json" // in the workspace

var model = llm.Model{Provider: "anthropic", ID: "claude-sonnet-5-5", API: llm.AnthropicMessages, ContextWindow: 200_000}

func main() {
	dir := flag.String("workspace", ".", "the folder of AGENTS.md, MEMORY.md and skills")
	now := time.Now()
	flag.TextVar(&now, "now", now, "the time of the message")
	flag.Parse()

	root, err := os.OpenRoot(*dir) // The model can read nothing outside it.
	check(err)
	var w window.Window
	saved, err := root.ReadFile(stateFile)
	if !errors.Is(err, fs.ErrNotExist) {
		check(err)
		check(json.Unmarshal(saved, &w))
	}
	d := draft(root)
	w.Begin(d, window.Input{Text: strings.Join(flag.Args(), " ")}, now)
	for calling := true; calling; {
		request, err := w.Next(d, send)
		check(err)
		answer, err := send(request)
		check(err)
		w.Record(d, request, answer, now)
		fmt.Println(answer.Message.Text)
		for _, call := range answer.Message.Calls {
			w.Append(read(root, &w, call), now)
		}
		calling = len(answer.Message.Calls) > 0
	}
	saved, err = json.Marshal(w)
	check(err)
	check(root.WriteFile(stateFile, saved, 0o600))
}

// draft builds the head from the workspace as it is now.
func draft(root *os.Root) window.Draft {
	dir, err := filepath.Abs(root.Name())
	check(err)
	catalog := skills.Catalog(skills.Load(skills.Folders{Workspace: dir}.Roots(), skills.Options{}))
	for i, skill := range catalog {
		catalog[i].Location = strings.TrimPrefix(skill.Location, dir+string(filepath.Separator))
	}
	schema := json.RawMessage(`{"type":"object","properties":{"path":{"type":"string"}},"required":["path"]}`)
	tools := []llm.Tool{{Name: "read", Description: "Read a file of the workspace.", Schema: schema}}
	return window.Draft{Model: model, Tools: tools}.Build(prompt.Params{
		Identity: "You are Pip, a personal assistant.",
		Sections: []prompt.CustomSection{{Name: "Style", Body: "Answer in plain text, briefly."}},
		Omit:     []string{prompt.RuntimeSection, prompt.ReasoningSection},
		Tools:    []prompt.Tool{{Name: "read", Summary: "read a file"}},
		Files:    workspace.Load(root.FS(), workspace.Options{}).Files,
		Skills:   catalog,
	})
}

// read is the one tool. It also gives back the results that the window has set aside.
func read(root *os.Root, w *window.Window, call llm.ToolCall) llm.Message {
	var input struct{ Path string }
	_ = json.Unmarshal([]byte(call.Arguments), &input) // With no path, the read fails and tells the model so.
	if earlier, ok := w.Recall(input.Path); ok {
		return llm.Message{Role: llm.ToolResult, CallID: call.ID, Text: earlier.Text}
	}
	text, err := root.ReadFile(input.Path)
	if err != nil {
		return llm.Message{Role: llm.ToolResult, CallID: call.ID, Text: err.Error(), Failed: true}
	}
	return llm.Message{Role: llm.ToolResult, CallID: call.ID, Text: string(text)}
}

// send translates a request for the SDK, and the SDK's answer back.
func send(r llm.Request) (llm.Response, error) {
	marks := map[time.Duration]anthropic.CacheControlEphemeralParam{llm.ShortTTL: {TTL: "5m"}, llm.LongTTL: {TTL: "1h"}}
	params := anthropic.MessageNewParams{Model: model.ID, MaxTokens: int64(r.MaxTokens), CacheControl: marks[r.Cache.TTL]}
	params.System = []anthropic.TextBlockParam{{Text: r.System, CacheControl: params.CacheControl}}
	for _, t := range r.Tools {
		tool := anthropic.ToolParam{Name: t.Name, Description: anthropic.String(t.Description)}
		check(json.Unmarshal(t.Schema, &tool.InputSchema))
		params.Tools = append(params.Tools, anthropic.ToolUnionParam{OfTool: &tool})
	}
	for _, m := range r.Messages {
		params.Messages = append(params.Messages, message(m))
	}
	client := anthropic.NewClient() // It reads ANTHROPIC_API_KEY and ANTHROPIC_BASE_URL, and retries by itself.
	reply, err := client.Messages.New(context.Background(), params)
	check(err)
	whole, err := json.Marshal(reply.ToParam()) // It holds any thinking, which Claude wants back.
	m := llm.Message{Replay: &llm.Replay{Model: model.Ref(), Data: whole}}
	for _, block := range reply.Content {
		m.Text += block.Text
		if block.Type == "tool_use" {
			m.Calls = append(m.Calls, llm.ToolCall{ID: block.ID, Name: block.Name, Arguments: string(block.Input)})
		}
	}
	u := reply.Usage
	usage := llm.Usage{Fresh: int(u.InputTokens), CacheRead: int(u.CacheReadInputTokens), CacheWrite: int(u.CacheCreationInputTokens)}
	return llm.Response{Message: m, Usage: usage}, err
}

func message(m llm.Message) anthropic.MessageParam {
	out := anthropic.MessageParam{Role: anthropic.MessageParamRole(m.Role)}
	switch {
	case m.Role == llm.ToolResult:
		return anthropic.NewUserMessage(anthropic.NewToolResultBlock(m.CallID, cmp.Or(m.Text, "(empty)"), m.Failed))
	case m.Replay != nil:
		check(json.Unmarshal(m.Replay.Data, &out))
		return out
	case strings.TrimSpace(m.Text) != "":
		out.Content = append(out.Content, anthropic.NewTextBlock(m.Text))
	}
	for _, call := range m.Calls {
		out.Content = append(out.Content, anthropic.NewToolUseBlock(call.ID, json.RawMessage(call.Arguments), call.Name))
	}
	return out
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
