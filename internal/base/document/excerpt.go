package document

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/chela-agent/chela/internal/base/document/content"
	"github.com/chela-agent/chela/internal/base/picture"
	"github.com/chela-agent/chela/internal/base/tokens"
)

const (
	maxImages = 5
	// softTimeout ends an excerpt of slow pages with those that it has, well before the job's own limit would lose them all.
	softTimeout = 8 * time.Second
)

// A pager fills an excerpt with whole parts. It cuts a part only if that is the first.
type pager struct {
	doc     content.Document
	request Request

	excerpt               Excerpt
	text                  strings.Builder
	tokensLeft, bytesLeft int
	last                  int // the last part that the excerpt holds
	nextColumn            int // where the last part goes on, if it was cut
	hidesFigures          bool
}

func excerptOf(doc content.Document, request Request) (Excerpt, error) {
	if doc.Count == 0 {
		return Excerpt{Note: fmt.Sprintf("[the %s has no text]", doc.Kind)}, nil
	}
	if request.Offset > doc.Count {
		return Excerpt{}, fmt.Errorf("offset %d is past the last %s, %d", request.Offset, doc.Unit, doc.Count)
	}
	p := pager{doc: doc, request: request, tokensLeft: request.MaxTokens, bytesLeft: request.MaxBytes}
	if doc.Preamble != nil {
		preamble, err := doc.Preamble(request.Offset)
		if err != nil {
			return Excerpt{}, err
		}
		shown := prefix(preamble, p.tokensLeft/3, p.bytesLeft/3)
		p.write(shown[:strings.LastIndexByte(shown, '\n')+1])
	}
	if err := p.fill(); err != nil {
		return Excerpt{}, err
	}
	p.excerpt.Text, p.excerpt.Note = strings.Trim(p.text.String(), "\n"), p.note()
	return p.excerpt, nil
}

func (p *pager) fill() error {
	deadline := time.Now().Add(softTimeout)
	for number := p.request.Offset; number <= p.doc.Count; number++ {
		isFirst := number == p.request.Offset
		part, err := p.doc.Part(number)
		switch {
		case err != nil && isFirst:
			return p.partError(number, err)
		case err != nil, !isFirst && !p.hasRoomFor(part):
			return nil //nolint:nilerr // The next excerpt begins with this part, and reports its error.
		}
		if err := p.add(number, part); err != nil {
			return p.partError(number, err)
		}
		if p.nextColumn > 0 || part.Pause || number-p.request.Offset+1 == p.request.Limit || time.Now().After(deadline) {
			break
		}
	}
	return nil
}

func (p *pager) partError(number int, err error) error {
	if number < p.doc.Count {
		return fmt.Errorf("%s %d cannot be read: %w; the rest is from offset %d", p.doc.Unit, number, err, number+1)
	}
	return fmt.Errorf("%s %d cannot be read: %w", p.doc.Unit, number, err)
}

func (p *pager) hasRoomFor(part content.Part) bool {
	need := tokens.Estimate(part.Text)
	if part.Draw != nil {
		need += picture.Tokens
	}
	return need <= p.tokensLeft && len(part.Text) <= p.bytesLeft && (part.Draw == nil || len(p.excerpt.Images) < maxImages)
}

func (p *pager) add(number int, part content.Part) error {
	text, skipped := part.Text, 0
	for number == p.request.Offset && skipped < p.request.Column-1 && text != "" {
		_, size := utf8.DecodeRuneInString(text)
		text, skipped = text[size:], skipped+1
	}
	if part.Draw != nil && skipped == 0 {
		label, err := p.draw(part)
		if err != nil && number == p.request.Offset {
			return err
		} else if err != nil {
			label = "[it could not be drawn]\n"
		}
		text += label
	}
	shown := text
	if number == p.request.Offset {
		shown = prefix(text, max(p.tokensLeft, p.request.MaxTokens/2), p.bytesLeft)
	}
	if len(shown) < len(text) {
		p.nextColumn = skipped + utf8.RuneCountInString(shown) + 1
	}
	p.write(shown)
	p.last = number
	p.hidesFigures = p.hidesFigures || part.HasFigures && part.Draw == nil
	return nil
}

// draw adds a part's picture to the excerpt, and returns the line that points to it.
func (p *pager) draw(part content.Part) (string, error) {
	drawn, err := part.Draw()
	if err != nil {
		return "", err
	}
	fitted, err := picture.FitDecoded(drawn)
	if err != nil {
		return "", err
	}
	label := fmt.Sprintf("[shown as image %d]%s\n", len(p.excerpt.Images)+1, fitted.Note)
	p.excerpt.Images = append(p.excerpt.Images, fitted.Images...)
	p.tokensLeft -= picture.Tokens * len(fitted.Images)
	return label, nil
}

func (p *pager) write(text string) {
	p.text.WriteString(text)
	p.tokensLeft -= tokens.Estimate(text)
	p.bytesLeft -= len(text)
}

// prefix returns the start of a text within both limits, up to the end of a line if it holds one. It takes
// at least a character, so that paging always moves on.
func prefix(text string, maxTokens, maxBytes int) string {
	shown := tokens.Prefix(strings.ToValidUTF8(text[:min(len(text), max(maxBytes, 0))], ""), maxTokens)
	if end := strings.LastIndexByte(shown, '\n'); len(shown) < len(text) && end > len(shown)/2 {
		return shown[:end+1]
	}
	_, firstSize := utf8.DecodeRuneInString(text)
	return text[:max(len(shown), firstSize)]
}

func (p *pager) note() string {
	note := fmt.Sprintf("[%s, %ss %d-%d of %d", p.doc.Kind, p.doc.Unit, p.request.Offset, p.last, p.doc.Count)
	if p.last == p.request.Offset {
		note = fmt.Sprintf("[%s, %s %d of %d", p.doc.Kind, p.doc.Unit, p.last, p.doc.Count)
	}
	switch {
	case p.nextColumn > 0:
		note += fmt.Sprintf("; it goes on from offset %d with column %d", p.last, p.nextColumn)
	case p.last < p.doc.Count:
		note += fmt.Sprintf("; the rest is from offset %d", p.last+1)
	}
	if p.hidesFigures {
		note += "; to see a page's figures, give its number as offset, with limit 1"
	}
	return note + "]"
}
