package telegram

import (
	"context"

	tg "github.com/go-telegram/bot"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/adapter"
)

// Fetch downloads a file. It asks for the address only now, because that has the token in it, and expires.
func (b *bot) Fetch(ctx context.Context, a channel.Attachment, limit int64) ([]byte, error) {
	file, err := b.api.GetFile(ctx, &tg.GetFileParams{FileID: a.Ref})
	if err != nil {
		return nil, b.classify(err)
	}
	download := adapter.Download{Limit: limit}
	if err := b.client.get(ctx, b.api.FileDownloadLink(file), &download); err != nil {
		return nil, b.classify(err)
	}
	return download.Data, nil
}
