package process

import "context"

// An Observer knows what a command has met beyond its output and status, such as the walls of a container.
type Observer interface {
	// IsAsking reports whether the command is held until a person answers a question.
	IsAsking() bool
	// Connected returns a host that the command has connected to, or "" if it has not used the network.
	Connected() string
	// AllowInput returns nil if a text may be written to the command. It may ask a person.
	AllowInput(ctx context.Context, text string) error
	// Notes returns what is new for the model, given the command's status and its output since the last call. It may ask a person.
	Notes(ctx context.Context, status Status, output string) []string
	// Inspect checks what a command that nobody is looking at has changed so far. What it finds is among the next Notes.
	Inspect()
	// Revoked names a permission that the command has and the owner has since taken back, or returns "".
	Revoked(ctx context.Context) (string, error)
}

// Unobserved is the [Observer] of a command of which nothing is known.
type Unobserved struct{}

// IsAsking is part of [Observer].
func (Unobserved) IsAsking() bool { return false }

// Connected is part of [Observer].
func (Unobserved) Connected() string { return "" }

// AllowInput is part of [Observer].
func (Unobserved) AllowInput(context.Context, string) error { return nil }

// Notes is part of [Observer].
func (Unobserved) Notes(context.Context, Status, string) []string { return nil }

// Inspect is part of [Observer].
func (Unobserved) Inspect() {}

// Revoked is part of [Observer].
func (Unobserved) Revoked(context.Context) (string, error) { return "", nil }
