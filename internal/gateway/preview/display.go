package preview

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/markup"
)

const (
	// A preview stops growing at so many bytes or messages. Its reader is far behind by then.
	maxBytes, maxMessages = 32 << 10, 8
	// maxFailures is how many failed requests a stream puts up with, other than those over a rate limit.
	maxFailures = 3
	// placeholder stands in a new preview until its id is stored, where a crash before that would leave it there for good.
	placeholder = "…"
)

// A display is what a chat now shows of a message: a draft of its last piece, or a preview of each piece.
type display struct {
	Options
	service channel.Previewer
	limits  channel.PreviewLimits

	drafter channel.Drafter // nil if the chat has no drafts
	draftID int
	renewAt time.Time // zero unless a draft is shown

	shown    []string // the piece in the draft, or in each preview
	remains  Remains
	failures int
}

// A change puts a piece in the preview with an index, or in a new one after the last.
type change struct {
	index int
	piece string
}

// nextChange returns the first thing in which the chat is behind a text. A nil text is one that is held.
func (d *display) nextChange(text *string) (c change, found bool) {
	if text == nil {
		return change{}, false
	}
	visible := d.Visible(*text)
	pieces := d.Channel.Split(markup.Complete(visible[:min(len(visible), maxBytes)]))
	if d.drafter != nil && len(pieces) > 0 {
		pieces = pieces[len(pieces)-1:]
	}
	isLapsing := !d.renewAt.IsZero() && !time.Now().Before(d.renewAt)
	for i, piece := range pieces[:min(len(pieces), maxMessages)] {
		if i == len(d.shown) || piece != d.shown[i] || isLapsing {
			return change{i, piece}, true
		}
	}
	return change{}, false
}

// apply makes one attempt at a change. It returns an error if the stream is to give up.
func (d *display) apply(ctx context.Context, c change) (err error) {
	if d.limits.NeedsID && d.drafter == nil && c.index == len(d.shown) && c.piece != placeholder {
		if err := d.apply(ctx, change{c.index, placeholder}); err != nil || c.index == len(d.shown) {
			return err
		}
	}
	d.Pacer.spend(d.Chat, d.limits)
	switch {
	case d.drafter != nil:
		err = d.draft(ctx, c.piece)
	case c.index == len(d.shown):
		err = d.post(ctx, c.piece)
	default:
		_, err = d.service.ShowPreview(ctx, d.remains.Previews[c.index], c.piece)
		d.remains.Unsettled = d.remains.Unsettled || mayHaveArrived(err)
	}
	if err == nil {
		d.shown = slices.Replace(d.shown, c.index, min(c.index+1, len(d.shown)), c.piece)
		return nil
	}
	return d.handleFailure(err)
}

// handleFailure adapts the display to a failed request. It returns the error if the stream is to give up.
func (d *display) handleFailure(err error) error {
	failure, fromService := errors.AsType[*channel.Error](err)
	switch {
	case !fromService:
		return err
	case failure.RetryAfter > 0:
		d.Pacer.block(d.Chat, d.limits, failure.RetryAfter)
		return nil
	case failure.Permanent && d.drafter != nil: // A server that is too old for drafts can still edit.
		d.drafter, d.renewAt, d.shown = nil, time.Time{}, nil
		return nil
	}
	d.failures++
	postIsInDoubt := len(d.remains.Previews) > len(d.shown)
	if failure.Permanent || postIsInDoubt || d.failures == maxFailures {
		return err
	}
	return nil
}

// mayHaveArrived reports whether a request failed without the service refusing it.
func mayHaveArrived(err error) bool {
	failure, fromService := errors.AsType[*channel.Error](err)
	return err != nil && (!fromService || !failure.Permanent && failure.RetryAfter == 0)
}

func (d *display) draft(ctx context.Context, piece string) error {
	err := d.drafter.ShowDraft(ctx, d.Chat, d.draftID, piece)
	if err == nil {
		d.renewAt = time.Now().Add(d.drafter.DraftLife(d.Chat) * 2 / 3)
	}
	return err
}

func (d *display) blankDraft(ctx context.Context) error {
	if d.renewAt.IsZero() {
		return nil
	}
	d.Pacer.spend(d.Chat, d.limits)
	return d.drafter.ShowDraft(ctx, d.Chat, d.draftID, "")
}

// post adds a preview. It is stored before it is sent, without an id, so that a crash in between leaves a trace of it.
func (d *display) post(ctx context.Context, piece string) error {
	p := channel.Preview{Chat: d.Chat, ReplyTo: d.ReplyTo}
	if err := d.Ledger.Keep(ctx, append(slices.Clone(d.remains.Previews), p)); err != nil {
		return err
	}
	id, err := d.service.ShowPreview(ctx, p, piece)
	if err != nil {
		if mayHaveArrived(err) {
			d.remains.Previews = append(d.remains.Previews, p)
		}
		return err
	}
	p.ID = id
	d.remains.Previews = append(d.remains.Previews, p)
	return d.Ledger.Keep(ctx, slices.Clone(d.remains.Previews))
}
