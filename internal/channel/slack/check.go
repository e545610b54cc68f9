package slack

import (
	"context"

	"github.com/chela-agent/chela/internal/channel/adapter"
)

// Check implements [channel.Checker]. It asks for a socket's address and opens none, since Slack shares events among all that are open.
func (b *bot) Check(ctx context.Context) (string, error) {
	identity, err := b.api.AuthTestContext(ctx)
	if err != nil {
		return "", classify(err)
	}
	_, err = b.socketAddress(ctx)
	return identity.User, err
}

// socketAddress asks, with the app token, where to open a socket. A failure is a [*channel.Error].
func (b *bot) socketAddress(ctx context.Context) (string, error) {
	_, address, err := b.api.StartSocketModeContext(ctx)
	if isBadToken(err) || codeOf(err) == "missing_scope" {
		return "", adapter.Unauthorized(badAppToken)
	}
	return address, classify(err)
}
