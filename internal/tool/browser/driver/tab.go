package driver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/tool/browser/cdp"
)

// probeTimeout is how long a page has to answer once its script has been stopped. One that does not is taken to hang.
const probeTimeout = 10 * time.Second

// ErrTabClosed is the error of work in a tab that has been closed, perhaps by its own page.
var ErrTabClosed = errors.New("the tab has closed")

var errTimedOut = errors.New("the page did not answer in time")

// A Tab is one page of a browser. The methods of its parts that read or work the page are called within [Tab.Do].
type Tab struct {
	Loader      *Loader
	DOM         *DOM
	Screen      *Screen
	Mouse       *Mouse
	Keyboard    *Keyboard
	Dialogs     *Dialogs
	FileChooser *FileChooser
	Downloads   *Downloads
	Logs        *Logs

	browser *Browser
	id      string // that of its top frame too
	opener  string // the id of the tab whose page opened it, or ""
	session cdp.Session
	ready   <-chan struct{} // It is closed once the tab reports its events.

	// The browser's lock guards the rest.
	visits    visitTracker
	popups    []*Tab
	interrupt context.CancelCauseFunc // It ends the work of the latest Do.
	ended     error
}

func newTab(b *Browser, session cdp.Session, id, opener string) *Tab {
	dom, logs := &DOM{session: session, topFrame: id, frames: map[string]cdp.Session{}}, &Logs{}
	return &Tab{
		Loader:      &Loader{session: session, topFrame: id, log: &logs.Requests, requests: map[string]request{}},
		DOM:         dom,
		Screen:      &Screen{dom},
		Mouse:       &Mouse{dom},
		Keyboard:    &Keyboard{session},
		Dialogs:     &Dialogs{session: session},
		FileChooser: &FileChooser{session: session},
		Downloads:   &Downloads{session: session},
		Logs:        logs,

		browser: b, id: id, opener: opener, session: session, visits: visitTracker{topFrame: id}, interrupt: func(error) {},
	}
}

// Err returns why the tab is of no more use, or nil.
func (t *Tab) Err() error {
	t.browser.mu.Lock()
	defer t.browser.mu.Unlock()
	return t.ended
}

// Do runs work, and ends its context if the page opens a [Dialog], crashes or takes longer than limit. A page that hangs has its
// script stopped or, if that does not help, its tab closed. Work must not call Do.
func (t *Tab) Do(ctx context.Context, limit time.Duration, work func(context.Context) error) error {
	interruptible, interrupt := context.WithCancelCause(ctx)
	defer interrupt(nil)
	t.browser.mu.Lock()
	t.interrupt, t.browser.lastUsed = interrupt, t
	ended, dialog := t.ended, t.Dialogs.Current()
	t.browser.mu.Unlock()
	if ended != nil {
		return ended
	}
	if dialog != nil {
		return dialog
	}
	limited, cancel := context.WithTimeoutCause(interruptible, limit, errTimedOut)
	defer cancel()
	err := work(limited)
	if errors.Is(err, errTimedOut) {
		return t.revive(ctx, limit)
	}
	return err
}

// revive returns what became of a page that did not answer.
func (t *Tab) revive(ctx context.Context, limit time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	err := send(ctx, t.session, command{"Page.stopLoading", nil}, command{"Runtime.terminateExecution", nil})
	if !errors.Is(err, context.DeadlineExceeded) {
		_, err = frameTreeOf(ctx, t.session)
	}
	if err == nil {
		return fmt.Errorf("the page did not answer within %v, so its loading and its running script were stopped", limit)
	}
	t.Close()
	return fmt.Errorf("the page hung for %v, so its tab was closed", limit)
}

// Close closes the tab without asking its page, and with it the pop-ups that nobody has taken.
func (t *Tab) Close() {
	t.browser.mu.Lock()
	t.end(ErrTabClosed)
	popups := t.popups
	t.popups = nil
	t.browser.mu.Unlock()
	for _, popup := range popups {
		popup.Close()
	}
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	_ = t.browser.root.Call(ctx, "Target.closeTarget", targetID{t.id}, nil) // It may be closed already.
}

// end takes the tab out of use, and stops what is being done in it. It is called under the browser's lock.
func (t *Tab) end(why error) {
	b := t.browser
	b.tabs = slices.DeleteFunc(b.tabs, func(other *Tab) bool { return other == t })
	maps.DeleteFunc(b.sessions, func(_ string, owner *Tab) bool { return owner == t })
	t.ended = cmp.Or(t.ended, why)
	t.interrupt(t.ended)
}

// An Info says where a tab is.
type Info struct {
	URL       string `json:"url"`
	Title     string `json:"title"`
	LoadState `json:"-"`
}

// Info works outside [Tab.Do] too, as it asks nothing of the page.
func (t *Tab) Info(ctx context.Context) (Info, error) {
	ctx, cancel := context.WithTimeout(ctx, replyTimeout)
	defer cancel()
	var result struct {
		Info Info `json:"targetInfo"`
	}
	err := t.browser.root.Call(ctx, "Target.getTargetInfo", targetID{t.id}, &result)
	result.Info.LoadState = t.Loader.currentState()
	if strings.HasSuffix(strings.TrimSuffix(result.Info.URL, "/"), result.Info.Title) { // The browser's stand-in for a title.
		result.Info.Title = ""
	}
	return result.Info, err
}

// TakePopups returns the tabs that the page has opened since the last call, and that are still open.
func (t *Tab) TakePopups() (popups []*Tab) {
	t.browser.mu.Lock()
	defer t.browser.mu.Unlock()
	popups, t.popups = t.popups, nil
	return slices.DeleteFunc(popups, func(popup *Tab) bool { return popup.ended != nil })
}
