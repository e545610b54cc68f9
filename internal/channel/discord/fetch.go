package discord

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/adapter"
)

// Fetch downloads an attachment. It sends no token, since the address is signed.
func (b *bot) Fetch(ctx context.Context, a channel.Attachment, limit int64) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, a.Ref, nil)
	if err != nil || !b.servesFiles(req.URL) {
		return nil, adapter.Permanent("the attachment is not held by Discord")
	}
	res, err := newClient(http.DefaultTransport).Do(req)
	if err != nil {
		return nil, classify(err)
	}
	defer res.Body.Close()
	if res.StatusCode != http.StatusOK {
		message := fmt.Sprintf("Discord answered %d for the attachment", res.StatusCode)
		return nil, &channel.Error{Message: message, Permanent: adapter.IsPermanentStatus(res.StatusCode)}
	}
	file := adapter.Download{Limit: limit}
	if _, err := io.Copy(&file, res.Body); err != nil {
		return nil, classify(err)
	}
	return file.Data, nil
}

func (b *bot) servesFiles(u *url.URL) bool {
	switch u.Scheme + "://" + u.Host {
	case "https://cdn.discordapp.com", "https://media.discordapp.net", b.root.Scheme + "://" + b.root.Host:
		return true
	}
	return false
}
