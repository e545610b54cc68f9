package agent

import (
	"slices"
	"strconv"
	"time"

	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/window"
)

// A Message is what a user sent. Its options last for one turn. Its JSON form is stored.
type Message struct {
	Text   string      `json:"text,omitempty"`
	Images []llm.Image `json:"images,omitempty"`

	Model    string        `json:"model,omitempty"` // a ref or an alias
	Thinking llm.Thinking  `json:"thinking,omitempty"`
	Timeout  time.Duration `json:"timeout,omitempty"`
	Skill    string        `json:"skill,omitempty"` // the name of a skill that the model is to follow

	// Instructions are an app's system messages, and History its earlier ones.
	Instructions string    `json:"instructions,omitempty"`
	History      []Earlier `json:"history,omitempty"`
	// Stateless says that the app holds the conversation: History is exactly what chela lacks of it, and it is never reset.
	Stateless bool `json:"stateless,omitempty"`
	// ReplyFormat is what an app asks of the form of this one reply.
	ReplyFormat string `json:"replyFormat,omitempty"`

	// StaysOpen says that the sender's terminal stays open, and shows a reply that comes after the turn.
	StaysOpen bool `json:"staysOpen,omitempty"`

	// From goes into the header that the model sees on the message, in place of the sender's id.
	From string `json:"from,omitempty"`
	// Tag names the runtime's tag round a message that no user wrote.
	Tag string `json:"tag,omitempty"`
	// Outside is set if others than an owner had a hand in the text, as in a forward, a document or a webhook's body.
	Outside *window.Outside `json:"outside,omitempty"`
	// Ticket is the message's place in the inbox, if it has one.
	Ticket int64 `json:"-"`
	// Written is when the message was sent, if it had to wait. Zero is now.
	Written time.Time `json:"-"`

	// Steering, if set, has the messages that arrive while the turn runs.
	Steering Steering `json:"-"`

	resumes bool // It goes on with a turn that paused for an answer.
}

func (m Message) forModel() llm.Message {
	return llm.Message{Role: llm.User, Text: m.Text, Images: m.Images}
}

// sender returns what the header on a message from the sender with an id, or "", says of who wrote it.
func (m Message) sender(id string) string {
	if m.From == "" && id != "" {
		return "from " + strconv.Quote(id)
	}
	return m.From
}

// Tags enclose a message in the user's role that no user wrote. None is a notice, since a model or an app may have written the text.
const (
	HeartbeatTag = "heartbeat"
	CronTag      = "cron"
	WebhookTag   = "webhook"
	FailureTag   = "failure" // what went wrong after a turn, or outside any

	instructionsTag = window.InstructionsTag // what an app asks of all its turns
	formatTag       = "format"               // what it asks of one reply
	reportTag       = "report"               // the outcomes of child runs
	relayTag        = "relay"                // a message from another session
	retryTag        = "retry"                // the request to answer after an empty message
)

// An Earlier is a message of a conversation that was held elsewhere, such as in an app.
type Earlier struct {
	Role   llm.Role    `json:"role"`
	Text   string      `json:"text,omitempty"`
	Images []llm.Image `json:"images,omitempty"`
	From   string      `json:"from,omitempty"` // as in [Message]
}

func (e Earlier) forModel() llm.Message {
	m := llm.Message{Role: e.Role, Text: e.Text, Images: e.Images}
	if e.From != "" {
		m.Text = "[" + e.From + "] " + m.Text
	}
	return m
}

// ForInbox returns the message without the data of its images, and the change that stores that data outside the inbox row.
func (m Message) ForInbox(st *store.Store) (Message, store.Change) {
	changes := make([]store.Change, len(m.History)+1)
	m.History = slices.Clone(m.History)
	for i := range m.History {
		m.History[i].Images, changes[i] = st.Blobs().SaveImages(m.History[i].Images)
	}
	m.Images, changes[len(m.History)] = st.Blobs().SaveImages(m.Images)
	return m, store.All(changes...)
}

// withImages undoes [Message.ForInbox].
func (m Message) withImages(st *store.Store) (Message, error) {
	m.History = slices.Clone(m.History)
	for i, earlier := range m.History {
		whole, err := st.Blobs().LoadImages(llm.Message{Text: earlier.Text, Images: earlier.Images})
		if err != nil {
			return m, err
		}
		m.History[i].Text, m.History[i].Images = whole.Text, whole.Images
	}
	whole, err := st.Blobs().LoadImages(m.forModel())
	m.Text, m.Images = whole.Text, whole.Images
	return m, err
}
