package driver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/chela-agent/chela/internal/tool/browser/cdp"
)

const (
	// quietTime is how long a page must have loaded nothing to count as settled.
	quietTime = 300 * time.Millisecond
	// maxSettleTime bounds the wait for a page that never stops loading things.
	maxSettleTime = 4 * time.Second
)

// A Loader loads a tab's pages, and follows their requests to tell when they have settled.
type Loader struct {
	session  cdp.Session
	topFrame string
	log      *Log // of the requests that have ended

	mu         sync.Mutex
	requests   map[string]request
	state      LoadState
	lastActive time.Time
}

// A LoadState says how far a tab's top document has come.
type LoadState struct {
	// Loading says that it has not been parsed yet.
	Loading bool
	// Status is the HTTP status of the latest document.
	Status int
	// Failure is the error of the latest document that could not be loaded, or "".
	Failure LoadError
}

func (l *Loader) currentState() LoadState {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.state
}

// A LoadError says that an address could not be loaded, mostly in the browser's words.
type LoadError string

func (e LoadError) Error() string { return string(e) }

// Navigate loads an address, and returns when the page has begun to arrive or has turned out to be a download.
func (l *Loader) Navigate(ctx context.Context, address string) (isDownload bool, err error) {
	var result struct {
		Error      string `json:"errorText"`
		IsDownload bool   `json:"isDownload"`
	}
	params := struct {
		URL string `json:"url"`
	}{address}
	if err := l.session.Call(ctx, "Page.navigate", params, &result); err != nil {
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
func (l *Loader) Back(ctx context.Context) error {
	var history struct {
		Current int `json:"currentIndex"`
		Entries []struct {
			ID int `json:"id"`
		} `json:"entries"`
	}
	if err := l.session.Call(ctx, "Page.getNavigationHistory", nil, &history); err != nil {
		return err
	}
	if history.Current < 1 {
		return errors.New("the tab has no earlier page")
	}
	params := struct {
		ID int `json:"entryId"`
	}{history.Entries[history.Current-1].ID}
	return l.session.Call(ctx, "Page.navigateToHistoryEntry", params, nil)
}

// Settle waits until the page has loaded, for at most loadLimit, and then briefly for what its scripts fetch.
func (l *Loader) Settle(ctx context.Context, loadLimit time.Duration) error {
	began := time.Now()
	if isClosing := l.awaitTimers(ctx, min(loadLimit/2, maxSettleTime)); isClosing {
		// The tab's end, which a busy browser reports late, cuts this short.
		if err := pause(ctx, l.session, min(loadLimit, maxSettleTime)); err != nil {
			return err
		}
	}
	loadedAt := time.Now()
	_, err := poll(ctx, l.session, loadLimit, func() bool {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.state.Loading {
			loadedAt = time.Now()
			return false
		}
		for _, r := range l.requests {
			if r.changesPage && time.Since(r.started) < maxSettleTime { // An older one is a stream.
				l.lastActive = time.Now()
			}
		}
		return time.Since(began) > quietTime && time.Since(l.lastActive) > quietTime || time.Since(loadedAt) > maxSettleTime
	})
	return err
}

// awaitTimers waits, for at most limit, until the page has run its short timers. On a busy machine, a page may be quiet only
// because it has not had its turn. It reports whether the page has asked for its tab to be closed.
func (l *Loader) awaitTimers(ctx context.Context, limit time.Duration) (isClosing bool) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var closed evaluation
	_ = l.session.Call(ctx, "Runtime.evaluate", struct { // It fails if the page is replaced meanwhile, and then has no timers.
		Expression string `json:"expression"`
		Await      bool   `json:"awaitPromise"`
		ByValue    bool   `json:"returnByValue"`
	}{"new Promise((done) => setTimeout(() => done(window.closed), 150))", true, true}, &closed)
	return closed.Result.String() == "true"
}

// A request is one that a page has made, and that has not ended.
type request struct {
	what    string
	status  int
	started time.Time
	// changesPage says that its answer is likely to change what the page shows.
	changesPage bool
	// isPage says that it is for the tab's top document.
	isPage bool
}

type networkEvent struct {
	ID      string `json:"requestId"`
	Frame   string `json:"frameId"`
	Type    string `json:"type"`
	Error   string `json:"errorText"`
	Request struct {
		Method string `json:"method"`
		URL    string `json:"url"`
	} `json:"request"`
	Response struct {
		Status int `json:"status"`
	} `json:"response"`
	Redirect struct {
		URL string `json:"url"`
	} `json:"redirectResponse"`
}

// isFor reports whether the event is about the document of a frame.
func (e networkEvent) isFor(frame string) bool { return e.Type == "Document" && e.Frame == frame }

// handle takes the events that tell of loading, and ignores any other.
func (l *Loader) handle(e cdp.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch e.Method {
	case "Page.frameStartedLoading", "Page.frameStoppedLoading":
		on(e, func(_ cdp.Session, f frameEvent) {
			if f.Frame == l.topFrame {
				l.state.Loading, l.lastActive = e.Method == "Page.frameStartedLoading", time.Now()
			}
		})
	case "Page.domContentEventFired":
		l.state.Loading = l.state.Loading && e.Session != l.session
	case "Network.requestWillBeSent":
		on(e, l.requestSent)
	case "Network.responseReceived":
		on(e, l.responseReceived)
	case "Network.loadingFinished", "Network.loadingFailed":
		on(e, l.requestEnded)
	}
}

func (l *Loader) requestSent(_ cdp.Session, e networkEvent) {
	const maxOpen = 1000 // The end of a request is not reported if its frame has gone.
	if len(l.requests) >= maxOpen {
		clear(l.requests)
	}
	l.requests[e.ID] = request{
		what:        fmt.Sprintf("%s %.300s (%s)", e.Request.Method, e.Request.URL, strings.ToLower(e.Type)),
		started:     time.Now(),
		changesPage: slices.Contains([]string{"Document", "Script", "Stylesheet", "XHR", "Fetch"}, e.Type),
		isPage:      e.isFor(l.topFrame),
	}
}

func (l *Loader) responseReceived(_ cdp.Session, e networkEvent) {
	if r, found := l.requests[e.ID]; found {
		r.status = e.Response.Status
		l.requests[e.ID] = r
	}
	if e.isFor(l.topFrame) {
		l.state.Status = e.Response.Status
	}
}

func (l *Loader) requestEnded(_ cdp.Session, e networkEvent) {
	r, found := l.requests[e.ID]
	if !found {
		return
	}
	delete(l.requests, e.ID)
	l.log.add(cmp.Or(e.Error, fmt.Sprint(r.status)) + " " + r.what)
	if r.isPage && e.Error != "" {
		l.state.Failure = loadErrorOf(e.Error)
	}
	if r.changesPage {
		l.lastActive = time.Now()
	}
}
