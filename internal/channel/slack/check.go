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
	_, _, err = b.api.StartSocketModeContext(ctx)
	if isBadToken(err) || codeOf(err) == "missing_scope" {
		return "", adapter.Unauthorized(badAppToken)
	}
	return identity.User, classify(err)
}
