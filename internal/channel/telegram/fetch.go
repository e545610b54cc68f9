package telegram

import (
	"context"
	"io"
	"strings"

	tg "github.com/go-telegram/bot"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/adapter"
)

// Fetch downloads a file. It asks for the address only now, because that has the token in it, and expires.
func (b *bot) Fetch(ctx context.Context, a channel.Attachment, w io.Writer) error {
	file, err := b.api.GetFile(ctx, &tg.GetFileParams{FileID: a.Ref})
	if isBadRequest(err) && strings.Contains(err.Error(), "too big") {
		return adapter.Permanent("Telegram gives a bot no file over 20 MB; a smaller one, or a link to it, would work")
	}
	if err != nil {
		return b.classify(err)
	}
	return b.classify(b.client.untimed().get(ctx, b.api.FileDownloadLink(file), w))
}
