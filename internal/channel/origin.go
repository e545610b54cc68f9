package channel

import "context"

type originKey struct{}

// WithOrigin returns a context for the work on a chat message. The agent passes it on
// unread, so tools and commands can find the chat although the agent knows no channel.
func WithOrigin(ctx context.Context, message *Inbound) context.Context {
	return context.WithValue(ctx, originKey{}, message)
}

// Origin returns the chat message that is being answered, or nil. For a scheduled run it has only the chat.
func Origin(ctx context.Context) *Inbound {
	message, _ := ctx.Value(originKey{}).(*Inbound)
	return message
}
