package hooks

import (
	"encoding/json"
	"errors"
	"os"
	"time"

	"github.com/chela-agent/chela/llm"
)

// A record is a line of OpenClaw's session file, as far as hooks read one.
type record struct {
	Type      string    `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	Message   struct {
		Role    llm.Role `json:"role"`
		Content []block  `json:"content"`
	} `json:"message"`
}

type block struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

// writeTranscript puts a conversation's texts in a temporary file that only the user can read.
func writeTranscript(chat Chat) (path string, err error) {
	file, err := os.CreateTemp("", "chela-session-*.jsonl")
	if err != nil {
		return "", err
	}
	lines := json.NewEncoder(file)
	for _, e := range chat.Entries {
		r := record{Type: "message", Timestamp: e.At}
		r.Message.Role, r.Message.Content = e.Role, []block{{"text", e.Text}}
		if e.Role == llm.ToolResult {
			r.Message.Role = "toolResult"
		}
		if e.Text != "" && err == nil {
			err = lines.Encode(r)
		}
	}
	return file.Name(), errors.Join(err, file.Close())
}
