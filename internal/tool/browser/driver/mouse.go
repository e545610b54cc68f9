package driver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/chela-agent/chela/internal/tool/browser/cdp"
)

// clickPatience is how long an element may take to appear, be enabled or be uncovered.
const clickPatience = 1500 * time.Millisecond

// A Point is a place in a tab's viewport, in CSS pixels.
type Point struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

// A Click says how to click. The zero value is one click of the left button.
type Click struct {
	Button    string
	Double    bool
	Modifiers []string
	Hold      time.Duration
}

type mouseEvent struct {
	Point
	Type      string `json:"type"`
	Button    string `json:"button,omitempty"`
	Count     int    `json:"clickCount,omitempty"`
	Modifiers int    `json:"modifiers,omitempty"`
}

func (t *Tab) mouse(ctx context.Context, e mouseEvent) error {
	return t.session.Call(ctx, "Input.dispatchMouseEvent", e, nil)
}

// Hover moves the mouse to a point.
func (t *Tab) Hover(ctx context.Context, at Point) error {
	return t.mouse(ctx, mouseEvent{Point: at, Type: "mouseMoved"})
}

// Click clicks at a point.
func (t *Tab) Click(ctx context.Context, at Point, c Click) error {
	modifiers, err := modifierBits(c.Modifiers)
	if err != nil {
		return err
	}
	if err := t.Hover(ctx, at); err != nil {
		return err
	}
	for count := 1; count == 1 || count == 2 && c.Double; count++ {
		event := mouseEvent{at, "mousePressed", cmp.Or(c.Button, "left"), count, modifiers}
		if err := t.mouse(ctx, event); err != nil {
			return err
		}
		if err := t.browser.pause(ctx, c.Hold); err != nil {
			return err
		}
		event.Type = "mouseReleased"
		if err := t.mouse(ctx, event); err != nil {
			return err
		}
	}
	return nil
}

// labelledScript clicks a checkbox or a radio button that is hidden for its label to be shown, and returns whether it has. The
// mouse cannot reach it, and on the label it might hit a link.
const labelledScript = `function() {
	const input = this.control ?? this;
	if (input.localName !== "input" || !["checkbox", "radio"].includes(input.type) || input.matches(":disabled")) return false;
	const isShown = (el) => {
		el.scrollIntoViewIfNeeded();
		const box = [...el.getClientRects()].find((r) => r.width > 1 && r.height > 1);
		return !!box && el.contains(el.getRootNode().elementFromPoint(box.left + box.width / 2, box.top + box.height / 2));
	};
	if (input === this && isShown(input) || ![...input.labels].some(isShown)) return false;
	input.focus();
	input.click();
	return true;
}`

// ClickOn scrolls to an element, and clicks it.
func (t *Tab) ClickOn(ctx context.Context, e *Element, c Click) error {
	if !c.Double && cmp.Or(c.Button, "left") == "left" {
		var clicked bool
		if err := e.call(ctx, labelledScript, &clicked); err != nil || clicked {
			return err
		}
	}
	at, err := t.Reach(ctx, e)
	if err != nil {
		return err
	}
	return t.Click(ctx, at, c)
}

// Drag drags one element onto another.
func (t *Tab) Drag(ctx context.Context, from, to *Element) error {
	const steps = 5
	start, err := t.Reach(ctx, from)
	if err != nil {
		return err
	}
	if err := t.Hover(ctx, start); err != nil {
		return err
	}
	if err := t.mouse(ctx, mouseEvent{Point: start, Type: "mousePressed", Button: "left", Count: 1}); err != nil {
		return err
	}
	end, err := to.center(ctx)
	if err != nil {
		end = start
	}
	for step := 1.0; step <= steps+1 && err == nil; step++ { // The last move is made twice, as a drop needs one over its target.
		part := min(step/steps, 1)
		at := Point{start.X + (end.X-start.X)*part, start.Y + (end.Y-start.Y)*part}
		err = t.mouse(ctx, mouseEvent{Point: at, Type: "mouseMoved", Button: "left"})
	}
	released := t.mouse(ctx, mouseEvent{Point: end, Type: "mouseReleased", Button: "left", Count: 1})
	return cmp.Or(err, released)
}

// obstacleScript returns why a click in the middle of the element's first box would not reach it, or "".
const obstacleScript = `function() {
	const el = this.nodeType === Node.ELEMENT_NODE ? this : (this.parentElement ?? this.element);
	if (el.matches(":disabled")) return "it is disabled";
	const view = el.ownerDocument.defaultView;
	const box = [...el.getClientRects()].find((r) => r.width > 0 && r.height > 0);
	if (!box) return "";
	const x = (Math.max(box.left, 0) + Math.min(box.right, view.innerWidth)) / 2;
	const y = (Math.max(box.top, 0) + Math.min(box.bottom, view.innerHeight)) / 2;
	const hit = el.getRootNode().elementFromPoint(x, y);
	if (!hit) return "it is outside the window";
	for (let n = hit; n; n = n.assignedSlot ?? n.parentNode ?? n.host) if (n === el || n.control === el) return "";
	const isDecoration = el.localName === "input" && el.parentElement?.contains(hit) && el.parentElement.offsetHeight < box.height + 50;
	if (hit === el.getRootNode().host || isDecoration) return "";
	el.scrollIntoView({block: "center", inline: "center", behavior: "instant"});
	return "it is covered by <" + hit.localName + "> " + JSON.stringify((hit.innerText ?? "").trim().slice(0, 80));
}`

// Reach scrolls to an element, and returns a point at which a click lands on it.
func (t *Tab) Reach(ctx context.Context, e *Element) (Point, error) {
	const retryInterval, paintTime = 100 * time.Millisecond, 100 * time.Millisecond
	for deadline := time.Now().Add(clickPatience); ; {
		obstacle, err := e.obstacle(ctx)
		if err != nil {
			return Point{}, err
		}
		if obstacle == "" {
			break
		}
		if time.Now().After(deadline) {
			return Point{}, PageError(fmt.Sprintf("%.200s", obstacle))
		}
		if err := t.browser.pause(ctx, retryInterval); err != nil {
			return Point{}, err
		}
	}
	if t.spansProcesses() { // Clicks are routed among processes by what was last painted.
		if err := t.browser.pause(ctx, paintTime); err != nil {
			return Point{}, err
		}
	}
	return e.center(ctx)
}

func (t *Tab) spansProcesses() bool {
	t.browser.mu.Lock()
	defer t.browser.mu.Unlock()
	return len(t.frames) > 0
}

func (e *Element) obstacle(ctx context.Context) (obstacle string, err error) {
	if err := e.ScrollIntoView(ctx); errors.Is(err, errNotShown) {
		return err.Error(), nil
	} else if err != nil {
		return "", err
	}
	err = e.call(ctx, obstacleScript, &obstacle)
	return obstacle, err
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

// origin returns the point of the tab's viewport from which the frame's process counts its coordinates.
func (f *frame) origin(ctx context.Context) (Point, error) {
	if f.owner == nil {
		return Point{}, nil
	}
	outer, err := f.owner.frame.origin(ctx)
	if err != nil || f.owner.frame.session == f.session {
		return outer, err
	}
	var result struct {
		Model struct {
			Content quad `json:"content"`
		} `json:"model"`
	}
	if err := f.owner.frame.session.Call(ctx, "DOM.getBoxModel", nodeParam{f.owner.node}, &result); err != nil {
		return Point{}, fmt.Errorf("its frame is not displayed: %w", err)
	}
	box := result.Model.Content.bounds(outer)
	return Point{box.left, box.top}, nil
}
