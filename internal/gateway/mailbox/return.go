package mailbox

import (
	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/store"
)

// A Return says where the report of a sub-agent or a background command goes. Its JSON form is stored.
type Return struct {
	// Address is that of the turn which started the work, and Session what it then led to.
	Address agent.Address `json:"address"`
	Session store.Session `json:"session"`
	// Chat gets the reply to the report. Without one, the terminal and the page show it.
	Chat *channel.Chat `json:"chat,omitempty"`
	// FromPage says that the work was asked for on the page, where the conversation itself shows that reply.
	FromPage bool `json:"page,omitempty"`
	// Allowance is [agent.Background.Allowance].
	Allowance string `json:"allowance"`
}

// IsReport reports whether the work tells a conversation that its background work has ended, and has the model answer that.
func (w Work) IsReport() bool { return w.Return != nil && w.Assignment == nil && !w.Note }

// Report adds the writes that delete the row of some background work, and put a message about its end in the conversation
// that started it. With wake, that begins a turn. They do nothing if the end has been reported, or is not to be.
func (w *Writes) Report(id string, to Return, m agent.Message, wake bool) {
	finish := func(then ...store.Change) store.Change { return store.FinishBackground(id, then...) }
	w.OnlyIf(finish, func(w *Writes) {
		w.Record(Work{Address: to.Address, Message: m, Deliver: to.Chat, Return: &to, Note: !wake})
	})
}
