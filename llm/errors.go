package llm

import "time"

// Kind sorts failures by what the caller can do about them.
type Kind int

// The kinds of failure.
const (
	Rejected    Kind = iota // the request is at fault; sending it again will not help
	Transient               // overload, a rate limit, a cut or stalled stream: try again
	Unreachable             // no connection could be made
	Denied                  // the key, the account or the model's name is at fault
	Overflow                // the request does not fit the model's window
)

// An Error is a failed call, classified by the provider's adapter.
type Error struct {
	Kind       Kind
	Message    string        // one sentence for the user, with the fix where there is one; never holds a key
	RetryAfter time.Duration // how long the provider asked to be left alone, or zero
}

func (e *Error) Error() string { return e.Message }
