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
func (b *bot) Fetch(ctx context.Context, a channel.Attachment, w io.Writer) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, a.Ref, nil)
	if err != nil || !b.servesFiles(req.URL) {
		return adapter.Permanent("the attachment is not held by Discord")
	}
	client := newClient(http.DefaultTransport)
	client.Timeout = 0 // A slow line may need longer than a request is given.
	res, err := client.Do(req)
	if err != nil {
		return classify(err)
	}
	defer res.Body.Close()
	if res.StatusCode != http.StatusOK {
		message := fmt.Sprintf("Discord answered %d for the attachment", res.StatusCode)
		return &channel.Error{Message: message, Permanent: adapter.IsPermanentStatus(res.StatusCode)}
	}
	_, err = io.Copy(w, res.Body)
	return classify(err)
}

func (b *bot) servesFiles(u *url.URL) bool {
	switch u.Scheme + "://" + u.Host {
	case "https://cdn.discordapp.com", "https://media.discordapp.net", b.root.Scheme + "://" + b.root.Host:
		return true
	}
	return false
}
