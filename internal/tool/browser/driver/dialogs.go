package driver

import (
	"context"
	"fmt"
	"sync"

	"github.com/chela-agent/chela/internal/tool/browser/cdp"
)

// A Dialog is a script's question, which stops its page until it is answered. It is the error of the work that it interrupts.
type Dialog struct {
	Kind    string `json:"type"` // "confirm" or "prompt"
	Message string `json:"message"`
	URL     string `json:"url"` // of the frame that asks
}

func (d *Dialog) Error() string { return "the page is waiting for the answer to a dialog" }

type answer struct {
	Accept bool   `json:"accept"`
	Text   string `json:"promptText,omitempty"`
}

// An earlyAnswer is given before its dialog opens.
type earlyAnswer struct {
	accept bool
	isFor  func(page string) bool
}

// Dialogs are those that a tab's page opens.
type Dialogs struct {
	session cdp.Session

	mu   sync.Mutex
	open *Dialog
	next *earlyAnswer
	// messages are those of the dialogs that were answered without the caller.
	messages []string
}

// opened answers a dialog that leaves no choice, or whose answer was given beforehand. Any other stays open, and is returned.
func (d *Dialogs) opened(dialog Dialog) *Dialog {
	const maxMessages = 5
	d.mu.Lock()
	defer d.mu.Unlock()
	reply := answer{Accept: true}
	switch {
	case dialog.Kind == "alert" || dialog.Kind == "beforeunload":
	case d.next == nil || !d.next.isFor(dialog.URL):
		d.open, d.next = &dialog, nil
		return d.open
	default:
		reply.Accept, d.next = d.next.accept, nil
	}
	if dialog.Kind != "beforeunload" && len(d.messages) < maxMessages {
		d.messages = append(d.messages, fmt.Sprintf("%s %.500q", dialog.Kind, dialog.Message))
	}
	sendLater(d.session, command{"Page.handleJavaScriptDialog", reply})
	return nil
}

func (d *Dialogs) closed() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.open = nil
}

// Current returns the dialog that is open, or nil.
func (d *Dialogs) Current() *Dialog {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.open
}

// Answer answers the open dialog, and is called outside [Tab.Do].
func (d *Dialogs) Answer(ctx context.Context, accept bool, text string) error {
	d.closed()
	ctx, cancel := context.WithTimeout(ctx, replyTimeout)
	defer cancel()
	return d.session.Call(ctx, "Page.handleJavaScriptDialog", answer{accept, text}, nil)
}

// AnswerNext sets the answer to the next dialog, if isFor takes the address of the page that asks. It takes no text, as nobody
// knows yet which site that will be. isFor must not call the browser.
func (d *Dialogs) AnswerNext(accept bool, isFor func(page string) bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.next = &earlyAnswer{accept, isFor}
}

// TakeMessages returns those of the dialogs that were answered without the caller since the last call.
func (d *Dialogs) TakeMessages() (messages []string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	messages, d.messages = d.messages, nil
	return messages
}
