package anthropic

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/chela-agent/chela/internal/provider/wire"
	"github.com/chela-agent/chela/llm"
)

type event struct {
	Type    string
	Index   int
	Message struct{ Usage usage }
	Usage   usage
	Block   piece `json:"content_block"`
	Delta   piece
	Error   any
	Content []piece // of a whole message
}

// A piece is the start of a block or an addition to it.
type piece struct {
	Type, Text, Thinking, Signature, Data, ID, Name string

	Input       json.RawMessage
	PartialJSON string                                 `json:"partial_json"`
	StopReason  string                                 `json:"stop_reason"`
	StopDetails struct{ Category, Explanation string } `json:"stop_details"`
}

// usage is cumulative; a later event may leave out what it does not change.
type usage struct {
	Input      *int `json:"input_tokens"`
	CacheRead  int  `json:"cache_read_input_tokens"`
	CacheWrite int  `json:"cache_creation_input_tokens"`
	Output     int  `json:"output_tokens"`
	Writes     struct {
		Long *int `json:"ephemeral_1h_input_tokens"`
	} `json:"cache_creation"`
}

// An openBlock is a thought or a call that is still arriving.
type openBlock struct {
	start           piece
	body, signature strings.Builder
	thought         *thought // its place in the layout; nil for a call
}

type decoder struct {
	answer  *wire.Answer
	cache   llm.Cache
	layout  wire.Layout[thought]
	blocks  []*openBlock
	byIndex map[int]*openBlock
	done    bool
	// updates says that the text of a thinking block is meant for the user.
	updates bool
	// longWrite is nil unless the server has said how much it wrote for an hour.
	longWrite *int
}

func (d *decoder) Whole() bool { return d.done }

func (d *decoder) Decode(data []byte) (bool, error) {
	var e event
	if err := json.Unmarshal(data, &e); err != nil {
		return false, err
	}
	if e.Type == "error" || e.Error != nil {
		return false, wire.ParseFault(data)
	}
	switch e.Type {
	case "message": // It is the whole answer to a request that is not streamed.
		for i, p := range e.Content {
			d.open(i, p)
			d.add(i, p)
			d.close(i)
		}
		d.count(e.Usage)
		d.finish()
	case "message_start":
		d.count(e.Message.Usage)
	case "content_block_start":
		d.open(e.Index, e.Block)
		d.add(e.Index, e.Block)
	case "content_block_delta":
		d.add(e.Index, e.Delta)
	case "content_block_stop":
		d.close(e.Index)
	case "message_delta":
		d.count(e.Usage)
		d.answer.Stop = stop(e.Delta.StopReason)
		d.answer.Refusal = cmp.Or(e.Delta.StopDetails.Explanation, e.Delta.StopDetails.Category)
	case "message_stop":
		d.finish()
	}
	return d.done, nil
}

func (d *decoder) open(index int, start piece) {
	b := &openBlock{start: start}
	switch start.Type {
	case "thinking", "redacted_thinking":
		b.thought = &thought{}
	case "tool_use":
	default:
		delete(d.byIndex, index)
		return
	}
	if d.byIndex == nil {
		d.byIndex = map[int]*openBlock{}
	}
	d.blocks, d.byIndex[index] = append(d.blocks, b), b
	d.layout = append(d.layout, wire.Slot[thought]{Thinking: b.thought, Call: b.thought == nil})
}

func (d *decoder) add(index int, p piece) {
	d.layout.AddText(d.answer, "", p.Text)
	if !d.updates {
		d.answer.ShowThinking(p.Thinking)
	}
	if b := d.byIndex[index]; b != nil {
		b.body.WriteString(p.Thinking + p.PartialJSON)
		b.signature.WriteString(p.Signature)
	}
}

// close shows an update, which only now can be told from [cutUpdate].
func (d *decoder) close(index int) {
	b := d.byIndex[index]
	if !d.updates || b == nil || b.thought == nil {
		return
	}
	delete(d.byIndex, index)
	if text := strings.TrimSpace(b.body.String()); text != "" && text != cutUpdate {
		d.layout.ShowAsText(d.answer, b.thought, text)
	}
}

func (d *decoder) finish() {
	for _, b := range d.blocks {
		if b.thought != nil {
			*b.thought = thought{b.start.Type, b.body.String(), b.signature.String(), b.start.Data}
			continue
		}
		// Some servers give the whole input at the start, and no deltas.
		d.answer.Call(llm.ToolCall{ID: b.start.ID, Name: b.start.Name, Arguments: cmp.Or(b.body.String(), string(b.start.Input))})
	}
	d.done = true
}

func (d *decoder) count(u usage) {
	total := &d.answer.Usage
	// Some servers send zeros for what they counted earlier; a zero is true only beside cached tokens.
	if u.Input != nil && *u.Input+u.CacheRead+u.CacheWrite > 0 {
		total.Fresh = *u.Input
	}
	total.CacheRead = cmp.Or(u.CacheRead, total.CacheRead)
	total.CacheWrite = cmp.Or(u.CacheWrite, total.CacheWrite)
	total.Output = cmp.Or(u.Output, total.Output)
	d.longWrite = cmp.Or(u.Writes.Long, d.longWrite)
	total.LongWrite = wire.LongWrite(d.cache, *total)
	if d.longWrite != nil {
		total.LongWrite = min(*d.longWrite, total.CacheWrite)
	}
}

func stop(reason string) llm.Stop {
	switch reason {
	case "max_tokens", "model_context_window_exceeded":
		return llm.Cut
	case "pause_turn":
		return llm.Paused
	case "refusal", "sensitive": // The second is Z.ai's.
		return llm.Refused
	}
	return llm.Finished
}
