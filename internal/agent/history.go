package agent

import (
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/window"
)

const (
	// instructionsTag encloses what an app asks of all its turns, and formatTag what it asks of one reply.
	instructionsTag = "instructions"
	formatTag       = "format"
	// replacing starts a stateless app's changed instructions, since the app no longer sends the ones that the model still sees.
	replacing = "These replace the earlier instructions.\n\n"
)

// An Earlier message is one of a conversation that was held elsewhere.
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

// catchUp adds what must come before the turn's message. Instructions go into the
// transcript, and only when they change, so that the head and its cache are untouched.
func (t *turn) catchUp() {
	w, history := t.window(), t.message.History
	if !t.message.Stateless {
		history = withoutRepeats(history, w.Entries)
	}
	if text, earlier := t.message.Instructions, t.instructions(); text != "" && text != earlier {
		if t.message.Stateless && earlier != "" {
			text = replacing + text
		}
		t.appendTagged(instructionsTag, text)
	}
	for _, m := range history {
		if m.Role != llm.User && len(w.Entries) == 0 { // providers want the user to speak first
			w.Append(llm.Message{Role: llm.User, Text: "[the conversation begins]"}, t.now())
		}
		w.Append(m.forModel(), t.now())
	}
	if t.message.ReplyFormat != "" {
		t.appendTagged(formatTag, t.message.ReplyFormat)
	}
}

// withoutRepeats drops the start of history where it repeats the user's latest messages in the
// window. An app sends a message again if it saw no answer to it, as after a turn that failed.
func withoutRepeats(history []Earlier, entries []window.Entry) []Earlier {
	if len(history) == 0 {
		return nil
	}
	known := slices.DeleteFunc(slices.Clone(entries), func(e window.Entry) bool { return e.Role != llm.User || e.Tag != "" })
	for n := len(history); n > 0 && len(known) > 0; n-- {
		overlap := min(n, len(known)) // the window may have lost the first ones to a summary
		if slices.EqualFunc(history[n-overlap:n], known[len(known)-overlap:], isRepeat) {
			return history[n:]
		}
	}
	return history
}

func isRepeat(m Earlier, e window.Entry) bool {
	sameImage := func(a, b llm.Image) bool { return slices.Equal(a.Data, b.Data) }
	return (e.Text == m.Text || e.Text == m.forModel().Text) && slices.EqualFunc(m.Images, e.Images, sameImage)
}

// appendTagged adds a message in the user's role that no user wrote.
func (t *turn) appendTagged(tag, text string) {
	w := t.window()
	w.Append(llm.Message{Role: llm.User, Text: text}, t.now())
	w.Entries[len(w.Entries)-1].Tag = tag
}

// instructions returns the latest that the model still sees.
func (t *turn) instructions() string {
	for _, e := range slices.Backward(t.window().Entries) {
		if e.Tag == instructionsTag {
			return strings.TrimPrefix(e.Text, replacing)
		}
	}
	return ""
}

// ForInbox returns the message without the content of its pictures, and the change that stores that outside the row.
func (m Message) ForInbox(st *store.Store) (Message, store.Change) {
	changes := make([]store.Change, len(m.History)+1)
	m.History = slices.Clone(m.History)
	for i := range m.History {
		m.History[i].Images, changes[i] = st.SaveImages(m.History[i].Images)
	}
	m.Images, changes[len(m.History)] = st.SaveImages(m.Images)
	return m, store.All(changes...)
}

// withImages undoes [Message.ForInbox].
func (m Message) withImages(st *store.Store) (Message, error) {
	m.History = slices.Clone(m.History)
	for i, earlier := range m.History {
		whole, err := st.LoadImages(llm.Message{Text: earlier.Text, Images: earlier.Images})
		if err != nil {
			return m, err
		}
		m.History[i].Text, m.History[i].Images = whole.Text, whole.Images
	}
	whole, err := st.LoadImages(m.forModel())
	m.Text, m.Images = whole.Text, whole.Images
	return m, err
}
