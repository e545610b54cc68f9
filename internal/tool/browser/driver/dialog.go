package driver

import (
	"context"
	"fmt"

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

// dialogOpened answers a dialog that leaves no choice, or whose answer was given beforehand.
func (t *Tab) dialogOpened(_ cdp.Session, d Dialog) {
	const maxMessages = 5
	reply := answer{Accept: true}
	switch {
	case d.Kind == "alert" || d.Kind == "beforeunload":
	case t.nextAnswer == nil || !t.nextAnswer.isFor(d.URL):
		t.dialog, t.nextAnswer = &d, nil
		t.stopWork(t.dialog)
		return
	default:
		reply.Accept, t.nextAnswer = t.nextAnswer.accept, nil
	}
	if d.Kind != "beforeunload" && len(t.messages) < maxMessages {
		t.messages = append(t.messages, fmt.Sprintf("%s %.500q", d.Kind, d.Message))
	}
	sendLater(t.session, command{"Page.handleJavaScriptDialog", reply})
}

// Dialog returns the dialog that is open, or nil.
func (t *Tab) Dialog() *Dialog {
	t.browser.mu.Lock()
	defer t.browser.mu.Unlock()
	return t.dialog
}

// Answer answers the open dialog, and is called outside [Tab.Do].
func (t *Tab) Answer(ctx context.Context, accept bool, text string) error {
	t.browser.mu.Lock()
	t.dialog = nil
	t.browser.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, closeTimeout)
	defer cancel()
	return t.session.Call(ctx, "Page.handleJavaScriptDialog", answer{accept, text}, nil)
}

// AnswerNext sets the answer to the next dialog, if isFor takes the address of the page that asks. It takes no text, as nobody
// knows yet which site that will be. isFor must not call the browser.
func (t *Tab) AnswerNext(accept bool, isFor func(page string) bool) {
	t.browser.mu.Lock()
	defer t.browser.mu.Unlock()
	t.nextAnswer = &earlyAnswer{accept, isFor}
}
