package driver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"
)

// clickTimeout is how long an element may take to appear, be enabled or be uncovered.
const clickTimeout = 1500 * time.Millisecond

// A Mouse points and clicks in a tab.
type Mouse struct{ dom *DOM }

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

func (m *Mouse) dispatch(ctx context.Context, e mouseEvent) error {
	return m.dom.session.Call(ctx, "Input.dispatchMouseEvent", e, nil)
}

// Hover moves the mouse to a point.
func (m *Mouse) Hover(ctx context.Context, at Point) error {
	return m.dispatch(ctx, mouseEvent{Point: at, Type: "mouseMoved"})
}

// Click clicks at a point.
func (m *Mouse) Click(ctx context.Context, at Point, c Click) error {
	modifiers, err := modifierBits(c.Modifiers)
	if err != nil {
		return err
	}
	if err := m.Hover(ctx, at); err != nil {
		return err
	}
	clicks := 1
	if c.Double {
		clicks = 2
	}
	for count := 1; count <= clicks; count++ {
		event := mouseEvent{at, "mousePressed", cmp.Or(c.Button, "left"), count, modifiers}
		if err := m.dispatch(ctx, event); err != nil {
			return err
		}
		if err := pause(ctx, m.dom.session, c.Hold); err != nil {
			return err
		}
		event.Type = "mouseReleased"
		if err := m.dispatch(ctx, event); err != nil {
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
func (m *Mouse) ClickOn(ctx context.Context, e *Element, c Click) error {
	if !c.Double && cmp.Or(c.Button, "left") == "left" {
		var clicked bool
		if err := e.call(ctx, labelledScript, &clicked); err != nil || clicked {
			return err
		}
	}
	at, err := m.Reach(ctx, e)
	if err != nil {
		return err
	}
	return m.Click(ctx, at, c)
}

// Drag drags one element onto another.
func (m *Mouse) Drag(ctx context.Context, from, to *Element) error {
	const steps = 5
	start, err := m.Reach(ctx, from)
	if err != nil {
		return err
	}
	if err := m.Hover(ctx, start); err != nil {
		return err
	}
	if err := m.dispatch(ctx, mouseEvent{Point: start, Type: "mousePressed", Button: "left", Count: 1}); err != nil {
		return err
	}
	end, err := to.center(ctx)
	if err != nil {
		end = start
	}
	for step := 1.0; step <= steps+1 && err == nil; step++ { // The last move is made twice, as a drop needs one over its target.
		part := min(step/steps, 1)
		at := Point{start.X + (end.X-start.X)*part, start.Y + (end.Y-start.Y)*part}
		err = m.dispatch(ctx, mouseEvent{Point: at, Type: "mouseMoved", Button: "left"})
	}
	released := m.dispatch(ctx, mouseEvent{Point: end, Type: "mouseReleased", Button: "left", Count: 1})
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
func (m *Mouse) Reach(ctx context.Context, e *Element) (Point, error) {
	const retryInterval, paintTime = 100 * time.Millisecond, 100 * time.Millisecond
	deadline := time.Now().Add(clickTimeout)
	for {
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
		if err := pause(ctx, m.dom.session, retryInterval); err != nil {
			return Point{}, err
		}
	}
	if len(m.dom.frameSessions()) > 0 { // Clicks are routed among processes by what was last painted.
		if err := pause(ctx, m.dom.session, paintTime); err != nil {
			return Point{}, err
		}
	}
	return e.center(ctx)
}

func (e *Element) obstacle(ctx context.Context) (obstacle string, err error) {
	err = e.ScrollIntoView(ctx)
	if errors.Is(err, errNotShown) {
		return err.Error(), nil
	}
	if err != nil {
		return "", err
	}
	err = e.call(ctx, obstacleScript, &obstacle)
	return obstacle, err
}
