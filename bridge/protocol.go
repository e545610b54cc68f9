package bridge

import (
	"encoding/json"
	"time"

	"github.com/chela-agent/chela/internal/base/linerpc"
)

// Version is that of the protocol. It changes only if a bridge or chela would otherwise misread the other.
// Methods and fields can be added without that, so each side ignores a field that it does not know.
const Version = 1

// The methods that chela calls, with their params and results. A bridge names those from MethodFetch on in its capabilities.
const (
	MethodHello  = "hello"  // [Hello], [Welcome]
	MethodPing   = "ping"   // nothing
	MethodCheck  = "check"  // nothing, [Account]
	MethodListen = "listen" // nothing; it is answered only when it ends
	MethodSend   = "send"   // [Outgoing], [Sent]
	MethodFetch  = "fetch"  // [Fetch]
	MethodTyping = "typing" // [Typing]
	MethodReact  = "react"  // [Reaction]
	MethodEdit   = "edit"   // [Edit]
	MethodDelete = "delete" // [MessageRef]
	MethodSignIn = "signIn" // nothing, [Account]
)

// The methods that a bridge calls.
const (
	MethodMessage = "message" // [Message], during listen
	MethodStatus  = "status"  // [Status], during listen
	MethodAdmits  = "admits"  // [Inquiry], [Admission], during listen
	MethodChunk   = "chunk"   // [Chunk], during fetch
	MethodShow    = "show"    // [Notice], during signIn
	MethodAsk     = "ask"     // [Question], [Answer], during signIn
)

// MaxLine is the most bytes in a line of the protocol.
const MaxLine = linerpc.MaxLine

// A Hello is chela's first request.
type Hello struct {
	Version int    `json:"version"`
	Channel string `json:"channel"` // the key under channels in the config
	Account string `json:"account"` // "default", or a key of the channel's accounts
	// Settings is a JSON object with the account's config, in which secrets are resolved.
	Settings json.RawMessage `json:"settings"`
	// StateDir is a folder for this account alone. It outlasts the process, and one process uses it at a time.
	StateDir string `json:"stateDir"`
}

// A Welcome is the answer to a [Hello].
type Welcome struct {
	Version      int      `json:"version"`
	Capabilities []string `json:"capabilities,omitempty"` // the optional methods that the bridge has
	Info
}

// Info is what a bridge says of itself.
type Info struct {
	Name string `json:"name"` // the program's name and version, for logs
	// MaxText is the most bytes of Markdown in one message, at which chela splits a reply. Zero means 4,000.
	MaxText int `json:"maxText,omitempty"`
	// EditInterval is the seconds to leave between edits in one chat. Zero means 2.
	EditInterval float64 `json:"editInterval,omitempty"`
	// Pairing says that a stranger may be answered with a pairing code. Without it, a stranger gets nothing at all.
	// chela also keeps silent on an account that is [Account.Personal], or whose id is an owner's.
	Pairing bool `json:"pairing,omitempty"`
}

// An Account is who the bridge is on its service.
type Account struct {
	ID   string `json:"id"` // as a [Person.ID]
	Name string `json:"name,omitempty"`
	// Personal says that this is a person's own account, to which their contacts write, and not one made for the assistant.
	Personal bool `json:"personal,omitempty"`
}

// A Status says whether messages arrive.
type Status struct {
	Connected bool    `json:"connected"`
	Account   Account `json:"account,omitzero"`  // if connected
	Problem   string  `json:"problem,omitempty"` // if not
}

// An Inquiry asks what a message from a person in a chat would get.
type Inquiry struct {
	Chat   Chat   `json:"chat"`
	Sender Person `json:"sender"`
}

// An Admission is the answer to an [Inquiry]. With neither field set, the message would be dropped.
type Admission struct {
	Admitted bool `json:"admitted,omitempty"` // It would be answered.
	Pairing  bool `json:"pairing,omitempty"`  // Its sender is a stranger, who would get a pairing code.
}

// A Fetch asks for an attachment's content, which the bridge sends in chunks before it answers.
type Fetch struct {
	Ref      string `json:"ref"`
	Transfer int64  `json:"transfer"` // names this fetch in its chunks
}

// A Chunk is the next part of an attachment. The bridge waits for its answer before it sends another.
type Chunk struct {
	Transfer int64  `json:"transfer"`
	Data     []byte `json:"data"`
}

// Typing names the chat for which an answer is being written.
type Typing struct {
	Chat Chat `json:"chat"`
}

// A Notice is something to show to the person who signs in.
type Notice struct {
	Text string `json:"text,omitempty"`
	QR   string `json:"qr,omitempty"` // the content of a QR code, which chela draws under the text
}

// A Question asks the person who signs in for a line of text.
type Question struct {
	Text   string `json:"text"`
	Secret bool   `json:"secret,omitempty"` // The answer is hidden as it is typed.
}

// An Answer is what was typed for a [Question].
type Answer struct {
	Text string `json:"text"`
}

// An Error is a failure, with what to do about it.
type Error struct {
	Kind       ErrorKind
	Message    string        // for the owner, with the fix where there is one; never holds a secret
	RetryAfter time.Duration // the wait that the service asked for, if any
}

func (e *Error) Error() string { return e.Message }

// An ErrorKind says whether trying again can help.
type ErrorKind string

// The kinds of error. An unknown kind counts as Transient.
const (
	Transient ErrorKind = "transient" // It may work later.
	Permanent ErrorKind = "permanent" // It will fail in the same way again.
	SignedOut ErrorKind = "signedOut" // It can work once the account has signed in.
)
