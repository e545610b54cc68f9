package channel

import "context"

// A Checker is a [Channel] that can try its account without listening, and so without taking a message from a gateway that does.
type Checker interface {
	// Check returns the bot's name. It fails with an [*Error] if the service refuses a token, or is set up so that
	// [Receiver.Listen] would get nothing.
	Check(ctx context.Context) (name string, err error)
}

// A Prechecker is a [Channel] that needs something on this machine, which can be added without a change of the config.
type Prechecker interface {
	// Precheck says what is missing, and how to get it. It starts and connects to nothing.
	Precheck() error
}
