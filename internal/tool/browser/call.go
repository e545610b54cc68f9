package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/guard/netgate"
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/internal/tool/browser/driver"
)

// defaultTimeout is how long a page may take over one thing.
const defaultTimeout = 30 * time.Second

// A call is one use of the tool.
type call struct {
	run       *tool.Run
	in        input
	maxTokens int
	profile   profile
	rules     hostRules

	session *session
	tab     *tab
	began   time.Time
	report  report
	// scriptActed says that the model's script did more than read.
	scriptActed bool
}

func (c *call) timeout() time.Duration {
	return tool.Duration(float64(c.in.TimeoutMs), time.Millisecond, defaultTimeout)
}

func (c *call) logins() *loginSites { return c.session.entry.logins }

// do runs work in the call's tab. Reading a large page on a slow machine has its time, however short the call's timeout is.
func (c *call) do(ctx context.Context, work func(context.Context) error) error {
	return c.tab.Do(ctx, max(c.timeout(), defaultTimeout), work)
}

// withoutBrowser answers a call that is no reason to start one.
func (c *call) withoutBrowser() (tool.Result, error) {
	switch c.in.Action {
	case "status", "doctor":
		if err := Check(c.run.Config); err != nil {
			return tool.Result{}, err
		}
		return tool.Result{Text: "The browser is ready, and starts with action open."}, nil
	case "profiles":
		return tool.Result{Text: c.profiles()}, nil
	case "tabs", "stop", "close":
		return tool.Result{Text: "No tab is open."}, nil
	}
	return tool.Result{}, errNoTab
}

func (c *call) profiles() string {
	return fmt.Sprintf("Profiles: %s. This call's is %s.", strings.Join(profileNames(c.settings()), ", "), c.profile.name)
}

func (c *call) perform(ctx context.Context) (tool.Result, error) {
	c.began = time.Now()
	c.adoptLatePopups()
	err := c.dropRevoked(ctx)
	if err == nil {
		err = c.dispatch(ctx)
	}
	if dialog, interrupted := errors.AsType[*driver.Dialog](err); interrupted {
		err = c.reportDialog(ctx, dialog)
	}
	if err := c.logins().add(); err != nil {
		c.report.note("Tell the user that chela %v.", err)
	}
	return c.report.result(explainStop(err))
}

// adoptLatePopups takes in the tabs that pages have opened between calls. The tab in use stays so, as the call was meant for it.
func (c *call) adoptLatePopups() {
	inUse := c.session.current()
	for _, from := range slices.Clone(c.session.tabs) {
		for _, popup := range from.TakePopups() {
			c.adopt(popup)
			c.report.note("%s has opened the tab %s; targetId picks it.", from.id, c.tab.id)
		}
	}
	c.session.prune()
	if inUse != nil {
		_, _ = c.session.use(inUse.id, "") // If it has gone, the latest is in use.
	}
}

func (c *call) dispatch(ctx context.Context) (err error) {
	switch c.in.Action {
	case "open", "navigate":
		return c.open(ctx)
	case "tabs", "status", "doctor", "start":
		return c.listTabs(ctx)
	case "profiles":
		c.report.note("%s", c.profiles())
		return nil
	}
	if c.tab, err = c.session.use(c.in.TargetID, c.in.firstRef()); err != nil {
		return err
	}
	if c.in.Action == "close" || c.in.Kind == "close" {
		c.session.remove(c.tab)
		c.report.note("Closed %s.", c.tab.id)
		return c.listTabs(ctx)
	}
	if dialog := c.tab.Dialog(); dialog != nil && c.in.Action != "dialog" {
		c.report.note("Nothing was done.")
		return dialog
	}
	if err := c.renewGrant(ctx); err != nil {
		return err
	}
	return map[string]func(context.Context) error{
		"act": c.act, "dialog": c.answerDialog, "focus": c.focus, "snapshot": c.snapshot, "text": c.text,
		"screenshot": c.screenshot, "pdf": c.pdf, "upload": c.upload, "download": c.download, "waitfordownload": c.download,
		"console": c.logs, "errors": c.logs, "requests": c.logs,
	}[c.in.Action](ctx)
}

func (c *call) listTabs(ctx context.Context) error {
	if len(c.session.tabs) == 0 {
		c.report.note("The browser is running, and no tab is open.")
		return nil
	}
	for _, t := range slices.Backward(c.session.tabs) {
		line, info, err := t.describe(ctx)
		if err != nil {
			return err
		}
		c.report.quote(info.URL, line)
	}
	c.report.note("The first is the tab in use; targetId picks another.")
	return nil
}

func (c *call) open(ctx context.Context) (err error) {
	isNew := c.in.Action == "open" && c.in.TargetID == "" || len(c.session.tabs) == 0
	if isNew {
		opened, err := c.session.entry.browser.NewTab(ctx)
		if err != nil {
			return err
		}
		c.adopt(opened)
	} else if c.tab, err = c.session.use(c.in.TargetID, ""); err != nil {
		return err
	}
	c.tab.label = cmp.Or(c.in.Label, c.tab.label)
	if c.tab.Dialog() != nil {
		_ = c.tab.Answer(ctx, false, "") // Loading the page fails too if the dialog is still there.
	}
	t := c.tab
	isDownload, err := c.load(ctx)
	if err == nil && isDownload {
		err = c.download(ctx)
	} else if err == nil {
		t.seen = driver.Snapshot{}
		err = c.showChanges(ctx)
	}
	_, asks := errors.AsType[*driver.Dialog](err)
	if isNew && (err != nil || isDownload) && !asks && !t.HasDownloads() {
		c.session.remove(t) // It is empty.
	}
	return err
}

func (c *call) adopt(opened *driver.Tab) {
	var closed *tab
	if c.tab, closed = c.session.add(opened); closed != nil {
		c.report.note("Closed %s, as %d tabs are kept.", closed.id, maxTabs)
	}
}

// load loads the call's address. A public name that turns out to lead to the user's own network is asked for as such.
func (c *call) load(ctx context.Context) (isDownload bool, err error) {
	u, err := url.Parse(strings.TrimSpace(c.in.URL))
	if err != nil {
		return false, err
	}
	if u.User != nil {
		if err := c.logins().add(c.in.URL); err != nil {
			return false, err
		}
	}
	to := destinationOf(u)
	if u.Host != "" && c.rules.needsGrant(to) {
		c.letThrough(to)
	}
	isDownload, err = c.navigate(ctx, to)
	if local, ok := errors.AsType[localError](err); ok && local.to.Via == to.Host {
		if err := c.requireGrant(ctx, local.to, c.in.URL); err != nil {
			return false, err
		}
		c.letThrough(local.to)
		c.began = time.Now()
		return c.navigate(ctx, to)
	}
	return isDownload, err
}

func (c *call) navigate(ctx context.Context, to netgate.Destination) (isDownload bool, err error) {
	err = c.tab.Do(ctx, c.timeout(), func(ctx context.Context) error {
		isDownload, err = c.tab.Navigate(ctx, strings.TrimSpace(c.in.URL))
		return err
	})
	_, failed := errors.AsType[driver.LoadError](err)
	if err != nil && !failed {
		return false, err
	}
	info, _ := c.tab.Info(ctx) // Without it, the browser's own words do.
	if failed || info.Status == http.StatusBadGateway {
		err = cmp.Or(c.session.entry.network.failureOf(to, c.began), c.failureAt(info.URL), err)
	}
	if err != nil {
		return false, fmt.Errorf("the page could not be loaded: %w", err)
	}
	return isDownload, nil
}

// failureAt returns why the gate did not connect to an address's host during this call, or nil.
func (c *call) failureAt(address string) error {
	u, err := parsePage(address)
	if err != nil {
		return nil //nolint:nilerr // No connection is made for such an address.
	}
	return c.session.entry.network.failureOf(destinationOf(u), c.began)
}
