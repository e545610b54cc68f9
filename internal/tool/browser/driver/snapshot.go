package driver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/tool/browser/cdp"
	"github.com/chela-agent/chela/internal/tool/browser/outline"
)

const (
	// frameTimeout keeps one frame that hangs, such as an advertisement, from spoiling a snapshot.
	frameTimeout = 3 * time.Second
	maxFrames    = 30
)

// A frame is one document of a tab.
type frame struct {
	session cdp.Session
	id      string
	// loader changes whenever the frame gets another document.
	loader string
	// site is the address of the page that has power over the document. An empty frame's is that of its parent.
	site   string
	failed bool     // It shows the browser's page about an address that could not be loaded.
	owner  *Element // the iframe that shows it, if known
}

type frameTree struct {
	Frame struct {
		ID          string `json:"id"`
		Loader      string `json:"loaderId"`
		URL         string `json:"url"`
		Unreachable string `json:"unreachableUrl"`
	} `json:"frame"`
	Children []frameTree `json:"childFrames"`
}

func (t *Tab) frameTree(ctx context.Context, s cdp.Session) (frameTree, error) {
	var result struct {
		Tree frameTree `json:"frameTree"`
	}
	err := s.Call(ctx, "Page.getFrameTree", nil, &result)
	return result.Tree, err
}

func (tree frameTree) find(id, site string) *frame {
	if address := strings.TrimPrefix(tree.Frame.URL, "blob:"); !strings.HasPrefix(address, "about:") || site == "" {
		site = address
	}
	if tree.Frame.ID == id {
		return &frame{id: id, loader: tree.Frame.Loader, site: site, failed: tree.Frame.Unreachable != ""}
	}
	for _, child := range tree.Children {
		if found := child.find(id, site); found != nil {
			return found
		}
	}
	return nil
}

func (t *Tab) findFrame(ctx context.Context, s cdp.Session, id string, owner *Element) (*frame, error) {
	tree, err := t.frameTree(ctx, s)
	if err != nil {
		return nil, err
	}
	f := tree.find(id, "")
	if f == nil {
		return nil, ErrStale
	}
	f.session, f.owner = s, owner
	return f, nil
}

// top returns the tab's own frame. No page can lead to a file or to one of the browser's own pages, and none is read if it has.
func (t *Tab) top(ctx context.Context) (*frame, error) {
	f, err := t.findFrame(ctx, t.session, t.id, nil)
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

// A refTable gives each control of a tab's document a ref, which stays the same from one snapshot to the next.
type refTable struct {
	loader   string
	byNode   map[nodeKey]string
	elements map[string]*Element
}

type nodeKey struct {
	loader string
	node   outline.NodeID
}

// A Snapshot is a page's outline.
type Snapshot struct {
	Lines []string
	// Document identifies the document, and changes when the tab loads another.
	Document string
	// Failed says that the tab's address could not be loaded.
	Failed bool
}

// Snapshot outlines the page and its frames, or the part that within is, if that is not nil. New refs count on from lastRef.
// Tabs that share that counter never share a ref, so one from an earlier page or another tab cannot hit the wrong control.
func (t *Tab) Snapshot(ctx context.Context, o outline.Options, within *Element, lastRef *int) (Snapshot, error) {
	f, err := t.top(ctx)
	if err != nil {
		return Snapshot{}, err
	}
	if t.refs.loader != f.loader || t.refs.byNode == nil {
		t.refs = refTable{f.loader, map[nodeKey]string{}, map[string]*Element{}}
	}
	snapshot := Snapshot{Document: f.loader, Failed: f.failed}
	if f.failed {
		return snapshot, nil
	}
	if within != nil {
		f, o.Within = within.frame, within.node
	}
	r := reader{tab: t, lastRef: lastRef, layouts: map[string]outline.Layout{}}
	doc, err := r.read(ctx, ctx, f)
	if err != nil {
		return Snapshot{}, err
	}
	snapshot.Lines = outline.Write(doc, o)
	return snapshot, context.Cause(ctx)
}

// A reader fetches the documents of one snapshot.
type reader struct {
	tab     *Tab
	lastRef *int
	layouts map[string]outline.Layout // by session
	frames  int
}

// read fetches a frame's document within own. The frames inside it are fetched later, within ctx.
func (r *reader) read(ctx, own context.Context, f *frame) (*outline.Document, error) {
	var tree struct {
		Nodes []outline.Node `json:"nodes"`
	}
	if err := f.session.Call(own, "Accessibility.getFullAXTree", frameEvent{f.id}, &tree); err != nil {
		return nil, err
	}
	if r.layouts[f.session.ID] == nil {
		var capture outline.Capture
		params := struct {
			Styles []string `json:"computedStyles"`
		}{outline.Styles()}
		if err := f.session.Call(own, "DOMSnapshot.captureSnapshot", params, &capture); err != nil {
			return nil, err
		}
		r.layouts[f.session.ID] = outline.NewLayout(capture)
	}
	return &outline.Document{
		Nodes: tree.Nodes, Layout: r.layouts[f.session.ID],
		Ref:   func(node outline.NodeID) string { return r.ref(&Element{f, node}) },
		Frame: func(node outline.NodeID) *outline.Document { return r.readInner(ctx, &Element{f, node}) },
	}, nil
}

func (r *reader) readInner(ctx context.Context, owner *Element) *outline.Document {
	r.frames++
	if r.frames > maxFrames {
		return nil
	}
	own, cancel := context.WithTimeout(ctx, frameTimeout)
	defer cancel()
	var described description
	if owner.frame.session.Call(own, "DOM.describeNode", nodeParam{owner.node}, &described) != nil {
		return nil
	}
	r.tab.browser.mu.Lock()
	session := cmp.Or(r.tab.frames[described.Node.Frame], owner.frame.session)
	r.tab.browser.mu.Unlock()
	f, err := r.tab.findFrame(own, session, described.Node.Frame, owner)
	if err != nil || f.failed {
		return nil
	}
	doc, _ := r.read(ctx, own, f) // The outline says that it could not be read.
	return doc
}

func (r *reader) ref(e *Element) string {
	table, key := r.tab.refs, nodeKey{e.frame.id + e.frame.loader, e.node}
	if table.byNode[key] == "" {
		*r.lastRef++
		table.byNode[key] = "e" + strconv.Itoa(*r.lastRef)
	}
	table.elements[table.byNode[key]] = e
	return table.byNode[key]
}

// ErrStale is the error of an element that is no longer there.
var ErrStale = errors.New("it is no longer on the page; take a new snapshot, and use a ref from that")

// HasRef reports whether a snapshot of the tab's latest document has given a ref.
func (t *Tab) HasRef(ref string) bool { return t.refs.elements[ref] != nil }

// Element returns the element that a ref stands for, or [ErrStale].
func (t *Tab) Element(ctx context.Context, ref string) (*Element, error) {
	e := t.refs.elements[ref]
	if e == nil {
		return nil, ErrStale
	}
	return e, t.Check(ctx, e)
}

// Check returns [ErrStale] if an element that was found earlier has gone.
func (t *Tab) Check(ctx context.Context, e *Element) error {
	// A node's id may mean another node once its frame has loaded a document in another process.
	now, err := t.findFrame(ctx, e.frame.session, e.frame.id, nil)
	connected := false
	if err == nil && now.loader == e.frame.loader {
		// A page may ask for files with an input that it never puts in the document.
		err = e.call(ctx, `function() { return (this.isConnected ?? this.element.isConnected) || this.type === "file" }`, &connected)
	}
	if _, refused := errors.AsType[*cdp.Error](err); refused || err == nil && !connected {
		return ErrStale
	}
	return err
}
