package gemini

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/chela-agent/chela/internal/provider/wire"
	"github.com/chela-agent/chela/llm"
)

type chunk struct {
	Candidates     []candidate
	PromptFeedback struct{ BlockReason string }
	Usage          *usage `json:"usageMetadata"`
	Error          any
}

type candidate struct {
	Content           Content
	FinishReason      string
	ContinuationToken string
}

// usage is cumulative within one request.
type usage struct {
	Input    int    `json:"promptTokenCount"` // with the cached tokens
	Cached   int    `json:"cachedContentTokenCount"`
	Output   int    `json:"candidatesTokenCount"` // without the thinking
	Thinking int    `json:"thoughtsTokenCount"`
	Tier     string `json:"serviceTier"`
}

type decoder struct {
	answer *wire.Answer
	signed signatures
	whole  bool
	// continuation is the token that asks for the rest of the answer, if there is more.
	continuation string
	// earlierOutput is that of the answer's earlier requests.
	earlierOutput int
}

func (d *decoder) Whole() bool { return d.whole }

func (d *decoder) Decode(data []byte) (bool, error) {
	var c chunk
	if err := json.Unmarshal(data, &c); err != nil {
		return false, err
	}
	if c.Error != nil {
		return false, wire.ParseFault(data)
	}
	if u := c.Usage; u != nil && u.Input > 0 {
		// The input counts once however many requests the answer takes, since it also stands for the size of the conversation.
		d.answer.Usage = llm.Usage{Fresh: max(u.Input-u.Cached, 0), CacheRead: u.Cached, Output: d.earlierOutput + u.Output + u.Thinking}
		d.answer.Tier = cmp.Or(u.Tier, d.answer.Tier)
	}
	if c.PromptFeedback.BlockReason != "" {
		d.answer.Stop, d.answer.Refusal, d.whole = llm.Refused, c.PromptFeedback.BlockReason, true
	}
	if len(c.Candidates) == 0 {
		return false, nil
	}
	for _, p := range c.Candidates[0].Content.Parts {
		d.take(p)
	}
	return false, d.end(c.Candidates[0])
}

func (d *decoder) take(p Part) {
	switch {
	case p.Call != nil:
		d.answer.Call(llm.ToolCall{ID: p.Call.ID, Name: p.Call.Name, Arguments: wire.Arguments(p.Call.Arguments)})
		d.signed.Calls = append(d.signed.Calls, p.Signature)
	case p.Thought:
		d.answer.ShowThinking(p.Text)
	default: // The signature of text may come last, on a part that is otherwise empty.
		d.answer.AddText(p.Text)
		d.signed.Text = cmp.Or(p.Signature, d.signed.Text)
	}
}

func (d *decoder) end(c candidate) error {
	switch c.FinishReason {
	case "", "FINISH_REASON_UNSPECIFIED":
		return nil
	case "STOP":
	case "MAX_TOKENS":
		d.answer.Stop = llm.Cut
	case "CONTINUATION": // The answer is cut unless it is resumed.
		d.answer.Stop, d.continuation = llm.Cut, c.ContinuationToken
	case "SAFETY", "RECITATION", "LANGUAGE", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "MODEL_ARMOR", "ESCALATION",
		"IMAGE_SAFETY", "IMAGE_PROHIBITED_CONTENT", "IMAGE_RECITATION":
		d.answer.Stop, d.answer.Refusal = llm.Refused, c.FinishReason
	default: // A malformed call and the like seldom come twice.
		return wire.ParseFault([]byte("the answer ended in " + c.FinishReason))
	}
	d.whole = true
	return nil
}

// resume readies d for the next instalment of its answer, and returns the token that asks for it.
func (d *decoder) resume() string {
	token := d.continuation
	d.continuation, d.whole, d.answer.Stop, d.earlierOutput = "", false, llm.Finished, d.answer.Usage.Output
	return token
}

// replay returns what to store, or nil.
func (d *decoder) replay() any {
	if d.signed.Text == "" && !slices.ContainsFunc(d.signed.Calls, func(s string) bool { return s != "" }) {
		return nil
	}
	return d.signed
}
