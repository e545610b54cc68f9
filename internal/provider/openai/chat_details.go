package openai

import (
	"bytes"
	"encoding/json"
	"strings"
)

// A detail is an entry of OpenRouter's reasoning_details, or a piece of one.
// It must go back intact, so fields that mean nothing here are kept too.
type detail map[string]json.RawMessage

// details joins the pieces in which text and summaries are streamed: a
// signature is valid only beside the whole of its text.
type details []*joinedDetail

type joinedDetail struct {
	fields detail
	key    string // of the field that grows; empty if the entry comes whole
	text   strings.Builder
}

func (ds *details) add(piece detail) {
	key := map[string]string{"reasoning.text": "text", "reasoning.summary": "summary"}[piece.text("type")]
	if n := len(*ds); n == 0 || !(*ds)[n-1].continuedBy(piece, key) {
		*ds = append(*ds, &joinedDetail{fields: detail{}, key: key})
	}
	last := (*ds)[len(*ds)-1]
	last.text.WriteString(piece.text(key))
	for name, value := range piece {
		if last.fields.text(name) == "" {
			last.fields[name] = value
		}
	}
}

func (j *joinedDetail) continuedBy(piece detail, key string) bool {
	closed := j.fields.text("signature") != "" && j.text.Len() > 0 && piece.text(key) != ""
	return key != "" && key == j.key && bytes.Equal(piece["index"], j.fields["index"]) && !closed
}

func (ds details) encode() json.RawMessage {
	whole := make([]detail, len(ds))
	for i, j := range ds {
		whole[i] = j.fields
		if j.text.Len() > 0 {
			j.fields[j.key], _ = json.Marshal(j.text.String()) // A string always encodes.
		}
	}
	data, _ := json.Marshal(whole) // JSON that was just decoded always encodes.
	return data
}

// text returns a field if it is a string.
func (d detail) text(name string) (s string) {
	_ = json.Unmarshal(d[name], &s)
	return s
}
