package channel

import "context"

// A MenuSetter is a [Channel] whose service offers commands as they are typed.
type MenuSetter interface {
	// SetMenu replaces the bot's menu. Owner is a direct chat with an owner, the only one that may show private items.
	// Items that the service has no room for are left out, from the end. A failure is an [*Error].
	SetMenu(ctx context.Context, owner Chat, items []MenuItem) error
}

// A MenuItem is one command.
type MenuItem struct {
	Name    string // up to 32 of a-z, 0-9 and _, without the slash
	Summary string // 1 to 100 characters
	Input   bool   // Text may follow the name.
	Anyone  bool   // It needs no owner.
	Private bool   // Only an owner may learn of it.
}
