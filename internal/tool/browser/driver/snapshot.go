package driver

import (
	"cmp"
	"context"
	"strconv"
	"time"

	"github.com/chela-agent/chela/internal/tool/browser/outline"
)

const (
	// frameTimeout keeps one frame that hangs, such as an advertisement, from spoiling a snapshot.
	frameTimeout = 3 * time.Second
	maxFrames    = 30
)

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
func (d *DOM) Snapshot(ctx context.Context, o outline.Options, within *Element, lastRef *int) (Snapshot, error) {
	f, err := d.top(ctx)
	if err != nil {
		return Snapshot{}, err
	}
	if d.refs.loader != f.loader || d.refs.byNode == nil {
		d.refs = refTable{f.loader, map[nodeKey]string{}, map[string]*Element{}}
	}
	snapshot := Snapshot{Document: f.loader, Failed: f.failed}
	if f.failed {
		return snapshot, nil
	}
	if within != nil {
		f, o.Within = within.frame, within.node
	}
	r := reader{dom: d, lastRef: lastRef, layouts: map[string]outline.Layout{}}
	doc, err := r.read(ctx, ctx, f)
	if err != nil {
		return Snapshot{}, err
	}
	snapshot.Lines = outline.Write(doc, o)
	return snapshot, context.Cause(ctx)
}

// A reader fetches the documents of one snapshot.
type reader struct {
	dom     *DOM
	lastRef *int
	layouts map[string]outline.Layout // by session
	frames  int
}

// read fetches a frame's document under frameCtx. The frames inside it are fetched later, under ctx.
func (r *reader) read(ctx, frameCtx context.Context, f *frame) (*outline.Document, error) {
	var tree struct {
		Nodes []outline.Node `json:"nodes"`
	}
	if err := f.session.Call(frameCtx, "Accessibility.getFullAXTree", frameEvent{f.id}, &tree); err != nil {
		return nil, err
	}
	if r.layouts[f.session.ID] == nil {
		var capture outline.Capture
		params := struct {
			Styles []string `json:"computedStyles"`
		}{outline.Styles()}
		if err := f.session.Call(frameCtx, "DOMSnapshot.captureSnapshot", params, &capture); err != nil {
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
	frameCtx, cancel := context.WithTimeout(ctx, frameTimeout)
	defer cancel()
	var described description
	if owner.frame.session.Call(frameCtx, "DOM.describeNode", nodeParam{owner.node}, &described) != nil {
		return nil
	}
	session := cmp.Or(r.dom.frameSessions()[described.Node.Frame], owner.frame.session)
	f, err := findFrame(frameCtx, session, described.Node.Frame, owner)
	if err != nil || f.failed {
		return nil
	}
	doc, _ := r.read(ctx, frameCtx, f) // The outline says that it could not be read.
	return doc
}

func (r *reader) ref(e *Element) string {
	table, key := r.dom.refs, nodeKey{e.frame.id + e.frame.loader, e.node}
	if table.byNode[key] == "" {
		*r.lastRef++
		table.byNode[key] = "e" + strconv.Itoa(*r.lastRef)
	}
	table.elements[table.byNode[key]] = e
	return table.byNode[key]
}

// HasRef reports whether a snapshot of the tab's latest document has given a ref.
func (d *DOM) HasRef(ref string) bool { return d.refs.elements[ref] != nil }

// Element returns the element that a ref stands for, or [ErrStale].
func (d *DOM) Element(ctx context.Context, ref string) (*Element, error) {
	e := d.refs.elements[ref]
	if e == nil {
		return nil, ErrStale
	}
	return e, e.Check(ctx)
}
