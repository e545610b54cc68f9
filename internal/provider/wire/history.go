package wire

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/chela-agent/chela/llm"
)

// What the model reads in place of something that a service would refuse.
const (
	emptyMessage = "(empty message)"
	emptyResult  = "(no output)"
	opening      = "(start of the conversation)"
	emptyImage   = "(empty image)"
)

const (
	maxIDLength   = 40 // OpenAI's limit, the lowest
	madeIDLength  = 9  // Mistral's chat templates take nine letters or digits and nothing else
	maxNameLength = 64
)

// History returns messages as every service accepts them: starting with a user,
// with no blank message or empty image, no replay from another model, and
// calls whose ids are unique and whose names and arguments are well formed.
// What becomes of a message depends only on those before it.
func (t Target) History(messages []llm.Message) []llm.Message {
	out := make([]llm.Message, 0, len(messages)+1)
	ids, ref := callIDs{used: map[string]bool{}}, t.Model.Ref()
	for _, m := range messages {
		switch m.Role {
		case llm.Assistant:
			if Blank(m.Text) && len(m.Calls) == 0 {
				continue
			}
			if len(out) == 0 {
				out = append(out, llm.Message{Role: llm.User, Text: opening})
			}
			if m.Replay != nil && m.Replay.Model != ref {
				m.Replay = nil
			}
			m.Calls = ids.repair(m.Calls, m.Replay != nil)
		case llm.ToolResult:
			m = readable(m, emptyResult)
			m.CallID = ids.answer(m.CallID)
		default:
			m = readable(m, emptyMessage)
		}
		out = append(out, m)
	}
	return out
}

// Blank reports whether text is empty or only white space.
func Blank(text string) bool { return strings.TrimSpace(text) == "" }

// Join returns the paragraphs a and b, either of which may be empty.
func Join(a, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return a + "\n\n" + b
}

// readable leaves m with either no text or text that is not blank, and with something to read.
func readable(m llm.Message, ifEmpty string) llm.Message {
	if Blank(m.Text) {
		m.Text = ""
	}
	images := m.Images
	m.Images = nil
	for _, image := range images {
		if len(image.Data) > 0 {
			m.Images = append(m.Images, image)
		} else {
			m.Text = Join(m.Text, emptyImage)
		}
	}
	if m.Text == "" && len(m.Images) == 0 {
		m.Text = ifEmpty
	}
	return m
}

// callIDs gives each call of a history an id of its own, and its result the same.
type callIDs struct {
	used map[string]bool
	open []renamed // the latest message's calls that still await their result
}

type renamed struct{ from, to string }

// repair returns calls made valid. Where the model itself issued them, their ids may be in its own form.
func (c *callIDs) repair(calls []llm.ToolCall, own bool) []llm.ToolCall {
	calls, c.open = slices.Clone(calls), nil
	for i, call := range calls {
		id := call.ID
		portable := id != "" && len(id) <= maxIDLength && identifier(id) == id
		for n := len(c.used); c.used[id] || !portable && !own; n++ {
			sum := sha256.Sum256([]byte(call.ID + "#" + strconv.Itoa(n)))
			id, portable = hex.EncodeToString(sum[:])[:madeIDLength], true
		}
		c.used[id] = true
		c.open = append(c.open, renamed{call.ID, id})
		calls[i] = llm.ToolCall{ID: id, Name: toolName(call.Name), Arguments: object(call.Arguments)}
	}
	return calls
}

func (c *callIDs) answer(id string) string {
	i := slices.IndexFunc(c.open, func(r renamed) bool { return r.from == id })
	if i < 0 {
		return id
	}
	id = c.open[i].to
	c.open = slices.Delete(c.open, i, i+1)
	return id
}

func identifier(s string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			return r
		}
		return '_'
	}, s)
}

// toolName makes a name that a model invented fit the pattern that services enforce.
func toolName(name string) string {
	if name == "" {
		return "unnamed"
	}
	name = identifier(name)
	return name[:min(len(name), maxNameLength)]
}

// object returns arguments if they are a JSON object, else an empty one. The
// call's result has already told the model what was wrong.
func object(arguments string) string {
	if strings.HasPrefix(strings.TrimSpace(arguments), "{") && utf8.ValidString(arguments) && json.Valid([]byte(arguments)) {
		return arguments
	}
	return "{}"
}

// Schema returns a tool's schema; services want one even for a tool without parameters.
func Schema(tool llm.Tool) json.RawMessage {
	if len(tool.Schema) == 0 {
		return json.RawMessage(`{"type":"object","properties":{}}`)
	}
	return tool.Schema
}
