package httpapi

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/base/picture"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/llm"
)

const maxMessages = 10_000

// A chatRequest is what chela reads of OpenAI's. The agent's config decides sampling and tools.
type chatRequest struct {
	Model         string        `json:"model"`
	Messages      []chatMessage `json:"messages"`
	User          string        `json:"user"`
	N             int           `json:"n"`
	Stream        bool          `json:"stream"`
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
	ResponseFormat responseFormat `json:"response_format"`

	ignored []string // the names of its other parameters
}

type chatMessage struct {
	Role    string  `json:"role"`
	Content content `json:"content"`
	Name    string  `json:"name"`
}

// content is a list of parts, or a string that stands for one.
type content []part

type part struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	ImageURL struct {
		URL string `json:"url"`
	} `json:"image_url"`
}

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]part)(c))
	}
	*c = content{{Type: "text"}}
	return json.Unmarshal(data, &(*c)[0].Text)
}

// conversation returns the agent, and the key of the conversation if the call names one.
// The token's holder is an owner, so it is private unless its key is that of a chat.
func (c chatRequest) conversation(agents *config.Agents, header http.Header) (agentID, sessionKey string, err error) {
	named := cmp.Or(header.Get("X-Openclaw-Agent-Id"), header.Get("X-Openclaw-Agent"), agentIn(c.Model))
	found, err := findAgent(agents, named)
	if err != nil {
		return "", "", err
	}
	var key policy.Key
	given, user := header.Get("X-Openclaw-Session-Key"), strings.TrimSpace(c.User)
	switch {
	case given != "":
		key, err = policy.ParseKey(given, found.ID)
		if err == nil && key.Kind == policy.Unknown {
			key, err = policy.LocalKey(key.Agent, key.Rest())
		}
	case user != "":
		key, err = policy.LocalKey(found.ID, "openai-user:"+user)
	default:
		return found.ID, "", nil
	}
	switch {
	case err != nil:
		err = invalid("%v", err)
	case named != "" && key.Agent != found.ID:
		err = invalid("the session key belongs to agent %q, not %q", key.Agent, found.ID)
	default:
		_, err = findAgent(agents, key.Agent)
	}
	return key.Agent, key.String(), err
}

// dialogue returns the messages, with the system messages taken out as the instructions.
func (c chatRequest) dialogue(ctx context.Context, agentID string) (dialogue, error) {
	switch {
	case c.N > 1:
		return dialogue{}, invalid("n must be 1, as a turn has one answer")
	case len(c.Messages) > maxMessages:
		return dialogue{}, invalid("there are over %d messages", maxMessages)
	}
	var instructions []string
	var messages []agent.Earlier
	for i, raw := range c.Messages {
		m, err := raw.read(ctx)
		switch {
		case err != nil:
			return dialogue{}, invalid("messages[%d]: %v", i, err)
		case raw.Role == "system" || raw.Role == "developer":
			instructions = append(instructions, m.Text)
		default:
			messages = append(messages, m)
		}
	}
	last := len(messages) - 1
	if last < 0 || messages[last].Role != llm.User || isBlank(messages[last]) {
		return dialogue{}, invalid("messages must end with one from the user that has text or an image")
	}
	return dialogue{agentID, strings.TrimSpace(strings.Join(instructions, "\n\n")), messages}, nil
}

func (c chatMessage) read(ctx context.Context) (m agent.Earlier, err error) {
	switch c.Role {
	case "user", "system", "developer":
		m.Role = llm.User
	case "assistant":
		m.Role = llm.Assistant
	default:
		const advice = "use system, developer, user or assistant, as the agent runs its own tools"
		return m, fmt.Errorf("the role %.40q is not supported: %s", c.Role, advice)
	}
	var texts []string
	for _, p := range c.Content {
		switch {
		case p.Type == "text":
			texts = append(texts, p.Text)
		case p.Type == "image_url" && c.Role == "user":
			fitted, err := decodeImage(ctx, p.ImageURL.URL)
			if err != nil {
				return m, err
			}
			m.Images = append(m.Images, fitted.Images...)
			if fitted.Note != "" {
				texts = append(texts, fitted.Note)
			}
		default:
			return m, fmt.Errorf("a part of type %.40q is not supported here: send text or, as the user, image_url", p.Type)
		}
	}
	m.Text = strings.Join(texts, "\n")
	if c.Role == "user" && c.Name != "" {
		m.From = fmt.Sprintf("from %.64q", c.Name)
	}
	return m, nil
}

// decodeImage fetches nothing, so that a caller cannot point the gateway at other servers.
func decodeImage(ctx context.Context, url string) (picture.Fitted, error) {
	head, encoded, _ := strings.Cut(url, ",")
	if !strings.HasPrefix(head, "data:") || !strings.HasSuffix(head, ";base64") {
		return picture.Fitted{}, errors.New("an image must be a data URL, such as data:image/png;base64,...; addresses are not fetched")
	}
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "=\r\n"))
	if err != nil {
		return picture.Fitted{}, fmt.Errorf("the image is not base64: %w", err)
	}
	return picture.Fit(ctx, data)
}
