package driver

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/tool/browser/cdp"
)

const (
	// quietTime is how long a page must have loaded nothing to count as settled.
	quietTime = 300 * time.Millisecond
	// maxSettleTime bounds the wait for a page that never stops loading things.
	maxSettleTime = 4 * time.Second
	probeTimeout  = 3 * time.Second
)

// ErrTabClosed is the error of work in a tab that has been closed, perhaps by its own page.
var ErrTabClosed = errors.New("the tab has closed")

var errTimedOut = errors.New("the page did not answer in time")

// A Tab is one page of a browser. Methods that read or work the page are called within [Tab.Do].
type Tab struct {
	browser *Browser
	id      string // that of its top frame too
	opener  string // the id of the tab whose page opened it, or ""
	session cdp.Session
	ready   <-chan struct{} // It is closed once the tab reports its events.
	refs    refTable

	// The browser's lock guards the rest.
	frames     map[string]cdp.Session // those that have a process of their own
	page       string                 // the top frame's address
	requests   map[string]request
	loading    bool // The top frame's document has not been parsed yet.
	lastActive time.Time
	status     int
	failure    LoadError
	dialog     *Dialog
	nextAnswer *earlyAnswer
	chooser    *Element
	popups     []*Tab
	downloads  []*Download
	messages   []string
	logs       Logs
	interrupt  context.CancelCauseFunc
	ended      error
}

// Logs are the latest things that a page has done behind the scenes, the oldest first.
type Logs struct{ Console, Errors, Requests []string }

// WithLogs lets use read or clear the tab's logs.
func (t *Tab) WithLogs(use func(*Logs)) {
	t.browser.mu.Lock()
	defer t.browser.mu.Unlock()
	use(&t.logs)
}

// Err returns why the tab is of no more use, or nil.
func (t *Tab) Err() error {
	t.browser.mu.Lock()
	defer t.browser.mu.Unlock()
	return t.ended
}

// Do runs work, and ends its context if the page opens a [Dialog], crashes or takes longer than limit. A page that hangs has its
// script stopped or, if that does not help, its tab closed.
func (t *Tab) Do(ctx context.Context, limit time.Duration, work func(context.Context) error) error {
	interruptible, interrupt := context.WithCancelCause(ctx)
	defer interrupt(nil)
	t.browser.mu.Lock()
	t.interrupt, t.browser.lastUsed = interrupt, t
	ended, dialog := t.ended, t.dialog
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
	if err == nil || !errors.Is(err, context.DeadlineExceeded) {
		_, err = t.frameTree(ctx, t.session)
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

// A LoadError says that an address could not be loaded, mostly in the browser's words.
type LoadError string

func (e LoadError) Error() string { return string(e) }

// Navigate loads an address, and returns when the page has begun to arrive or has turned out to be a download.
func (t *Tab) Navigate(ctx context.Context, address string) (isDownload bool, err error) {
	var result struct {
		Error      string `json:"errorText"`
		IsDownload bool   `json:"isDownload"`
	}
	params := struct {
		URL string `json:"url"`
	}{address}
	if err := t.session.Call(ctx, "Page.navigate", params, &result); err != nil {
		return false, err
	}
	switch result.Error {
	// A download is aborted as a page, and an error status without a body is a page all the same.
	case "", "net::ERR_ABORTED", "net::ERR_HTTP_RESPONSE_CODE_FAILURE":
		return result.IsDownload, nil
	}
	return false, loadErrorOf(result.Error)
}

// loadErrorOf explains those of the browser's error codes that the user can do something about.
func loadErrorOf(code string) LoadError {
	switch {
	case code == "net::ERR_INVALID_AUTH_CREDENTIALS":
		return "401 Unauthorized; it takes a login in its address, as in https://user:password@host/"
	case strings.HasPrefix(code, "net::ERR_CERT_"):
		return LoadError("the site's HTTPS certificate is not trusted (" + code + "), so it cannot be opened; tell the user")
	}
	return LoadError(code)
}

// Back goes to the page before this one.
func (t *Tab) Back(ctx context.Context) error {
	var history struct {
		Current int `json:"currentIndex"`
		Entries []struct {
			ID int `json:"id"`
		} `json:"entries"`
	}
	if err := t.session.Call(ctx, "Page.getNavigationHistory", nil, &history); err != nil {
		return err
	}
	if history.Current < 1 {
		return errors.New("the tab has no earlier page")
	}
	params := struct {
		ID int `json:"entryId"`
	}{history.Entries[history.Current-1].ID}
	return t.session.Call(ctx, "Page.navigateToHistoryEntry", params, nil)
}

// Settle waits until the page has loaded, for at most loadLimit, and then briefly for what its scripts fetch.
func (t *Tab) Settle(ctx context.Context, loadLimit time.Duration) error {
	began := time.Now()
	t.awaitTimers(ctx, min(loadLimit/2, maxSettleTime))
	loadedAt := time.Now()
	_, err := t.browser.waitFor(ctx, loadLimit, func() bool {
		if t.loading {
			loadedAt = time.Now()
			return false
		}
		for _, r := range t.requests {
			if r.changesPage && time.Since(r.started) < maxSettleTime { // An older one is a stream.
				t.lastActive = time.Now()
			}
		}
		return time.Since(began) > quietTime && time.Since(t.lastActive) > quietTime || time.Since(loadedAt) > maxSettleTime
	})
	return err
}

// awaitTimers waits, for at most limit, until the page has run its short timers. On a busy machine, a page may be quiet only
// because it has not had its turn.
func (t *Tab) awaitTimers(ctx context.Context, limit time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	_ = t.session.Call(ctx, "Runtime.evaluate", struct { // It fails if the page is replaced meanwhile, and then has no timers.
		Expression string `json:"expression"`
		Await      bool   `json:"awaitPromise"`
		ByValue    bool   `json:"returnByValue"`
	}{"new Promise((done) => setTimeout(done, 150))", true, true}, nil)
}

// An Info says where a tab is.
type Info struct {
	URL   string `json:"url"`
	Title string `json:"title"`
	// Status is the HTTP status of its latest document.
	Status  int  `json:"-"`
	Loading bool `json:"-"`
	// Failure is the error of the latest document that could not be loaded, or "".
	Failure LoadError `json:"-"`
}

// Info works outside [Tab.Do] too, as it asks nothing of the page.
func (t *Tab) Info(ctx context.Context) (Info, error) {
	ctx, cancel := context.WithTimeout(ctx, closeTimeout)
	defer cancel()
	var result struct {
		Info Info `json:"targetInfo"`
	}
	err := t.browser.root.Call(ctx, "Target.getTargetInfo", targetID{t.id}, &result)
	t.browser.mu.Lock()
	defer t.browser.mu.Unlock()
	result.Info.Status, result.Info.Loading, result.Info.Failure = t.status, t.loading, t.failure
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

// TakeMessages returns those of the dialogs that were answered without the caller since the last call.
func (t *Tab) TakeMessages() (messages []string) {
	t.browser.mu.Lock()
	defer t.browser.mu.Unlock()
	messages, t.messages = t.messages, nil
	return messages
}
