package driver

import "github.com/chela-agent/chela/internal/tool/browser/cdp"

// A Visit is told of each page that a tab goes to, perhaps more than once. If another page sent the tab there, by a redirect, a form
// or a script, sentBy is that page's address. It is "" for a link, and for [Loader.Navigate]. A Visit must not call the browser.
type Visit func(page, sentBy string)

// OnVisit sets what is told of the tabs' pages from now on.
func (b *Browser) OnVisit(visit Visit) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.visit = visit
}

type navigationRequest struct {
	Frame  string `json:"frameId"`
	Reason string `json:"reason"`
	URL    string `json:"url"`
}

// A visitTracker follows the address of a tab's top frame.
type visitTracker struct {
	topFrame string
	page     string
}

// handle tells visit of the page, if an event is about the top frame going to one.
func (v *visitTracker) handle(e cdp.Event, visit Visit) {
	switch e.Method {
	case "Page.frameRequestedNavigation":
		on(e, func(_ cdp.Session, r navigationRequest) {
			if r.Frame == v.topFrame && r.Reason != "anchorClick" {
				visit(r.URL, v.page)
			}
		})
	case "Network.requestWillBeSent":
		on(e, func(_ cdp.Session, sent networkEvent) {
			if sent.isFor(v.topFrame) {
				visit(sent.Request.URL, sent.Redirect.URL)
			}
		})
	case "Page.frameNavigated":
		on(e, func(_ cdp.Session, to frameTree) {
			if to.Frame.ID == v.topFrame {
				v.page = to.Frame.URL
				visit(v.page, "")
			}
		})
	}
}

// returnedToOpener counts a pop-up that closes itself as sending its user back to the page that opened it.
func (b *Browser) returnedToOpener(popup *Tab) {
	if opener := b.tabByID(popup.opener); opener != nil {
		b.visit(opener.visits.page, popup.visits.page)
	}
}
