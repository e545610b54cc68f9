package fakemodel

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

const maxMarks = 4

// A parser fills in a request. It keeps the first thing that the service would refuse, and reads on.
type parser struct {
	*Request
	err error

	// The service's words for a call without a result, and for the reverse. Each takes the id.
	unanswered, orphan string

	open  []string // the calls that await their result
	marks []mark
}

// refuseIf takes the service's own words, which need not look like a Go error.
func (p *parser) refuseIf(wrong bool, format string, args ...any) {
	if wrong && p.err == nil {
		p.err = fmt.Errorf(format, args...)
	}
}

func (p *parser) add(kind Kind, id, text string) {
	p.Items = append(p.Items, Item{Kind: kind, ID: id, Text: text})
}

func (p *parser) addCall(id, name, arguments string) {
	p.add(ToolCall, id, name+" "+arguments)
	p.open = append(p.open, id)
}

func (p *parser) addResult(id string, c content) {
	at := slices.Index(p.open, id)
	p.refuseIf(at < 0, p.orphan, id)
	if at >= 0 {
		p.open = slices.Delete(p.open, at, at+1)
	}
	p.add(ToolResult, id, p.text(c))
	p.addImages(c)
}

// endRound marks a place by which every call must have its result.
func (p *parser) endRound() {
	p.refuseIf(len(p.open) > 0, p.unanswered, strings.Join(p.open, ", "))
}

// addContent adds c's text as one item, and then its images.
func (p *parser) addContent(speaker Kind, c content) {
	if text := p.text(c); text != "" {
		p.add(speaker, "", text)
	}
	p.addImages(c)
}

// text joins that of c, and notes its marks.
func (p *parser) text(c content) string {
	var texts []string
	for _, each := range c {
		p.refuseIf(!each.isImage() && !each.isText(), "Invalid value: '%s' is not a supported content type.", each.Type)
		p.note(each.Mark)
		if each.Text != "" {
			texts = append(texts, each.Text)
		}
	}
	return strings.Join(texts, "\n\n")
}

// addImages checks that each is of the type that it claims, as the services do.
func (p *parser) addImages(c content) {
	for _, each := range c {
		if !each.isImage() {
			continue
		}
		mediaType, encoded := each.image()
		data, err := base64.StdEncoding.DecodeString(encoded)
		p.refuseIf(err != nil || !strings.HasPrefix(mediaType, "image/") || http.DetectContentType(data) != mediaType,
			"image does not match the provided media type %s", mediaType)
		p.Items = append(p.Items, Item{Kind: Image, Text: fmt.Sprintf("%s, %d bytes", mediaType, len(data)), data: encoded})
	}
}

// note applies Anthropic's rules for cache marks, which hold through OpenRouter too.
func (p *parser) note(m *mark) {
	if m == nil {
		return
	}
	p.refuseIf(m.TTL == "1h" && len(p.marks) > 0 && p.marks[len(p.marks)-1].TTL != "1h",
		"a ttl='1h' cache_control block must not come after a ttl='5m' cache_control block")
	p.marks = append(p.marks, *m)
	p.refuseIf(len(p.marks) > maxMarks, "A maximum of %d blocks with cache_control may be provided. Found %d.", maxMarks, len(p.marks))
}

// decodeStrictly refuses unknown fields, as the services do.
func decodeStrictly(data []byte, v any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode(v)
}

// content is a list of parts, which every format lets a client give as one string.
type content []part

func (c *content) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) != nil {
		return decodeStrictly(data, (*[]part)(c))
	}
	if text != "" {
		*c = content{{Type: "text", Text: text}}
	}
	return nil
}

func (c content) hasImage() bool { return slices.ContainsFunc(c, part.isImage) }

// A part is a block of any format; Type says which fields apply.
type part struct {
	Type, Text, ID, Name, Thinking, Signature, Data, Detail string

	Input       json.RawMessage
	Content     content
	ToolUseID   string `json:"tool_use_id"`
	IsError     bool   `json:"is_error"`
	Annotations []any
	Source      struct {
		Type, Data string
		MediaType  string `json:"media_type"`
	}
	ImageURL   json.RawMessage `json:"image_url"`
	Mark       *mark           `json:"cache_control"`
	Breakpoint any             `json:"prompt_cache_breakpoint"`
}

type mark struct{ Type, TTL string }

func (p part) isText() bool {
	return p.Type == "text" || p.Type == "input_text" || p.Type == "output_text"
}

func (p part) isImage() bool {
	return p.Type == "image" || p.Type == "image_url" || p.Type == "input_image"
}

func (p part) image() (mediaType, encoded string) {
	var link struct{ URL string }
	if json.Unmarshal(p.ImageURL, &link) != nil {
		_ = json.Unmarshal(p.ImageURL, &link.URL) // what is neither fails as no image
	}
	mediaType, encoded, _ = strings.Cut(strings.TrimPrefix(link.URL, "data:"), ";base64,")
	return cmp.Or(p.Source.MediaType, mediaType), cmp.Or(p.Source.Data, encoded)
}

func isIdentifier(s string) bool {
	return s != "" && strings.Trim(s, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-") == ""
}

func digest(values ...any) string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%#v", values)))
}
