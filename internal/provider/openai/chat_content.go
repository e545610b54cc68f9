package openai

import (
	"bytes"
	"encoding/json"
)

// deltaContent is the content of a chunk. OpenAI sends a string; Mistral, Databricks and others may send typed blocks.
type deltaContent struct{ text, thinking string }

func (c *deltaContent) UnmarshalJSON(data []byte) error {
	if !bytes.HasPrefix(data, []byte("[")) && !bytes.HasPrefix(data, []byte("{")) {
		return json.Unmarshal(data, &c.text)
	}
	var value any
	err := json.Unmarshal(data, &value)
	c.add(value, &c.text)
	return err
}

// add appends a string, a block or a list of them to one of c's fields. Blocks with nothing to read, such as references, are skipped.
func (c *deltaContent) add(value any, to *string) {
	switch value := value.(type) {
	case string:
		*to += value
	case []any:
		for _, block := range value {
			c.add(block, to)
		}
	case map[string]any:
		switch value["type"] {
		case "thinking", "reasoning":
			c.add([]any{value["thinking"], value["summary"], value["text"]}, &c.thinking)
		case "text", "output_text", "summary_text", nil:
			c.add(value["text"], to)
		}
	}
}
