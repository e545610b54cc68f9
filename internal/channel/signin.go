package channel

import "context"

// An Authenticator is a [Channel] whose account may have to sign in by a dialogue, such as scanning a QR code.
type Authenticator interface {
	// SignIn returns whose account it is. It returns at once, and asks nothing, if the account is signed in or needs
	// no dialogue. A gateway that is waiting for the account connects by itself afterwards. A failure is an [*Error].
	SignIn(ctx context.Context, user Dialogue) (Identity, error)
}

// A Dialogue reaches the person who signs in. Its methods are called one at a time, with text that has no control characters.
type Dialogue interface {
	// Show shows a text and then, unless qr is empty, a QR code with that content. A QR code takes the place of the one before.
	Show(text, qr string) error
	// Ask waits for a line of text, which it hides if it is secret.
	Ask(ctx context.Context, question string, secret bool) (answer string, err error)
}

// An Identity is who an account is on its service.
type Identity struct {
	ID   string // as a [Person.ID]
	Name string
	// Personal says that it is a person's own account. They talk to the assistant in their chat with themselves,
	// and nobody is sent a pairing code, so ID is who to name as the owner.
	Personal bool
}
