package openclaw

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/provider"
	"github.com/chela-agent/chela/internal/testutil/fakemodel"
	"github.com/chela-agent/chela/internal/testutil/property"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/window"
)

// shapes are events of every kind. In them, "withheld" is what no chat was sent,
// "stranger" what is not an owner's, and #N a small number.
var shapes = []string{
	`"type":"message","message":{"role":"user","content":"hi","__openclaw":{"senderId":"1","senderIsOwner":true}}`,
	`"type":"message","message":{"role":"user","content":"stranger","__openclaw":{"senderId":"2"}}`,
	`"type":"message","message":{"role":"user","content":"System: withheld\n\nConversation info (untrusted metadata):\n` + "```json\\n" + `{\"sender\":\"2\"}\n` + "```" + `\n\nstranger"}`,
	`"type":"message","message":{"role":"user","content":[]}`,
	`"type":"message","message":{"role":"assistant","content":[{"type":"text","text":"reply #N"}]}`,
	`"type":"message","message":{"role":"assistant","content":[{"type":"thinking","thinking":"withheld"}]}`,
	`"type":"message","message":{"role":"assistant","provider":"openclaw","content":[{"type":"text","text":"copy"}]}`,
	`"type":"message","message":{"role":"assistant","content":[{"type":"toolCall","id":"c|#N","name":"a.b","arguments":"withheld"},{"type":"toolCall","id":"c|1"}]}`,
	`"type":"message","message":{"role":"toolResult","toolCallId":"c|#N","content":[{"type":"text","text":"withheld"}]}`,
	`"type":"message","message":{"role":"bashExecution","content":"withheld"}`,
	`"type":"compaction","summary":"withheld","firstKeptEntryId":"e#N"`,
	`"type":"reset","firstKeptEntryId":"e#N"`,
	`"type":"custom_message","content":"withheld"`,
	`"type":"custom"`,
	`"type":"leaf","targetId":"e#N"`,
	`"type":"branch_summary","summary":"withheld","parentId":"e#N"`,
	`"type":"message","message":7`,
}

func drawTranscript(t *rapid.T) string {
	var text strings.Builder
	for i, shape := range rapid.SliceOfN(rapid.SampledFrom(shapes), 0, 25).Draw(t, "events") {
		fmt.Fprintf(&text, `{"id":"e%d",%s}`+"\n", i, strings.ReplaceAll(shape, "#N", fmt.Sprint(rapid.IntRange(0, 6).Draw(t, "n"))))
	}
	return text.String()
}

// nextRequest imports a transcript, and returns what its next turn would send, and its entries.
func nextRequest(t interface{ Fatal(...any) }, cfg *config.Config, transcript string, shared bool) (llm.Request, []window.Entry) {
	ctx := context.Background()
	read := func(ctx context.Context, use func([]byte) error) error {
		return lineRecords(ctx, strings.NewReader(transcript), use)
	}
	b, err := findBranch(ctx, read)
	if err != nil {
		t.Fatal(err)
	}
	var entries []window.Entry
	tr := translator{cfg: cfg, zone: time.UTC, shared: shared, branch: b, add: func(e window.Entry) error {
		entries = append(entries, e)
		return nil
	}}
	if err := tr.translate(ctx, read); err != nil {
		t.Fatal(err)
	}
	w := tr.window
	w.Entries = slices.Clone(entries[max(w.State.Start, 1)-1:])
	w.Append(llm.Message{Role: llm.User, Text: "Go on."}, time.Time{})
	return w.Request(), entries
}

func emptyConfig(t testing.TB) *config.Config {
	cfg, err := config.Load(config.Host{Home: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

func TestAnyTranscriptGoesOnInEveryFormat(t *testing.T) {
	cfg, server := emptyConfig(t), fakemodel.Start()
	defer server.Close()
	property.Check(t, func(t *rapid.T) {
		request, _ := nextRequest(t, cfg, drawTranscript(t), rapid.Bool().Draw(t, "shared"))
		request.MaxTokens, request.Tools = 100, []llm.Tool{{Name: "read"}}
		for _, api := range []string{"anthropic-messages", "openai-completions", "openai-responses"} {
			client, err := provider.Open(provider.Describe("local", "m"), provider.Endpoint{BaseURL: server.URL, API: api, Auth: provider.StaticKey{Token: fakemodel.Key}})
			if err == nil {
				server.Queue(fakemodel.Move{Text: []string{"Yes."}})
				_, err = client.Stream(t.Context(), request, func(provider.Delta) {})
			}
			if err != nil {
				t.Fatalf("%s: %v", api, err)
			}
		}
	})
}

func TestASharedConversationKeepsOnlyWhatWasSeen(t *testing.T) {
	cfg := emptyConfig(t)
	property.Check(t, func(t *rapid.T) {
		request, entries := nextRequest(t, cfg, drawTranscript(t), true)
		if all := fmt.Sprint(request.Messages, entries); strings.Contains(all, "withheld") {
			t.Fatal(all)
		}
	})
}

func TestAnOwnersRunSeesNoStranger(t *testing.T) {
	cfg := emptyConfig(t)
	property.Check(t, func(t *rapid.T) {
		if request, _ := nextRequest(t, cfg, drawTranscript(t), false); strings.Contains(fmt.Sprint(request.Messages), "stranger") {
			t.Fatal(request.Messages)
		}
	})
}

func TestOnlyTheFirstBlockNamesTheSender(t *testing.T) {
	block := func(id string) string {
		return "Conversation info (untrusted metadata):\n```json\n{\"sender\": \"" + id + "\"}\n```\n\n"
	}
	if e := parseEnvelope(message{}, block("guest")+block("owner")+"hi"); e.id != "guest" || e.text != block("owner")+"hi" {
		t.Errorf("after a real block: %+v", e)
	}
	if cfg := emptyConfig(t); !parseEnvelope(message{}, block("cli")+"hi\n"+block("guest")+"ho").includesGuest(cfg.People) || parseEnvelope(message{}, block("cli")+"hi").includesGuest(cfg.People) {
		t.Error("a merged message is not judged by its least trusted sender")
	}
	var m message
	m.Origin.SenderID = "guest"
	if e := parseEnvelope(m, "see: "+block("owner")+"hi"); e.id != "guest" || e.preface != "" {
		t.Errorf("in a message with fields: %+v", e)
	}
}

func FuzzTranscript(f *testing.F) {
	f.Add("{"+strings.ReplaceAll(strings.Join(shapes, "}\n{"), "#N", "1")+"}", false)
	cfg := emptyConfig(f)
	f.Fuzz(func(t *testing.T, transcript string, shared bool) {
		request, _ := nextRequest(t, cfg, transcript, shared)
		var open []llm.ToolCall
		for i, m := range request.Messages {
			switch isResult := m.Role == llm.ToolResult; {
			case isResult != (len(open) > 0) || isResult && m.CallID != open[0].ID:
				t.Fatalf("message %d breaks a tool round: %+v", i, request.Messages)
			case isResult:
				open = open[1:]
			default:
				open = m.Calls
			}
		}
	})
}

func TestImportedTextIsWhatEitherDatabaseStores(t *testing.T) {
	_, entries := nextRequest(t, new(config.Config), `{"id":"e0","type":"message","message":{"role":"assistant","content":[{"type":"text","text":"a\u0000b"}]}}`+"\n", false)
	if got := entries[len(entries)-1].Text; got != "a␀b" {
		t.Errorf("stored %q", got)
	}
}
