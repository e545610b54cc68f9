package openai

import (
	"cmp"
	"encoding/json"
	"strings"
)

type callDelta struct {
	Index    *int
	ID       string
	Function struct {
		Name      string
		Arguments json.RawMessage // a piece of JSON in a string; from some servers, the object itself
	}
	Extra extraContent `json:"extra_content"`
}

type openCall struct {
	id, name, signature string
	arguments           strings.Builder
}

// A callJoiner assembles tool calls from their pieces. OpenAI numbers the calls
// and names each once. Other servers leave out the index or the id, give every
// call the same one, or repeat the id and name with each piece.
type callJoiner struct {
	all     []*openCall
	byIndex map[int]*openCall
	byID    map[string]*openCall
}

func (j *callJoiner) add(d callDelta) {
	var arguments string
	if json.Unmarshal(d.Function.Arguments, &arguments) != nil {
		arguments = string(d.Function.Arguments)
	}
	call := j.continued(d)
	if call == nil || d.Function.Name != "" && call.restartedBy(d.Function.Name, arguments) {
		if d.ID+d.Function.Name+arguments == "" {
			return
		}
		call = &openCall{}
		j.all = append(j.all, call)
	}
	call.id = cmp.Or(call.id, d.ID)
	call.name = cmp.Or(call.name, d.Function.Name)
	call.signature = cmp.Or(call.signature, d.Extra.Google.Signature)
	call.arguments.WriteString(arguments)

	if j.byID == nil {
		j.byID, j.byIndex = map[string]*openCall{}, map[int]*openCall{}
	}
	j.byID[call.id] = call
	if d.Index != nil {
		j.byIndex[*d.Index] = call
	}
}

// continued returns the call that d's index and id point to, or nil if they point to a new one.
func (j *callJoiner) continued(d callDelta) *openCall {
	var call *openCall
	if d.Index != nil {
		call = j.byIndex[*d.Index]
	} else if len(j.all) > 0 {
		call = j.all[len(j.all)-1]
	}
	switch {
	case call == nil || d.ID == "" || call.id == "" || call.id == d.ID:
		return call
	case j.byID[d.ID] == nil && d.Function.Name == "":
		return call // Some servers send a fresh id with every piece.
	}
	return j.byID[d.ID]
}

// restartedBy reports whether a piece that names a tool begins another call, though its index and id are this one's.
func (c *openCall) restartedBy(name, arguments string) bool {
	if c.name != "" && c.name != name {
		return true
	}
	return strings.HasPrefix(arguments, "{") && strings.HasSuffix(c.arguments.String(), "}") && json.Valid([]byte(c.arguments.String()))
}

// unescape replaces the HTML entities in the strings of some JSON. It makes one pass, so that "&amp;lt;" gives "&lt;".
func unescape(arguments string) string {
	return strings.NewReplacer(
		"&amp;", "&", "&lt;", "<", "&gt;", ">", "&quot;", `\"`, "&#34;", `\"`, "&apos;", "'", "&#39;", "'", "&#x27;", "'",
	).Replace(arguments)
}
