package repair

import (
	"html"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/chela-agent/chela/llm"
)

// Sources are the texts of a request, from which a model may have copied a call. A model that repeats one undoes the escapes of
// JSON and HTML, and lays it out anew, so those make no difference here.
type Sources struct {
	plain   []string
	spelled []string // the letters and digits of each
}

// SourcesOf collects all that a request shows to the model as text.
func SourcesOf(request llm.Request) (s Sources) {
	add := func(text string) {
		text = plain(text)
		s.plain, s.spelled = append(s.plain, text), append(s.spelled, lettersAndDigits(text))
	}
	add(request.System)
	for _, t := range request.Tools {
		add(t.Description)
		add(string(t.Schema))
	}
	for _, m := range request.Messages {
		add(m.Text)
		for _, call := range m.Calls {
			add(call.Arguments)
		}
	}
	return s
}

// HaveMarkup reports whether the model could have copied a markup from the sources.
func (s Sources) HaveMarkup(m Markup) bool { return containsAny(s.plain, strings.Split(m.signs, ",")) }

// HaveCall reports whether the sources have a call, as it was written or as bare JSON. A name that is followed by
// its arguments is not one, since that is how results and skills suggest a call.
func (s Sources) HaveCall(call Call) bool {
	if call.Text == "" {
		return false
	}
	forms := []string{lettersAndDigits(plain(call.Text))}
	name, arguments := lettersAndDigits(plain(call.Name)), lettersAndDigits(plain(call.Arguments))
	if arguments != "" { // A sentence may well name a tool and speak of its arguments.
		for _, key := range argumentsKeys {
			forms = append(forms, name+lettersAndDigits(key)+arguments)
		}
	}
	return containsAny(s.spelled, forms)
}

func containsAny(texts, parts []string) bool {
	return slices.ContainsFunc(texts, func(text string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
	})
}

// escape matches an escape of JSON, which may have been quoted several times over.
var escape = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\\+(u[0-9a-fA-F]{4}|.)`) })

// plain returns a text in lower case, with its escapes undone and no blank before the end of a tag.
func plain(text string) string {
	text = escape().ReplaceAllStringFunc(text, func(written string) string {
		rest := strings.TrimLeft(written, `\`)
		if char, err := strconv.Unquote(`"\` + rest + `"`); err == nil {
			return char
		}
		return rest
	})
	pieces := strings.Split(html.UnescapeString(text), ">")
	for i, piece := range pieces {
		pieces[i] = strings.TrimRight(piece, " ")
	}
	return strings.ToLower(strings.Join(pieces, ">"))
}

func lettersAndDigits(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, text)
}
