package driver

import (
	"cmp"
	"encoding/json"
	"errors"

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
			tab.visits.handle(e, b.visit)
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
		tab.DOM.frameAttached(a.Target.ID, session)
	case parent.ID != "":
		return
	case len(b.tabs) >= maxTabs:
		sendLater(b.root, command{"Target.closeTarget", targetID{a.Target.ID}})
		return
	default:
		tab = newTab(b, session, a.Target.ID, a.Target.Opener)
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
		b.returnedToOpener(tab)
		tab.end(ErrTabClosed)
	default:
		tab.DOM.frameDetached(a.Session)
	}
}

type frameEvent struct {
	Frame string `json:"frameId"`
}

// handle passes an event to the part of the tab that it concerns. It is called under the browser's lock.
func (t *Tab) handle(e cdp.Event) {
	switch e.Method {
	case "Inspector.targetCrashed":
		t.end(errors.New("the page crashed, and its tab is closed; open it again"))
		sendLater(t.browser.root, command{"Target.closeTarget", targetID{t.id}})
	case "Page.javascriptDialogOpening":
		on(e, func(_ cdp.Session, dialog Dialog) {
			if open := t.Dialogs.opened(dialog); open != nil {
				t.interrupt(open)
			}
		})
	case "Page.javascriptDialogClosed":
		t.Dialogs.closed()
	case "Page.fileChooserOpened":
		on(e, t.FileChooser.opened)
	case "Runtime.consoleAPICalled":
		on(e, t.Logs.consoleCalled)
	case "Runtime.exceptionThrown":
		on(e, t.Logs.exceptionThrown)
	default:
		t.Loader.handle(e)
	}
}
