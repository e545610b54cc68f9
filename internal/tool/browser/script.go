package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/base/timespan"
	"github.com/chela-agent/chela/internal/base/tokens"
	"github.com/chela-agent/chela/internal/guard/outsider"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/internal/tool/browser/cdp"
	"github.com/chela-agent/chela/internal/tool/browser/driver"
	"github.com/chela-agent/chela/internal/tool/browser/outline"
)

const errNoScripts policy.Refusal = "fn is refused by browser.evaluateEnabled; use snapshot, text and the other kinds"

// evaluate runs the model's script. One that only reads is harmless. Any other can send anything anywhere, with the site's login,
// so it is put to the guard whichever the site is.
func (c *call) evaluate(ctx context.Context, s step) error {
	if !c.settings().Evaluate {
		return errNoScripts
	}
	e, err := c.elementOrDocument(ctx, s)
	if err != nil {
		return err
	}
	value, err := c.runScript(ctx, e, s.Fn, true)
	if errors.Is(err, driver.ErrSideEffect) {
		act := outsider.Act{
			What: "run this script in " + outsider.Page(e.Site()), Detail: s.Fn,
			Instead: "A script that only reads needs no yes, and the kinds click, press (PageDown scrolls) and scrollIntoView seldom do.",
		}
		if err := c.run.Outsiders(toolName).Confirm(ctx, act); err != nil {
			return err
		}
		if err := c.noteSignIn(ctx, e.Site()); err != nil {
			return err
		}
		c.scriptActed = true
		value, err = c.runScript(ctx, e, s.Fn, false)
	}
	if err != nil {
		return err
	}
	value = tool.Clip(value, c.maxTokens/(2+2*len(c.in.Actions)))
	c.maxTokens -= tokens.Estimate(value)
	c.report.quote(e.Site(), "result: "+value)
	return nil
}

func (c *call) runScript(ctx context.Context, e *driver.Element, script string, readOnly bool) (value string, err error) {
	err = c.tab.Do(ctx, c.timeout(), func(ctx context.Context) error {
		value, err = e.Evaluate(ctx, script, readOnly)
		return err
	})
	return value, err
}

// wait waits for a time, and then until all of a step's conditions hold.
func (c *call) wait(ctx context.Context, s step) error {
	const interval = 200 * time.Millisecond
	if s.Fn != "" && !c.settings().Evaluate {
		return errNoScripts
	}
	limit := tool.Duration(float64(s.TimeoutMs), time.Millisecond, c.timeout())
	timespan.Wait(ctx, time.Duration(s.TimeMs)*time.Millisecond)
	for deadline := time.Now().Add(limit); ; {
		var unmet string
		err := c.do(ctx, func(ctx context.Context) (err error) {
			unmet, err = c.unmetCondition(ctx, s)
			return err
		})
		_, betweenPages := errors.AsType[*cdp.Error](err)
		switch {
		case errors.Is(err, driver.ErrSideEffect):
			return errors.New("the fn of wait may only read the page")
		case err != nil && !betweenPages:
			return err
		case err == nil && unmet == "":
			return nil
		case time.Now().After(deadline):
			return fmt.Errorf("after %v, %s", limit, cmp.Or(unmet, "the page is still loading"))
		case !timespan.Wait(ctx, interval):
			return context.Cause(ctx)
		}
	}
}

// unmetCondition describes the first condition of a wait that does not hold, or returns "".
func (c *call) unmetCondition(ctx context.Context, s step) (string, error) {
	info, err := c.tab.Info(ctx)
	switch {
	case err != nil:
		return "", err
	case s.LoadState != "" && info.Loading:
		return "the page is still loading", nil
	case s.URL != "" && !matchesGlob(s.URL, info.URL):
		return "the tab is not at that url", nil
	}
	if unmet, err := c.unmetText(ctx, s); unmet != "" || err != nil {
		return unmet, err
	}
	if s.Selector != "" {
		e, err := c.tab.Find(ctx, s.Selector)
		visible := false
		if err == nil {
			visible, err = e.IsVisible(ctx)
		}
		if errors.Is(err, driver.ErrNoMatch) || err == nil && !visible {
			return "nothing that is displayed matches the selector", nil
		}
		if err != nil {
			return "", err
		}
	}
	return c.unmetScript(ctx, s.Fn)
}

func (c *call) unmetText(ctx context.Context, s step) (string, error) {
	if s.text() == "" && s.TextGone == "" {
		return "", nil
	}
	snapshot, err := c.tab.Snapshot(ctx, outline.Options{}, nil, &c.session.lastRef)
	shown := strings.ToLower(strings.Join(snapshot.Lines, " "))
	switch {
	case err != nil:
		return "", err
	case !strings.Contains(shown, strings.ToLower(s.text())):
		return "the page does not show that text", nil
	case s.TextGone != "" && strings.Contains(shown, strings.ToLower(s.TextGone)):
		return "the page still shows that text", nil
	}
	return "", nil
}

func (c *call) unmetScript(ctx context.Context, script string) (string, error) {
	if script == "" {
		return "", nil
	}
	doc, err := c.tab.Document(ctx)
	if err != nil {
		return "", err
	}
	switch value, err := doc.Evaluate(ctx, script, true); value {
	case "", "false", "null", "undefined", "0", `""`:
		return "fn is not true", err
	}
	return "", nil
}

// matchesGlob reports whether an address has a pattern in it, in which * stands for anything.
func matchesGlob(pattern, address string) bool {
	for part := range strings.SplitSeq(pattern, "*") {
		_, rest, found := strings.Cut(address, part)
		if !found {
			return false
		}
		address = rest
	}
	return true
}
