// Package seen tracks which text of which files a model has in front of it, so
// that it replaces only what it has seen whole. It is pure, and works on text as
// package textfile decodes it.
//
// Text is known by its checksum, so nothing has to be told when a file changes:
// a span simply stops matching.
package seen

import (
	"crypto/sha256"
	"encoding/base64"
	"slices"
)

// A Source is how the model came to know a span.
type Source string

// The sources.
const (
	// Shown text is in a tool's result or in the prompt.
	Shown Source = "shown"
	// Written text follows from the model's own call, which outlasts the call's result.
	Written Source = "written"
	// Appended text is Written at an unknown offset, as finding it would mean reading the whole file.
	Appended Source = "appended"
)

// A Span is a run of a file's text that the model knows. Its JSON form is stored.
type Span struct {
	Source Source `json:"source"`
	File   string `json:"file"` // an absolute path with no link in it
	Start  int    `json:"start,omitempty"`
	Size   int    `json:"size"`
	Sum    string `json:"sum"`
	// Needs are the sums of the spans that an edit was applied to. The model
	// knows the edit's outcome only as long as it knows those.
	Needs []string `json:"needs,omitempty"`
}

// NewSpan describes text that stands at an offset of a file.
func NewSpan(source Source, file string, start int, text string) Span {
	return Span{Source: source, File: file, Start: start, Size: len(text), Sum: checksum(text)}
}

func checksum(text string) string {
	sum := sha256.Sum256([]byte(text))
	return base64.RawStdEncoding.EncodeToString(sum[:15])
}

// A Set is what the model knew when it made its latest calls. The zero value knows nothing.
type Set struct {
	known    []Span
	sums     map[string]bool // of known
	recorded []Span          // since the last Take
}

// Reset replaces what is known by spans, which are given oldest first.
func (s *Set) Reset(spans []Span) {
	*s = Set{}
	for _, span := range spans {
		s.add(span)
	}
}

func (s *Set) add(span Span) {
	if slices.ContainsFunc(span.Needs, func(sum string) bool { return !s.sums[sum] }) {
		return
	}
	if s.sums == nil {
		s.sums = map[string]bool{}
	}
	s.known = append(s.known, span)
	s.sums[span.Sum] = true
}

// Record notes what a tool call shows or writes. Shown text does not count before
// the next [Set.Reset], since the model wrote the step's other calls without it.
func (s *Set) Record(spans ...Span) {
	s.recorded = append(s.recorded, spans...)
	for _, span := range spans {
		if span.Source != Shown {
			s.add(span)
		}
	}
}

// Take returns what was recorded since it was last called, to be stored with a tool's result.
func (s *Set) Take() []Span {
	recorded := s.recorded
	s.recorded = nil
	return recorded
}

// Prefix returns how many bytes at the start of text, a file's whole content, the
// model knows, and the sums of the spans by which it does.
func (s *Set) Prefix(file, text string) (size int, sums []string) {
	for size < len(text) {
		reach, sum := s.extend(file, text, size)
		if reach == size {
			break
		}
		size, sums = reach, append(sums, sum)
	}
	return size, sums
}

// extend finds the span that holds the offset from, matches text, and reaches farthest.
func (s *Set) extend(file, text string, from int) (reach int, sum string) {
	reach = from
	for _, span := range s.known {
		start := span.Start
		if span.Source == Appended {
			start = from
		}
		end := start + span.Size
		if span.File == file && start <= from && reach < end && end <= len(text) && checksum(text[start:end]) == span.Sum {
			reach, sum = end, span.Sum
		}
	}
	return reach, sum
}
