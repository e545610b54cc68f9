package discord

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/bwmarrin/discordgo"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/adapter"
)

// upload posts a message with a file. Only ctx limits its time, as a slow connection may need an hour.
func (b *bot) upload(ctx context.Context, channelID string, out channel.Outbound) error {
	endpoint := discordgo.EndpointChannelMessages(channelID)
	// discordgo locks a rate limit's bucket for the whole of a request, so files have their own, or text would wait for them.
	bucket := endpoint + " files"
	if err := b.checkRateLimit(bucket); err != nil {
		return err
	}
	payload, err := json.Marshal(newMessage(out))
	if err != nil {
		return err
	}
	form := adapter.NewUpload(map[string]string{"payload_json": string(payload)}, "files[0]", out.File)
	client := &http.Client{Transport: withBody{form, b.rest.Client.Transport}, CheckRedirect: b.rest.Client.CheckRedirect}
	_, err = b.rest.RequestWithBucketID(http.MethodPost, endpoint, nil, bucket, discordgo.WithContext(ctx), discordgo.WithClient(client))
	return err
}

// withBody streams a form as the body of a request, where discordgo takes only a slice of bytes.
type withBody struct {
	form adapter.Upload
	next http.RoundTripper
}

func (w withBody) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	if err := w.form.SetBody(req); err != nil {
		return nil, err
	}
	return w.next.RoundTrip(req)
}
