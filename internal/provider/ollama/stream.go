package ollama

import (
	"bufio"
	"bytes"
	"encoding/json"
	"strings"

	"github.com/chela-agent/chela/internal/provider/wire"
	"github.com/chela-agent/chela/llm"
)

type chunk struct {
	Message message
	Done    bool
	Reason  string `json:"done_reason"`
	Input   int    `json:"prompt_eval_count"`
	Cached  int    `json:"prompt_eval_cached_count"`
	Output  int    `json:"eval_count"`
	Error   any
}

type decoder struct {
	answer   *wire.Answer
	thinking strings.Builder
	done     bool
}

// Split finds the next line. One that is no JSON object is skipped, so that a web page is reported as what it is.
func (*decoder) Split(data []byte, atEOF bool) (int, []byte, error) {
	advance, line, err := bufio.ScanLines(data, atEOF)
	if !bytes.HasPrefix(line, []byte("{")) {
		line = line[:0]
	}
	return advance, line, err
}

func (d *decoder) Whole() bool { return d.done }

func (d *decoder) Decode(data []byte) (bool, error) {
	var c chunk
	if err := json.Unmarshal(data, &c); err != nil {
		return false, err
	}
	if c.Error != nil {
		return false, wire.ParseFault(data)
	}
	d.answer.ShowThinking(c.Message.Thinking)
	d.thinking.WriteString(c.Message.Thinking)
	d.answer.AddText(c.Message.Content)
	for _, each := range c.Message.Calls { // A call always comes whole.
		d.answer.Call(llm.ToolCall{ID: each.ID, Name: each.Function.Name, Arguments: wire.Arguments(each.Function.Arguments)})
	}
	if !c.Done {
		return false, nil
	}
	d.answer.Usage = llm.Usage{Fresh: max(c.Input-c.Cached, 0), CacheRead: c.Cached, Output: c.Output}
	if c.Reason == "length" {
		d.answer.Stop = llm.Cut
	}
	d.done = true
	return true, nil
}

// replay returns what to store, or nil.
func (d *decoder) replay() any {
	if d.thinking.Len() == 0 {
		return nil
	}
	return replay{Thinking: d.thinking.String()}
}
