// Package memory searches an agent's notes and past conversations by their words, their
// dates and, with an embeddings endpoint, their meaning. Its indexes are derived from
// those, and are brought up to date by each search.
package memory

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/chela-agent/chela/internal/config"
)

const defaultResults, maxResults = 6, 100

// IndexPath returns where a workspace's index is kept.
func IndexPath(stateDir, workspace string) string {
	sum := sha256.Sum256([]byte(workspace))
	return filepath.Join(stateDir, config.IndexDir, fmt.Sprintf("%x.db", sum[:8]))
}

// A Memory may be searched by any number of goroutines and processes at once.
type Memory struct {
	Notes
	Index         string         // of the notes (see [IndexPath]), or "" to search none
	Conversations *Conversations // nil to search none
	Embedder      *Embedder      // nil for keywords alone
}

// A Query is a question or some keywords. Nothing in Text is syntax.
type Query struct {
	Text       string
	Now        time.Time // in the user's zone
	MaxResults int       // 6 if zero; never more than 100
	MinScore   float64
}

// A Result is a passage of a note or of a conversation.
type Result struct {
	// Path is a note's. For a conversation, the caller sets it to the address of Turns.
	Path      string  `json:"path"`
	StartLine int     `json:"startLine,omitempty"`
	EndLine   int     `json:"endLine,omitempty"`
	Score     float64 `json:"score"` // relative to the best result's 1
	Snippet   string  `json:"snippet"`

	// The rest is set only for a conversation, and SessionKey and Outside by the caller.
	Turns      Span   `json:"-"` // the whole turns that Snippet is from
	Date       string `json:"date,omitempty"`
	SessionKey string `json:"sessionKey,omitempty"`
	Outside    string `json:"outside,omitempty"` // where it has text from that no owner wrote, if it has any
}

// Citation returns the path and lines, as in "memory/2026-03-03.md#L4-L9", or a conversation's address.
func (r Result) Citation() string {
	if r.StartLine == 0 {
		return r.Path
	}
	if r.StartLine == r.EndLine {
		return fmt.Sprintf("%s#L%d", r.Path, r.StartLine)
	}
	return fmt.Sprintf("%s#L%d-L%d", r.Path, r.StartLine, r.EndLine)
}

// Found is the outcome of a search that worked, even if nothing matched.
type Found struct {
	Results []Result `json:"results"`
	// Warnings say what was not searched, or not by meaning.
	Warnings []string `json:"warnings,omitempty"`
}

// Search returns the best passages of the notes and conversations as they are now.
func (m Memory) Search(ctx context.Context, q Query) (Found, error) {
	q.Text = strings.TrimSpace(q.Text)
	if q.Text == "" {
		return Found{}, errors.New("the query is empty")
	}
	s := m.begin(q)
	defer s.listing.Wait()
	if len(q.Text) > maxQueryBytes {
		s.Text = strings.ToValidUTF8(q.Text[:maxQueryBytes], "")
		s.Warnings = append(s.Warnings, fmt.Sprintf("only the query's first %d bytes were used", maxQueryBytes))
	}
	if err := s.run(ctx); err != nil {
		what, index := "the notes", m.Index
		if m.Index == "" {
			what = "the conversations"
		}
		if m.Conversations != nil { // Either index may have failed, and this folder holds both.
			index = filepath.Dir(filepath.Dir(m.Conversations.Index))
		}
		return Found{}, fmt.Errorf("the search failed, so %s may still hold an answer: %s: %w", what, index, cause(err))
	}
	return s.Found, nil
}

// Indexed is what an index holds.
type Indexed struct {
	Files         int      `json:"files"`
	Passages      int      `json:"passages"` // of the files
	Embedded      bool     `json:"embedded"` // each of those has a vector
	Conversations int      `json:"conversations"`
	Warnings      []string `json:"warnings,omitempty"`
}

// Update does ahead of time what searches do on the way, and embeds every
// passage, however long that takes. After an error, what was embedded is kept.
func (m Memory) Update(ctx context.Context) (Indexed, error) {
	s := m.begin(Query{Text: "notes"}) // Any text will do to learn the vectors' length.
	defer s.listing.Wait()
	for more := m.Embedder != nil; more; {
		var err error
		more, err = s.embed(ctx)
		if err != nil {
			return Indexed{}, err
		}
	}
	indexed := Indexed{Embedded: m.Embedder != nil}
	err := m.Conversations.withIndex(ctx, func(p *part) error {
		if p != nil {
			indexed.Conversations = len(p.catalog.latestDays())
		}
		return nil
	})
	if err != nil || m.Index == "" {
		return indexed, err
	}
	err = s.withIndex(ctx, func(x *index) error {
		indexed.Files, indexed.Passages, indexed.Warnings = len(x.catalog), x.catalog.passages(), s.fileWarnings(x)
		return nil
	})
	return indexed, err
}

type search struct {
	Memory
	Query
	Found
	meaning meaning

	listing  sync.WaitGroup // waits for the two fields below
	files    []file
	unlisted []string
}

// begin lists the notes in the background.
func (m Memory) begin(q Query) *search {
	s := &search{Memory: m, Query: q}
	if m.Index != "" {
		s.listing.Go(func() { s.files, s.unlisted = m.list() })
	}
	return s
}

func (s *search) run(ctx context.Context) error {
	if s.Embedder != nil {
		more, err := s.embed(ctx)
		failure, ofServer := errors.AsType[embeddingsError](err)
		switch {
		case ofServer:
			s.Warnings = append(s.Warnings, "some or all notes were searched by keywords alone, as "+failure.Error())
		case err != nil:
			return err
		case more:
			s.Warnings = append(s.Warnings,
				"some notes were searched by keywords alone; each search embeds more, and `chela memory index` all")
		}
	}
	var warnings []string
	err := s.Conversations.withIndex(ctx, func(past *part) (err error) {
		if s.Index == "" {
			s.Results, err = s.rank(ctx, newCorpus(past))
			return err
		}
		warnings, err = s.rankWithNotes(ctx, past)
		return err
	})
	s.Warnings = append(s.Warnings, warnings...)
	return err
}

// rankWithNotes sets the results, from the notes and any conversations.
func (s *search) rankWithNotes(ctx context.Context, past *part) (warnings []string, err error) {
	err = withIndex(ctx, s.Index, func(x *index) (err error) {
		notes := &part{index: x, embedded: true}
		// Usually no note has changed, and finding that out takes as long as the ranking.
		s.Results, err = s.rank(ctx, newCorpus(notes, past))
		if err != nil {
			return err
		}
		changed, err := s.update(ctx, x)
		if changed && err == nil {
			s.Results, err = s.rank(ctx, newCorpus(notes, past))
		}
		warnings = s.fileWarnings(x)
		return err
	})
	return warnings, err
}

func (s *search) update(ctx context.Context, x *index) (changed bool, err error) {
	s.listing.Wait()
	return x.update(ctx, s.Notes, s.files)
}

// withIndex runs use on an index that is up to date.
func (s *search) withIndex(ctx context.Context, use func(*index) error) error {
	return withIndex(ctx, s.Index, func(x *index) error {
		if _, err := s.update(ctx, x); err != nil {
			return err
		}
		return use(x)
	})
}

func (s *search) fileWarnings(updated *index) []string {
	return slices.Sorted(slices.Values(slices.Concat(s.unlisted, updated.catalog.warnings())))
}

func (s *search) rank(ctx context.Context, c *corpus) ([]Result, error) {
	q, r := parseQuery(s.Text, s.Now, c.catalog.hasNotes), newRanking(c.catalog)
	if err := r.scoreWords(ctx, c, q.terms); err != nil {
		return nil, err
	}
	// A question that is nothing but a date has no meaning to compare.
	if s.meaning.question != nil && len(q.terms) > 0 {
		if err := r.scoreMeaning(c, s.meaning); err != nil {
			return nil, err
		}
	}
	if len(q.when) > 0 {
		r.scoreDates(q.when)
	}
	r.normalize()
	chosen := newSelection(min(cmp.Or(max(s.MaxResults, 0), defaultResults), maxResults))
	for _, h := range r.best(chosen.places * candidatesPerResult) {
		if chosen.full() || h.score < min(s.MinScore, 1) {
			break
		}
		found, err := c.result(h)
		if err != nil {
			return nil, err
		}
		chosen.offer(found)
	}
	return chosen.results(), nil
}
