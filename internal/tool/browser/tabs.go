package browser

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/chela-agent/chela/internal/tool/browser/driver"
)

// A tabSwitcher moves one call among its session's tabs, and tells the model of those that open and close.
type tabSwitcher struct {
	session *session
	report  *report
	timeout time.Duration
}

// use is [session.use] for the call.
func (s tabSwitcher) use(name, ref string) (page, error) {
	t, err := s.session.use(name, ref)
	return page{t, s.timeout}, err
}

// openNew opens an empty tab, which is then the one in use.
func (s tabSwitcher) openNew(ctx context.Context) (page, error) {
	opened, err := s.session.entry.browser.NewTab(ctx)
	if err != nil {
		return page{}, err
	}
	return page{s.adopt(opened), s.timeout}, nil
}

func (s tabSwitcher) adopt(opened *driver.Tab) *tab {
	added, closed := s.session.add(opened)
	if closed != nil {
		s.report.note("Closed %s, as %d tabs are kept.", closed.id, maxTabs)
	}
	return added
}

// adoptLatePopups takes in the tabs that pages have opened between calls. The tab in use stays so, as the call was meant for it.
func (s tabSwitcher) adoptLatePopups() {
	inUse := s.session.current()
	for _, from := range slices.Clone(s.session.tabs) {
		for _, popup := range from.TakePopups() {
			added := s.adopt(popup)
			s.report.note("%s has opened the tab %s; targetId picks it.", from.id, added.id)
		}
	}
	s.session.prune()
	if inUse != nil {
		_, _ = s.session.use(inUse.id, "") // If it has gone, the latest is in use.
	}
}

// follow lets a page settle, and returns the one that is then in use: the same, one that it has opened or, if it has closed its tab,
// the one before. That has no tab if none is left.
func (s tabSwitcher) follow(ctx context.Context, p page) (page, error) {
	const maxHops = 3
	for range maxHops {
		from := p.tab
		err := from.Do(ctx, s.timeout+defaultTimeout, func(ctx context.Context) error { return from.Loader.Settle(ctx, s.timeout) })
		if err != nil && !errors.Is(err, driver.ErrTabClosed) {
			return p, err
		}
		for _, message := range from.Dialogs.TakeMessages() {
			info, _ := from.Info(ctx) // A tab that has closed has no address.
			s.report.quote(info.URL, "answered a dialog: "+message)
		}
		s.session.prune()
		for _, popup := range from.TakePopups() {
			added := s.adopt(popup)
			s.report.note("%s opened the tab %s, which is now in use.", from.id, added.id)
		}
		if err != nil {
			s.report.note("The page closed its tab, %s.", from.id)
		}
		p.tab = s.session.current()
		if p.tab == from || p.tab == nil {
			break
		}
	}
	return p, nil
}

func (s tabSwitcher) close(ctx context.Context, t *tab) error {
	s.session.remove(t)
	s.report.note("Closed %s.", t.id)
	return s.list(ctx)
}

func (s tabSwitcher) list(ctx context.Context) error {
	if len(s.session.tabs) == 0 {
		s.report.note("The browser is running, and no tab is open.")
		return nil
	}
	for _, t := range slices.Backward(s.session.tabs) {
		if _, err := s.report.heading(ctx, t); err != nil {
			return err
		}
	}
	s.report.note("The first is the tab in use; targetId picks another.")
	return nil
}
