package driver

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/chela-agent/chela/internal/tool/browser/cdp"
)

// A DOM is the documents of a tab: that of its top frame, and those of the frames inside.
type DOM struct {
	session  cdp.Session
	topFrame string
	refs     refTable

	mu sync.Mutex
	// frames has the sessions of the frames that have a process of their own, by the frame's id.
	frames map[string]cdp.Session
}

func (d *DOM) frameAttached(id string, s cdp.Session) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.frames[id] = s
}

func (d *DOM) frameDetached(sessionID string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	maps.DeleteFunc(d.frames, func(_ string, s cdp.Session) bool { return s.ID == sessionID })
}

// frameSessions returns a copy of frames.
func (d *DOM) frameSessions() map[string]cdp.Session {
	d.mu.Lock()
	defer d.mu.Unlock()
	return maps.Clone(d.frames)
}

// top returns the tab's own frame. No page can lead to a file or to one of the browser's own pages, and none is read if it has.
func (d *DOM) top(ctx context.Context) (*frame, error) {
	f, err := findFrame(ctx, d.session, d.topFrame, nil)
	if err != nil {
		return nil, err
	}
	switch scheme, _, _ := strings.Cut(f.site, ":"); scheme {
	case "http", "https", "about", "data", "null", "chrome-error", "":
		return f, nil
	default:
		return nil, fmt.Errorf("the tab is at a %.20s: address, and only web pages can be used", scheme)
	}
}

// Document returns the tab's top document.
func (d *DOM) Document(ctx context.Context) (*Element, error) {
	f, err := d.top(ctx)
	if err != nil {
		return nil, err
	}
	var doc struct {
		Root nodeParam `json:"root"`
	}
	err = d.session.Call(ctx, "DOM.getDocument", nil, &doc)
	return &Element{f, doc.Root.Node}, err
}

// ErrNoMatch is the error of a selector that matches nothing.
var ErrNoMatch = errors.New("nothing on the page matches it")

// findScript prefers a match that can be seen, and looks in open shadow trees too.
const findScript = `function(selector) {
	const search = (root) => [
		...root.querySelectorAll(selector),
		...[...root.querySelectorAll("*")].flatMap((el) => (el.shadowRoot ? search(el.shadowRoot) : [])),
	];
	const matches = search(this);
	return matches.find((el) => el.checkVisibility()) ?? matches[0];
}`

// Find returns the first element of the top document that a CSS selector matches.
func (d *DOM) Find(ctx context.Context, selector string) (*Element, error) {
	doc, err := d.Document(ctx)
	if err != nil {
		return nil, err
	}
	found, err := doc.invoke(ctx, functionCall{Function: findScript, Arguments: []argument{{selector}}})
	if err != nil {
		return nil, err
	}
	if found.ID == "" {
		return nil, ErrNoMatch
	}
	defer sendLater(d.session, command{"Runtime.releaseObject", objectParam{found.ID}})
	var described description
	err = d.session.Call(ctx, "DOM.describeNode", objectParam{found.ID}, &described)
	return &Element{doc.frame, described.Node.ID}, err
}

// Sites returns the addresses of the tab's page and of all its frames.
func (d *DOM) Sites(ctx context.Context) ([]string, error) {
	sessions, frames := []cdp.Session{d.session}, d.frameSessions()
	for _, id := range slices.Sorted(maps.Keys(frames)) {
		sessions = append(sessions, frames[id])
	}
	var sites []string
	for _, s := range sessions {
		tree, err := frameTreeOf(ctx, s)
		if err != nil {
			return nil, err
		}
		sites = append(sites, tree.addresses()...)
	}
	return sites, nil
}
