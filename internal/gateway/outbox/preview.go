package outbox

import (
	"context"
	"time"

	"github.com/chela-agent/chela/internal/base/panics"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/gateway/mailbox"
	"github.com/chela-agent/chela/internal/gateway/question"
	"github.com/chela-agent/chela/internal/store"
)

// The limits on a request about a preview are short, since a reply may be waiting for it, or the gateway's stop.
const previewTimeout, abandonTimeout = 10 * time.Second, 2 * time.Second

// sendOver is [Sender.sendNext] for a delivery that may have previews. It also reports whether the part took the place of the first.
func (s *Sender) sendOver(
	ctx context.Context, c channel.Channel, d mailbox.Delivery, part channel.Outbound, isLast bool,
) (follows []store.Change, replaced bool, err error) {
	if finishPreview(ctx, c, d, part) {
		return []store.Change{question.Overtake(d.Chat)}, true, nil
	}
	follows, err = s.sendNext(ctx, c, d, part, isLast)
	return follows, false, err
}

// previewsAfter divides a delivery's previews, once a part is done with, into those that the remaining parts can use and the rest.
// After a part that was sent as a new message they can use none, since those stand above it.
func previewsAfter(previews []channel.Preview, replaced bool, remaining []channel.Outbound) (usable, stale []channel.Preview) {
	switch {
	case !replaced:
		return nil, previews
	case len(remaining) == 0 || remaining[0].File != nil:
		return nil, previews[1:]
	}
	return previews[1:], nil
}

// finishPreview puts a part in the place of a delivery's next preview, where the service needs that, and reports whether it did.
// If not, the part is to be sent as any other, so no fault of a preview can cost it.
func finishPreview(ctx context.Context, c channel.Channel, d mailbox.Delivery, part channel.Outbound) bool {
	finisher, finishes := c.(channel.PreviewFinisher)
	if !finishes || len(d.Previews) == 0 || d.Previews[0].ID == "" || d.Previews[0].ReplyTo != part.ReplyTo {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, previewTimeout)
	defer cancel()
	return panics.Catch(func() error { return finisher.FinishPreview(ctx, d.Previews[0], part.Text) }) == nil
}

// removePreviews works a row that has only previews. One that the service will not remove is left, as nobody could do more about it.
func (s *Sender) removePreviews(ctx context.Context, lane string, item store.Item, d mailbox.Delivery) error {
	for ; len(d.Previews) > 0; d.Previews = d.Previews[1:] {
		err := removePreview(ctx, s.Channel(d.Chat), d.Previews[0])
		switch {
		case err == nil:
		case ctx.Err() != nil:
			return err
		case isFinal(err) || s.isHopeless(item):
			s.Log.Warn("the preview of a reply could not be removed", "chat", d.Chat.Address(), "error", err)
		default:
			return s.postpone(ctx, lane, item, d, err)
		}
	}
	return s.record(ctx, s.Writer.Begin(store.Posted(item)))
}

func removePreview(ctx context.Context, c channel.Channel, p channel.Preview) error {
	service, hasPreviews := c.(channel.Previewer)
	if !hasPreviews {
		return errNoAccount
	}
	ctx, cancel := context.WithTimeout(ctx, previewTimeout)
	defer cancel()
	return panics.Catch(func() error { return service.RemovePreview(ctx, p) })
}
