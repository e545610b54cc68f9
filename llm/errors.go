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

// Blame says which part of a [Rejected] request the provider found fault with.
type Blame int

// The parts.
const (
	BlameUnknown Blame = iota
	BlameForm          // a setting, the tools, the address or the order of the messages, and not what those say
	BlameContent       // what a message says or shows, as judged by a content filter
	BlameBytes         // the size of the body
)

// An Error is a failed call, classified by the provider's adapter.
type Error struct {
	Kind       Kind
	Blame      Blame
	Message    string        // one sentence for the user, with the fix where there is one; never holds a key
	RetryAfter time.Duration // how long the provider asked to be left alone, or zero
}

func (e *Error) Error() string { return e.Message }
