package telegram

import (
	"context"
	"net/http"
)

// Check implements [channel.Checker]. It does not poll, since even one poll ends that of a gateway.
func (b *bot) Check(ctx context.Context) (string, error) {
	me, err := b.api.GetMe(ctx)
	if err != nil {
		return "", b.classify(err)
	}
	// The token has been shown to work, so a proxy that lacks this method is no fault.
	if webhook, err := b.api.GetWebhookInfo(ctx); err == nil && webhook.URL != "" {
		return "", b.classify(&apiError{status: http.StatusConflict, Description: "a webhook is set"}) // It is what a poll would get.
	}
	return "@" + me.Username, nil
}
