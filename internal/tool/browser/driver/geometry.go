package driver

import (
	"context"
	"errors"
	"slices"

	"github.com/chela-agent/chela/internal/tool/browser/cdp"
)

// A Point is a place in a tab's viewport, in CSS pixels.
type Point struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

var errNotShown = errors.New("it is not displayed")

// ScrollIntoView scrolls the element's frame, and those around it, until it can be seen.
func (e *Element) ScrollIntoView(ctx context.Context) error {
	err := e.frame.session.Call(ctx, "DOM.scrollIntoViewIfNeeded", nodeParam{e.node}, nil)
	if _, refused := errors.AsType[*cdp.Error](err); refused {
		return errNotShown
	}
	return err
}

// A quad is the four corners of a box, as x and y in turn.
type quad [8]float64

type rect struct{ left, top, right, bottom float64 }

func (q quad) bounds(origin Point) rect {
	xs, ys := []float64{q[0], q[2], q[4], q[6]}, []float64{q[1], q[3], q[5], q[7]}
	return rect{origin.X + slices.Min(xs), origin.Y + slices.Min(ys), origin.X + slices.Max(xs), origin.Y + slices.Max(ys)}
}

// bounds returns the element's first box, in the tab's viewport.
func (e *Element) bounds(ctx context.Context) (rect, error) {
	origin, err := e.frame.origin(ctx)
	if err != nil {
		return rect{}, err
	}
	var result struct {
		Quads []quad `json:"quads"`
	}
	if err := e.frame.session.Call(ctx, "DOM.getContentQuads", nodeParam{e.node}, &result); err != nil {
		return rect{}, err
	}
	for _, q := range result.Quads {
		if r := q.bounds(origin); r.right > r.left && r.bottom > r.top {
			return r, nil
		}
	}
	return rect{}, errNotShown
}

// center returns the middle of the part of the element that is in the viewport.
func (e *Element) center(ctx context.Context) (Point, error) {
	if err := e.ScrollIntoView(ctx); err != nil {
		return Point{}, err
	}
	r, err := e.bounds(ctx)
	if err != nil {
		return Point{}, err
	}
	top := e.frame
	for top.owner != nil {
		top = top.owner.frame
	}
	m, err := measure(ctx, top.session)
	return Point{(max(r.left, 0) + min(r.right, m.Viewport.Width)) / 2, (max(r.top, 0) + min(r.bottom, m.Viewport.Height)) / 2}, err
}
