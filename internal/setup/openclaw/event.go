package openclaw

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/base/picture"
	"github.com/chela-agent/chela/llm"
)

// An event is what chela reads of a transcript's record.
type event struct {
	Type      string    `json:"type"`
	Timestamp timestamp `json:"timestamp"`
	Message   message   `json:"message"`

	Summary          string  `json:"summary"`
	FirstKeptEntryID string  `json:"firstKeptEntryId"`
	CustomType       string  `json:"customType"`
	Content          content `json:"content"`
}

type message struct {
	Role       string  `json:"role"`
	Content    content `json:"content"`
	Provider   string  `json:"provider"`
	ToolCallID string  `json:"toolCallId"`
	IsError    bool    `json:"isError"`
	Origin     struct {
		SenderID      string `json:"senderId"`
		SenderName    string `json:"senderName"`
		SenderIsOwner bool   `json:"senderIsOwner"`
		Transport     struct {
			Channel string `json:"channel"`
		} `json:"transport"`
	} `json:"__openclaw"`
}

// A timestamp is written in RFC 3339 or Unix milliseconds. One that is neither stays zero.
type timestamp struct{ time.Time }

func (i *timestamp) UnmarshalJSON(data []byte) error {
	var ms int64
	if json.Unmarshal(data, &i.Time) != nil && json.Unmarshal(data, &ms) == nil && ms > 0 && ms < 1e14 {
		i.Time = time.UnixMilli(ms)
	}
	return nil
}

// content is the body of a message, which is written as a string or as a list of blocks.
type content []block

type block struct {
	Type      string          `json:"type"`
	Text      string          `json:"text"`
	Data      string          `json:"data"`
	ID        string          `json:"id"`
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"`
}

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]block)(c))
	}
	*c = content{{Type: "text"}}
	return json.Unmarshal(data, &(*c)[0].Text)
}

// toMessage converts the content to chela's form. It leaves out thinking, which is valid only after the prompt that it followed.
func (c content) toMessage(role llm.Role) llm.Message {
	m := llm.Message{Role: role}
	var texts []string
	for _, b := range c {
		switch {
		case b.Type == "text" && b.Text != "":
			texts = append(texts, b.Text)
		case b.Type == "toolCall" && role == llm.Assistant:
			m.Calls = append(m.Calls, llm.ToolCall{ID: cmp.Or(b.ID, "call"), Name: b.Name, Arguments: cmp.Or(string(b.Arguments), "{}")})
		case b.Type == "image" && role != llm.Assistant:
			data, _ := base64.StdEncoding.DecodeString(b.Data)     // Bad data is then refused as an image.
			fitted, err := picture.Fit(context.Background(), data) // It has a time limit of its own.
			m.Images = append(m.Images, fitted.Images...)
			if err != nil {
				texts = append(texts, "[an image was not imported: "+err.Error()+"]")
			} else if fitted.Note != "" {
				texts = append(texts, fitted.Note)
			}
		}
	}
	m.Text = strings.Join(texts, "\n\n")
	return m
}
