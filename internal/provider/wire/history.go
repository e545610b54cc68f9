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
	if t.Model.NoTools || t.Has(BareMessages) {
		messages = withoutCalls(messages)
	}
	out := make([]llm.Message, 0, len(messages)+1)
	ids, ref := callIDs{used: map[string]bool{}, short: t.Has(ShortCallIDs)}, t.Model.Ref()
	for _, m := range messages {
		switch m.Role {
		case llm.Assistant:
			if m.IsBlank() {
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
	short bool // ids must be nine letters or digits, even the model's own
	used  map[string]bool
	open  []renamed // the latest message's calls that still await their result
}

type renamed struct{ from, to string }

// repair returns calls made valid. Where the model itself issued them, their ids may be in its own form.
func (c *callIDs) repair(calls []llm.ToolCall, own bool) []llm.ToolCall {
	calls, c.open = slices.Clone(calls), nil
	for i, call := range calls {
		id := call.ID
		valid := own || id != "" && len(id) <= maxIDLength && identifier(id) == id
		if c.short {
			valid = len(id) == madeIDLength && !strings.Contains(id, "-") && !strings.Contains(identifier(id), "_")
		}
		for n := len(c.used); c.used[id] || !valid; n++ {
			sum := sha256.Sum256([]byte(call.ID + "#" + strconv.Itoa(n)))
			id, valid = hex.EncodeToString(sum[:])[:madeIDLength], true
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

// withoutCalls retells calls and their results as text, for a request that can hold neither.
func withoutCalls(messages []llm.Message) []llm.Message {
	messages = slices.Clone(messages)
	for i := range messages {
		m := &messages[i]
		for _, call := range m.Calls {
			m.Text, m.Replay = Join(m.Text, "(I used the tool "+call.Name+" with "+call.Arguments+".)"), nil
		}
		m.Calls = nil
		if m.Role == llm.ToolResult {
			m.Role, m.Text = llm.User, "(The tool's result:)\n"+m.Text
		}
	}
	return messages
}

// CallNames returns the name of each call of a [Target.History], by its id.
func CallNames(history []llm.Message) map[string]string {
	names := map[string]string{}
	for _, m := range history {
		for _, call := range m.Calls {
			names[call.ID] = call.Name
		}
	}
	return names
}

// ImagesFollow stands in a tool's result for its images, in a format that takes those only from the user.
const ImagesFollow = "[The images follow in the next message.]"

// EndsRound reports whether no tool result follows the message at i, so that a message with the round's images may.
func EndsRound(history []llm.Message, i int) bool {
	return i+1 == len(history) || history[i+1].Role != llm.ToolResult
}

// ResultText says in words that a call failed, for a format that has no flag for it.
func ResultText(m llm.Message) string {
	const label = "Error"
	if !m.Failed || strings.EqualFold(m.Text[:min(len(m.Text), len(label))], label) {
		return m.Text
	}
	return label + ": " + m.Text
}
