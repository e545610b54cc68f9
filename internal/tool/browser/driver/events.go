package driver

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/tool/browser/cdp"
)

// on decodes an event for its handler, and drops one that does not fit.
func on[Params any](e cdp.Event, handle func(cdp.Session, Params)) {
	var params Params
	if json.Unmarshal(e.Params, &params) == nil {
		handle(e.Session, params)
	}
}

func (b *Browser) handle(e cdp.Event) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch e.Method {
	case "Target.attachedToTarget":
		on(e, b.attached)
	case "Target.detachedFromTarget":
		on(e, b.detached)
	case "Browser.downloadWillBegin":
		on(e, b.downloadBegan)
	case "Browser.downloadProgress":
		on(e, b.downloadProgressed)
	default:
		if tab := b.sessions[e.Session.ID]; tab != nil {
			tab.handle(e)
		}
	}
}

type attachment struct {
	Session string `json:"sessionId"`
	Target  struct {
		ID     string `json:"targetId"`
		Type   string `json:"type"`
		Opener string `json:"openerId"`
	} `json:"targetInfo"`
}

// attached sets up a new tab, or a frame of one that has a process of its own.
func (b *Browser) attached(parent cdp.Session, a attachment) {
	session := b.conn.Session(a.Session)
	resume := command{"Runtime.runIfWaitingForDebugger", nil}
	if a.Target.Type != "page" && a.Target.Type != "iframe" {
		sendLater(session, resume)
		return
	}
	setUp := []command{
		{"Page.enable", nil}, {"Runtime.enable", nil}, {"Network.enable", nil},
		autoAttach("iframe", "worker", "worklet"), // Workers are made to wait even if they are not named, and then never start.
		{"Page.setInterceptFileChooserDialog", enabled{true}},
	}
	tab := b.sessions[parent.ID]
	switch {
	case tab != nil:
		tab.frames[a.Target.ID] = session
	case parent.ID != "":
		return
	case len(b.tabs) >= maxTabs:
		sendLater(b.root, command{"Target.closeTarget", targetID{a.Target.ID}})
		return
	default:
		tab = &Tab{browser: b, id: a.Target.ID, session: session, frames: map[string]cdp.Session{}, requests: map[string]request{}}
		tab.opener = a.Target.Opener
		// A link that is opened with a modifier key has no opener.
		if opener := cmp.Or(b.tabByID(a.Target.Opener), b.lastUsed); opener != nil {
			opener.popups = append(opener.popups, tab)
		}
		b.tabs = append(b.tabs, tab)
		setUp = append(setUp, command{"Emulation.setFocusEmulationEnabled", enabled{true}})
	}
	b.sessions[a.Session] = tab
	setUpDone := sendLater(session, append(setUp, resume)...)
	if session == tab.session {
		tab.ready = setUpDone
	}
}

func (b *Browser) detached(_ cdp.Session, a attachment) {
	tab := b.sessions[a.Session]
	delete(b.sessions, a.Session)
	switch {
	case tab == nil:
	case tab.session.ID == a.Session:
		tab.returnToOpener()
		tab.end(ErrTabClosed)
	default:
		maps.DeleteFunc(tab.frames, func(_ string, s cdp.Session) bool { return s.ID == a.Session })
	}
}

// end takes a tab out of use, and stops what is being done in it.
func (t *Tab) end(why error) {
	b := t.browser
	b.tabs = slices.DeleteFunc(b.tabs, func(other *Tab) bool { return other == t })
	maps.DeleteFunc(b.sessions, func(_ string, owner *Tab) bool { return owner == t })
	t.ended = cmp.Or(t.ended, why)
	t.stopWork(t.ended)
}

func (t *Tab) stopWork(why error) {
	if t.interrupt != nil {
		t.interrupt(why)
	}
}

type frameEvent struct {
	Frame string `json:"frameId"`
}

func (t *Tab) handle(e cdp.Event) {
	switch e.Method {
	case "Inspector.targetCrashed":
		t.end(errors.New("the page crashed, and its tab is closed; open it again"))
		sendLater(t.browser.root, command{"Target.closeTarget", targetID{t.id}})
	case "Page.frameStartedLoading", "Page.frameStoppedLoading":
		on(e, func(_ cdp.Session, f frameEvent) {
			if f.Frame == t.id {
				t.loading, t.lastActive = e.Method == "Page.frameStartedLoading", time.Now()
			}
		})
	case "Page.frameRequestedNavigation":
		on(e, t.navigationRequested)
	case "Page.frameNavigated":
		on(e, t.navigated)
	case "Page.domContentEventFired":
		t.loading = t.loading && e.Session != t.session
	case "Page.javascriptDialogOpening":
		on(e, t.dialogOpened)
	case "Page.javascriptDialogClosed":
		t.dialog = nil
	case "Page.fileChooserOpened":
		on(e, t.chooserOpened)
	case "Network.requestWillBeSent":
		on(e, t.requestSent)
	case "Network.responseReceived":
		on(e, t.responseReceived)
	case "Network.loadingFinished", "Network.loadingFailed":
		on(e, t.requestEnded)
	case "Runtime.consoleAPICalled":
		on(e, t.logged)
	case "Runtime.exceptionThrown":
		on(e, func(_ cdp.Session, thrown evaluation) {
			t.logs.Errors = appendLog(t.logs.Errors, thrown.Exception.String())
		})
	}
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

func (t *Tab) requestSent(_ cdp.Session, e networkEvent) {
	const maxOpen = 1000 // The end of a request is not reported if its frame has gone.
	if len(t.requests) >= maxOpen {
		clear(t.requests)
	}
	isPage := e.Type == "Document" && e.Frame == t.id
	if isPage {
		t.browser.visit(e.Request.URL, e.Redirect.URL)
	}
	t.requests[e.ID] = request{
		what: fmt.Sprintf("%s %.300s (%s)", e.Request.Method, e.Request.URL, strings.ToLower(e.Type)), started: time.Now(),
		changesPage: slices.Contains([]string{"Document", "Script", "Stylesheet", "XHR", "Fetch"}, e.Type), isPage: isPage,
	}
}

func (t *Tab) responseReceived(_ cdp.Session, e networkEvent) {
	if r, found := t.requests[e.ID]; found {
		r.status = e.Response.Status
		t.requests[e.ID] = r
	}
	if e.Type == "Document" && e.Frame == t.id {
		t.status = e.Response.Status
	}
}

func (t *Tab) requestEnded(_ cdp.Session, e networkEvent) {
	r, found := t.requests[e.ID]
	if !found {
		return
	}
	delete(t.requests, e.ID)
	t.logs.Requests = appendLog(t.logs.Requests, cmp.Or(e.Error, fmt.Sprint(r.status))+" "+r.what)
	if r.isPage && e.Error != "" {
		t.failure = loadErrorOf(e.Error)
	}
	if r.changesPage {
		t.lastActive = time.Now()
	}
}

type consoleEvent struct {
	Level string   `json:"type"`
	Args  []remote `json:"args"`
}

func (t *Tab) logged(_ cdp.Session, e consoleEvent) {
	words := []string{e.Level + ":"}
	for _, arg := range e.Args[:min(len(e.Args), 10)] {
		words = append(words, arg.String())
	}
	t.logs.Console = appendLog(t.logs.Console, strings.Join(words, " "))
}

// appendLog keeps the latest entries, and the start of each.
func appendLog(log []string, entry string) []string {
	const maxEntries, maxChars = 200, 500
	return append(log[max(0, len(log)+1-maxEntries):], fmt.Sprintf("%.*s", maxChars, entry))
}
