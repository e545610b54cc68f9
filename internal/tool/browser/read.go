package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/internal/tool/browser/driver"
	"github.com/chela-agent/chela/internal/tool/browser/outline"
)

const (
	// defaultChars is how much of a page one result holds, unless the call asks for more.
	defaultChars = 10_000
	// framingTokens is the room for what goes round that.
	framingTokens = 400
)

const lesson = `[e1 Text] is a link, and other controls name their role. Use {action:"act", kind:"click", ref:"e1"}, or kind ` +
	`type{ref,text,submit?}, fill{fields:[{ref,value}]}, select{ref,values}, press{key}, back or wait{text}. ` +
	`Action snapshot{query?,urls?} reads the page again. If the site needs a login, ask the user for it.`

// heading starts the report with the line that names the tab's page, and says if that is an error's.
func (c *call) heading(ctx context.Context) (driver.Info, error) {
	line, info, err := c.tab.describe(ctx)
	if err != nil {
		return info, err
	}
	c.report.quote(info.URL, line)
	return info, nil
}

// quotePart quotes as many of the lines from first on as fit, and returns the index of the next.
func (c *call) quotePart(address string, lines []string, first int) (next int) {
	rest := lines[first:min(len(lines), first+min(cmp.Or(c.in.Limit, len(lines)), len(lines)))]
	if len(rest) == 0 {
		return first
	}
	text := fmt.Sprintf("%.*s", min(cmp.Or(c.in.MaxChars, defaultChars), 1e6), strings.Join(rest, "\n"))
	text = tool.Fit(text, max(c.maxTokens-framingTokens, c.maxTokens/2))
	whole := 0
	for size := -1; whole < len(rest) && size+1+len(rest[whole]) <= len(text); whole++ {
		size += 1 + len(rest[whole])
	}
	if whole == 0 { // One line is too long.
		c.report.quote(address, text+"…")
		return first + 1
	}
	c.report.quote(address, rest[:whole]...)
	return first + whole
}

// quoteFrom quotes lines from the call's offset, and says how an action gets the rest.
func (c *call) quoteFrom(address string, lines []string, action string) error {
	first := max(c.in.Offset, 1) - 1
	if first > 0 && first >= len(lines) {
		return fmt.Errorf("offset %d is past the last line, %d", c.in.Offset, len(lines))
	}
	if next := c.quotePart(address, lines, first); next < len(lines) {
		more := ""
		if action == "snapshot" {
			more = ", or a query finds lines"
		}
		c.report.note("[lines %d-%d of %d; action %s with offset %d has the rest%s]", first+1, next, len(lines), action, next+1, more)
	}
	return nil
}

func (c *call) takeSnapshot(ctx context.Context, o outline.Options, within *driver.Element) (snapshot driver.Snapshot, err error) {
	err = c.do(ctx, func(ctx context.Context) error {
		snapshot, err = c.tab.Snapshot(ctx, o, within, &c.session.lastRef)
		return err
	})
	return snapshot, err
}

func (c *call) snapshot(ctx context.Context) error {
	within, err := c.optionalElement(ctx, c.in.Ref, cmp.Or(c.in.Selector, c.in.Frame))
	if err != nil {
		return err
	}
	efficient := cmp.Or(c.in.Mode, c.settings().SnapshotMode) != "" && c.in.Query == "" && (c.in.Mode != "" || c.in.Format == "")
	o := outline.Options{ControlsOnly: c.in.Interactive || efficient, URLs: c.in.URLs}
	snapshot, err := c.takeSnapshot(ctx, o, within)
	if err != nil {
		return err
	}
	// What changes after this is measured against the whole page.
	c.tab.seen = snapshot
	if within != nil || o != (outline.Options{}) {
		if c.tab.seen, err = c.takeSnapshot(ctx, outline.Options{}, nil); err != nil {
			return err
		}
	}
	if c.in.Query != "" {
		all := len(snapshot.Lines)
		snapshot.Lines = outline.Matching(snapshot.Lines, c.in.Query)
		c.report.note("%d of %d lines have all those words.", len(snapshot.Lines), all)
	}
	return c.showSnapshot(ctx, snapshot)
}

func (c *call) showSnapshot(ctx context.Context, snapshot driver.Snapshot) error {
	info, err := c.heading(ctx)
	if err != nil {
		return err
	}
	switch failure := c.failureAt(info.URL); {
	case failure != nil && (snapshot.Failed || info.Status == http.StatusBadGateway):
		return fmt.Errorf("the page could not be loaded: %w", failure)
	case snapshot.Failed && !strings.HasPrefix(info.URL, "http"):
		c.report.note("Only web pages can be opened; kind back returns to the one before.")
	case snapshot.Failed && info.Status < http.StatusBadRequest:
		c.report.note("The page could not be loaded: %s.", cmp.Or(info.Failure, "action requests says why"))
	case info.Status >= http.StatusBadRequest:
		c.report.note("The server answered %d %s.", info.Status, http.StatusText(info.Status))
	case info.Loading:
		c.report.note("The page is still loading.")
	case len(snapshot.Lines) == 0 && c.in.Query == "":
		c.report.note("The page shows no text and no control.")
	}
	if err := c.quoteFrom(info.URL, snapshot.Lines, "snapshot"); err != nil {
		return err
	}
	if !c.session.taught && len(snapshot.Lines) > 0 {
		c.session.taught = true
		c.report.note("%s", lesson)
		if c.profile.name == temporaryProfile {
			c.report.note("This browser has none of the owner's logins, and keeps none.")
		}
	}
	return nil
}

func (c *call) focus(ctx context.Context) error {
	if err := c.do(ctx, c.tab.Show); err != nil {
		return err
	}
	return c.snapshot(ctx)
}

// showChanges waits for the page to settle, and reports what has happened since the model last saw it.
func (c *call) showChanges(ctx context.Context) error {
	if err := c.followTabs(ctx); err != nil || c.tab == nil {
		return err
	}
	if err := c.serveChooser(ctx); err != nil {
		return err
	}
	notes := len(c.report.notes)
	c.saveDownloads(ctx, downloadPatience)
	now, err := c.takeSnapshot(ctx, outline.Options{}, nil)
	if err != nil {
		return err
	}
	before := c.tab.seen
	c.tab.seen = now
	if now.Document != before.Document {
		c.tab.upload, c.tab.chooser = nil, nil
	}
	changes := outline.Changes(before.Lines, now.Lines)
	if now.Document != before.Document || len(changes) > len(now.Lines) {
		return c.showSnapshot(ctx, now)
	}
	info, err := c.heading(ctx)
	if len(changes) == 0 && len(c.report.notes) == notes {
		c.report.note("Done. The page's text and controls have not changed.")
	} else if next := c.quotePart(info.URL, changes, 0); next < len(changes) {
		c.report.note("[%d more lines changed; action snapshot has them]", len(changes)-next)
	}
	return err
}

// followTabs lets the tab settle. It moves on to a tab that the page has opened or, if the page has closed its own, to the one before.
func (c *call) followTabs(ctx context.Context) error {
	const maxHops = 3
	for range maxHops {
		err := c.tab.Do(ctx, c.timeout()+defaultTimeout, func(ctx context.Context) error { return c.tab.Settle(ctx, c.timeout()) })
		if err != nil && !errors.Is(err, driver.ErrTabClosed) {
			return err
		}
		from := c.tab
		for _, message := range from.TakeMessages() {
			info, _ := from.Info(ctx) // A tab that has closed has no address.
			c.report.quote(info.URL, "answered a dialog: "+message)
		}
		c.session.prune()
		for _, popup := range from.TakePopups() {
			c.adopt(popup)
			c.report.note("%s opened the tab %s, which is now in use.", from.id, c.tab.id)
		}
		if err != nil {
			c.report.note("The page closed its tab, %s.", from.id)
		}
		c.tab = c.session.current()
		if c.tab == from || c.tab == nil {
			break
		}
	}
	return nil
}

func (c *call) text(ctx context.Context) error {
	var text string
	err := c.do(ctx, func(ctx context.Context) error {
		e, err := c.elementOrDocument(ctx, c.in.step)
		if err == nil {
			text, err = e.Text(ctx)
		}
		return err
	})
	if err != nil {
		return err
	}
	info, err := c.heading(ctx)
	if err != nil {
		return err
	}
	lines := slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
	return c.quoteFrom(info.URL, lines, "text")
}

func (c *call) logs(ctx context.Context) error {
	const defaultEntries = 50
	var entries []string
	c.tab.WithLogs(func(logs *driver.Logs) {
		log := map[string]*[]string{"console": &logs.Console, "errors": &logs.Errors, "requests": &logs.Requests}[c.in.Action]
		entries = outline.Matching(*log, c.in.Query)
		if c.in.Clear {
			*log = nil
		}
	})
	entries = slices.DeleteFunc(entries, func(entry string) bool { return !strings.HasPrefix(entry, strings.ToLower(c.in.Level)) })
	slices.Reverse(entries)
	info, err := c.heading(ctx)
	shown := c.quotePart(info.URL, entries[:min(len(entries), cmp.Or(c.in.Limit, defaultEntries))], 0)
	c.report.note("%d of %d entries, the latest first.", shown, len(entries))
	return err
}
