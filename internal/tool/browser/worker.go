package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/chela-agent/chela/internal/tool/browser/driver"
)

// A worker does steps in a tab, once they have been allowed.
type worker struct{ *driver.Tab }

func (w worker) do(ctx context.Context, s step) error {
	hold := time.Duration(s.DelayMs) * time.Millisecond
	click := driver.Click{Button: s.Button, Double: s.DoubleClick, Modifiers: s.Modifiers, Hold: hold}
	switch s.Kind {
	case "clickCoords":
		return w.Mouse.Click(ctx, driver.Point{X: s.X, Y: s.Y}, click)
	case "resize":
		return w.Screen.Resize(ctx, s.Width, s.Height)
	case "back":
		return w.Loader.Back(ctx)
	case "press":
		return w.press(ctx, s)
	case "fill", "type":
		return w.fill(ctx, s)
	case "drag":
		return w.with(ctx, s.StartRef, "", func(from *driver.Element) error {
			return w.with(ctx, s.EndRef, "", func(to *driver.Element) error { return w.Mouse.Drag(ctx, from, to) })
		})
	}
	return w.with(ctx, s.Ref, s.Selector, func(e *driver.Element) error {
		switch s.Kind {
		case "select":
			return e.Select(ctx, s.Values)
		case "scrollIntoView":
			return e.ScrollIntoView(ctx)
		case "click":
			return w.Mouse.ClickOn(ctx, e, click)
		}
		at, err := w.Mouse.Reach(ctx, e)
		if err != nil {
			return err
		}
		return w.Mouse.Hover(ctx, at)
	})
}

// with finds an element for use, and names it in any error.
func (w worker) with(ctx context.Context, ref, selector string, use func(*driver.Element) error) error {
	var e *driver.Element
	var err error
	switch {
	case ref != "" && selector != "":
		return errors.New("give ref or selector, and not both")
	case ref != "":
		e, err = w.DOM.Element(ctx, bareRef(ref))
	case selector != "":
		e, err = w.DOM.Find(ctx, selector)
	default:
		return errors.New("ref is missing; take it from a snapshot")
	}
	if err == nil {
		err = use(e)
	}
	if err != nil {
		return fmt.Errorf("%.100s: %w", cmp.Or(ref, selector), err)
	}
	return nil
}

func (w worker) fill(ctx context.Context, s step) error {
	for i, entry := range s.entries() {
		err := w.with(ctx, entry.Ref, entry.Selector, func(e *driver.Element) error { return w.Fill(ctx, e, entry.text(), s.Slowly) })
		if err != nil && i > 0 {
			return fmt.Errorf("the fields before this one were filled, and none after it: %w", err)
		}
		if err != nil {
			return err
		}
	}
	if !s.Submit {
		return nil
	}
	return w.press(ctx, step{Key: "Enter"})
}

func (w worker) press(ctx context.Context, s step) error {
	key, err := driver.ParseKey(s.Key)
	if err == nil && s.Ref+s.Selector != "" {
		err = w.with(ctx, s.Ref, s.Selector, func(e *driver.Element) error { return e.Focus(ctx) })
	}
	if err != nil {
		return err
	}
	return w.Keyboard.Press(ctx, key, time.Duration(s.DelayMs)*time.Millisecond)
}
