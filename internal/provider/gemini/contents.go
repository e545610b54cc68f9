package gemini

import (
	"cmp"
	"encoding/json"

	"github.com/chela-agent/chela/internal/provider/wire"
	"github.com/chela-agent/chela/llm"
)

// Unsigned is what Gemini takes for the signature of a call that it did not make, or whose own is gone.
const Unsigned = "skip_thought_signature_validator"

// signatures are stored in users' databases. Those of calls have the form in which signatures
// from Google's Chat Completions are stored, so that a conversation can move between the two.
type signatures struct {
	Calls []string `json:"signatures,omitempty"` // one for each call
	Text  string   `json:"textSignature,omitempty"`
}

// contents puts a round's results into one turn that holds nothing else, as the service insists.
func contents(history []llm.Message) []Content {
	var out []Content
	var shown []Part // the round's images
	names := wire.CallNames(history)
	for i, m := range history {
		switch m.Role {
		case llm.Assistant:
			out = add(out, "model", modelParts(m)...)
		case llm.ToolResult:
			out = add(out, "user", resultPart(m, names[m.CallID]))
			if len(m.Images) > 0 {
				shown = append(shown, userParts("[Images from tool call "+m.CallID+":]", m.Images)...)
			}
		default:
			out = add(out, "user", userParts(m.Text, m.Images)...)
		}
		if len(shown) > 0 && wire.EndsRound(history, i) {
			out, shown = add(out, "user", shown...), nil
		}
	}
	return out
}

// add appends parts to the last turn if that is of their role and kind, and else as a new turn.
func add(out []Content, role string, parts ...Part) []Content {
	if n := len(out); n > 0 && out[n-1].Role == role && (out[n-1].Parts[0].Result == nil) == (parts[0].Result == nil) {
		out[n-1].Parts = append(out[n-1].Parts, parts...)
		return out
	}
	return append(out, Content{role, parts})
}

func userParts(text string, images []llm.Image) (parts []Part) {
	if text != "" {
		parts = append(parts, Part{Text: text})
	}
	for _, image := range images {
		parts = append(parts, Part{Data: &Blob{image.MediaType, image.Data}})
	}
	return parts
}

func resultPart(m llm.Message, name string) Part {
	r := &result{ID: m.CallID, Name: name}
	text := cmp.Or(m.Text, wire.ImagesFollow)
	if m.Failed {
		r.Response.Error = text
	} else {
		r.Response.Output = text
	}
	return Part{Result: r}
}

func modelParts(m llm.Message) (parts []Part) {
	var signed signatures
	if m.Replay != nil && json.Unmarshal(m.Replay.Data, &signed) != nil {
		signed = signatures{} // The model was then served in another wire format.
	}
	if !wire.Blank(m.Text) {
		parts = append(parts, Part{Text: m.Text, Signature: signed.Text})
	}
	for i, each := range m.Calls {
		p := Part{Call: &call{each.ID, each.Name, json.RawMessage(each.Arguments)}}
		if i < len(signed.Calls) {
			p.Signature = signed.Calls[i]
		}
		if i == 0 { // Of parallel calls only the first is signed.
			p.Signature = cmp.Or(p.Signature, Unsigned)
		}
		parts = append(parts, p)
	}
	return parts
}
