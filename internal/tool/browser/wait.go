package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/base/timespan"
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/internal/tool/browser/cdp"
	"github.com/chela-agent/chela/internal/tool/browser/driver"
	"github.com/chela-agent/chela/internal/tool/browser/outline"
)

// wait waits for a time, and then until all of a step's conditions hold.
func wait(ctx context.Context, p page, s step) error {
	const interval = 200 * time.Millisecond
	limit := tool.Duration(float64(s.TimeoutMs), time.Millisecond, p.timeout)
	timespan.Wait(ctx, time.Duration(s.TimeMs)*time.Millisecond)
	deadline := time.Now().Add(limit)
	for {
		unmet, err := query(ctx, p, func(ctx context.Context) (string, error) { return unmetCondition(ctx, p.tab, s) })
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
func unmetCondition(ctx context.Context, t *tab, s step) (string, error) {
	info, err := t.Info(ctx)
	switch {
	case err != nil:
		return "", err
	case s.LoadState != "" && info.Loading:
		return "the page is still loading", nil
	case s.URL != "" && !matchesGlob(s.URL, info.URL):
		return "the tab is not at that url", nil
	}
	if unmet, err := unmetText(ctx, t, s); unmet != "" || err != nil {
		return unmet, err
	}
	if s.Selector != "" {
		e, err := t.DOM.Find(ctx, s.Selector)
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
	return unmetScript(ctx, t, s.Fn)
}

func unmetText(ctx context.Context, t *tab, s step) (string, error) {
	if s.text() == "" && s.TextGone == "" {
		return "", nil
	}
	snapshot, err := t.DOM.Snapshot(ctx, outline.Options{}, nil, t.lastRef)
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

func unmetScript(ctx context.Context, t *tab, script string) (string, error) {
	if script == "" {
		return "", nil
	}
	doc, err := t.DOM.Document(ctx)
	if err != nil {
		return "", err
	}
	value, err := doc.Evaluate(ctx, script, true)
	switch value {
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
