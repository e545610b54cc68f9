package runner

import (
	"slices"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/gateway/destination"
	"github.com/chela-agent/chela/internal/guard/outsider"
	"github.com/chela-agent/chela/window"
)

// outside returns the mark for a batch of chat messages in which not all words are an owner's, or nil.
// The mark vouches for the ids in those that are.
func (b batch) outside(cfg *config.Config) *window.Outside {
	var mark window.Outside
	for _, m := range b.messages {
		switch in := m.Inbound; {
		case in == nil:
		case !destination.IsOwner(cfg, m.Address):
			mark.Source = outsider.AnotherPerson
		case in.Forwarded:
			mark.Source = outsider.Forward
		case (in.Quote != "" || slices.ContainsFunc(in.Attachments, isQuoted)) && !in.OwnQuote:
			mark.Source = outsider.Quote
			fallthrough
		default:
			mark.Given = append(mark.Given, outsider.IDs(in.Text)...)
		}
	}
	if mark.Source == "" {
		return nil
	}
	return &mark
}

func isQuoted(a channel.Attachment) bool { return a.Quoted }
