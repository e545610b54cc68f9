package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/guard/approval"
	"github.com/chela-agent/chela/internal/guard/outsider"
	"github.com/chela-agent/chela/internal/tool/browser/driver"
)

// act does a step or a batch, and reports what changed.
func (c *call) act(ctx context.Context) error {
	switch {
	case len(c.in.Actions) > 1:
		return c.batch(ctx, c.in.Actions)
	case len(c.in.Actions) == 1:
		c.in.step = c.in.Actions[0]
	}
	if err := c.doStep(ctx, c.in.step); err != nil && !errors.Is(err, driver.ErrTabClosed) {
		return err
	}
	if c.in.Kind == "evaluate" && !c.scriptActed && c.tab.Err() == nil {
		return nil
	}
	return c.showChanges(ctx)
}

func (c *call) batch(ctx context.Context, steps []step) error {
	// A run that waits for the owner's answer makes the whole call again, so whatever can be asked first is.
	for _, s := range steps {
		if err := c.confirmStep(ctx, s); errors.Is(err, approval.ErrWaiting) {
			return err
		}
	}
	var failures []error
	for i, s := range steps {
		err := c.doStep(ctx, s)
		if err == nil {
			continue
		}
		if _, interrupted := errors.AsType[*driver.Dialog](err); interrupted || errors.Is(err, driver.ErrTabClosed) {
			c.report.note("The batch ended at step %d of %d.", i+1, len(steps))
			break
		}
		if i > 0 && errors.Is(err, approval.ErrWaiting) { // Making the call again would repeat the steps that are done.
			err = errors.New("it needs the owner's yes; make it a call of its own")
		}
		failures = append(failures, fmt.Errorf("step %d of %d failed: %w", i+1, len(steps), err))
		if c.in.StopOnError == nil || *c.in.StopOnError {
			c.report.note("The steps before that one were done, and none after it.")
			break
		}
	}
	if dialog := c.tab.Dialog(); dialog != nil {
		return errors.Join(append(failures, c.reportDialog(ctx, dialog))...)
	}
	return errors.Join(append(failures, c.showChanges(ctx))...)
}

func (c *call) doStep(ctx context.Context, s step) error {
	switch s.Kind {
	case "wait":
		return c.wait(ctx, s)
	case "evaluate":
		return c.evaluate(ctx, s)
	}
	if err := c.confirmStep(ctx, s); err != nil {
		return err
	}
	return c.tab.Do(ctx, c.timeout(), func(ctx context.Context) error { return worker{c.tab.Tab}.do(ctx, s) })
}

// A worker does steps in a tab, once they have been allowed.
type worker struct{ *driver.Tab }

func (w worker) do(ctx context.Context, s step) error {
	hold := time.Duration(s.DelayMs) * time.Millisecond
	click := driver.Click{Button: s.Button, Double: s.DoubleClick, Modifiers: s.Modifiers, Hold: hold}
	switch s.Kind {
	case "clickCoords":
		return w.Click(ctx, driver.Point{X: s.X, Y: s.Y}, click)
	case "resize":
		return w.Resize(ctx, s.Width, s.Height)
	case "back":
		return w.Back(ctx)
	case "press":
		return w.press(ctx, s)
	case "fill", "type":
		return w.fill(ctx, s)
	case "drag":
		return w.with(ctx, s.StartRef, "", func(from *driver.Element) error {
			return w.with(ctx, s.EndRef, "", func(to *driver.Element) error { return w.Drag(ctx, from, to) })
		})
	}
	return w.with(ctx, s.Ref, s.Selector, func(e *driver.Element) error {
		switch s.Kind {
		case "select":
			return e.Select(ctx, s.Values)
		case "scrollIntoView":
			return e.ScrollIntoView(ctx)
		case "click":
			return w.ClickOn(ctx, e, click)
		}
		at, err := w.Reach(ctx, e)
		if err != nil {
			return err
		}
		return w.Hover(ctx, at)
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
		e, err = w.Element(ctx, bareRef(ref))
	case selector != "":
		e, err = w.Find(ctx, selector)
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

// entries returns the fields that a step types in, each as a step of the kind type.
func (s step) entries() (entries []step) {
	if s.Kind == "type" {
		return []step{s}
	}
	for _, f := range s.Fields {
		entries = append(entries, step{Ref: f.Ref, Text: new(string(f.Value))})
	}
	return entries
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
	return w.Press(ctx, key, time.Duration(s.DelayMs)*time.Millisecond)
}

// optionalElement returns the element that a ref or a selector names, or nil if neither is given.
func (c *call) optionalElement(ctx context.Context, ref, selector string) (found *driver.Element, err error) {
	if ref == "" && selector == "" {
		return nil, nil
	}
	err = c.do(ctx, func(ctx context.Context) error {
		return worker{c.tab.Tab}.with(ctx, ref, selector, func(e *driver.Element) error {
			found = e
			return nil
		})
	})
	return found, err
}

func (c *call) elementOrDocument(ctx context.Context, s step) (e *driver.Element, err error) {
	if e, err = c.optionalElement(ctx, s.Ref, s.Selector); e != nil || err != nil {
		return e, err
	}
	err = c.do(ctx, func(ctx context.Context) error {
		e, err = c.tab.Document(ctx)
		return err
	})
	return e, err
}

func (c *call) reportDialog(ctx context.Context, dialog *driver.Dialog) error {
	if _, err := c.heading(ctx); err != nil {
		return err
	}
	c.report.quote(dialog.URL, fmt.Sprintf("%s dialog: %.1000q", dialog.Kind, dialog.Message))
	how := "accept true or false"
	if dialog.Kind == "prompt" {
		how += ", and promptText"
	}
	c.report.note("The page waits for an answer: use action dialog with %s.", how)
	return nil
}

func (c *call) answerDialog(ctx context.Context) error {
	dialog := c.tab.Dialog()
	switch {
	case dialog == nil && c.in.PromptText != "":
		return errors.New("no dialog is open; do what opens it first, and then answer it")
	case dialog == nil:
		return c.answerNextDialog(ctx)
	case strings.TrimSpace(c.in.PromptText) != "":
		if err := c.confirmInput(ctx, dialog.URL, "type this", c.in.PromptText, true); err != nil {
			return err
		}
	case *c.in.Accept:
		if err := c.confirmChange(ctx, "accept this dialog", dialog.Message, dialog.URL); err != nil {
			return err
		}
	}
	if err := c.tab.Answer(ctx, *c.in.Accept, c.in.PromptText); err != nil {
		return err
	}
	return c.showChanges(ctx)
}

// answerNextDialog keeps a yes from any site with a login but the present one, since the owner has not been asked about those.
func (c *call) answerNextDialog(ctx context.Context) error {
	info, err := c.tab.Info(ctx)
	accept, logins := *c.in.Accept, c.logins()
	if err == nil && accept && outsider.Site(info.URL) != "" {
		err = c.confirmChange(ctx, "accept the next dialog", info.URL, info.URL)
	}
	if err != nil {
		return err
	}
	c.tab.AnswerNext(accept, func(page string) bool {
		return !accept || !logins.has(page) || outsider.Page(page) == outsider.Page(info.URL)
	})
	c.report.note("No dialog is open. The next one in %s gets this answer.", c.tab.id)
	return nil
}
