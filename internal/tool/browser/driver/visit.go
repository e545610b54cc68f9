package driver

import "github.com/chela-agent/chela/internal/tool/browser/cdp"

// A Visit is told of each page that a tab goes to, perhaps more than once. If another page sent the tab there, by a redirect, a form
// or a script, sentBy is that page's address. It is "" for a link, and for [Tab.Navigate]. A Visit must not call the browser.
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

func (t *Tab) navigationRequested(_ cdp.Session, r navigationRequest) {
	if r.Frame == t.id && r.Reason != "anchorClick" {
		t.browser.visit(r.URL, t.page)
	}
}

func (t *Tab) navigated(_ cdp.Session, to frameTree) {
	if to.Frame.ID == t.id {
		t.page = to.Frame.URL
		t.browser.visit(t.page, "")
	}
}

// returnToOpener counts a pop-up that closes itself as sending its user back to the page that opened it.
func (t *Tab) returnToOpener() {
	if opener := t.browser.tabByID(t.opener); opener != nil {
		t.browser.visit(opener.page, t.page)
	}
}
