package browser

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/tool/browser/driver"
	"github.com/chela-agent/chela/internal/tool/browser/outline"
)

// usageHint follows the first outline that a conversation gets.
const usageHint = `[e1 Text] is a link, and other controls name their role. Use {action:"act", kind:"click", ref:"e1"}, or kind ` +
	`type{ref,text,submit?}, fill{fields:[{ref,value}]}, select{ref,values}, press{key}, back or wait{text}. ` +
	`Action snapshot{query?,urls?} reads the page again. If the site needs a login, ask the user for it.`

// A reader reports what a page shows, in the form that the call's arguments ask for.
type reader struct {
	in      *input
	report  *report
	pager   pager
	session *session
	// failureAt returns why the gate did not connect to an address's host, or nil.
	failureAt func(address string) error
	// defaultMode is the config's value for the argument mode.
	defaultMode string
	isTemporary bool // The profile keeps no logins.
}

func (r reader) snapshot(ctx context.Context, p page) error {
	within, err := p.optionalElement(ctx, r.in.Ref, cmp.Or(r.in.Selector, r.in.Frame))
	if err != nil {
		return err
	}
	efficient := cmp.Or(r.in.Mode, r.defaultMode) != "" && r.in.Query == "" && (r.in.Mode != "" || r.in.Format == "")
	o := outline.Options{ControlsOnly: r.in.Interactive || efficient, URLs: r.in.URLs}
	snapshot, err := p.snapshot(ctx, o, within)
	if err != nil {
		return err
	}
	// What changes after this is measured against the whole page.
	p.seen = snapshot
	if within != nil || o != (outline.Options{}) {
		if p.seen, err = p.snapshot(ctx, outline.Options{}, nil); err != nil {
			return err
		}
	}
	if r.in.Query != "" {
		all := len(snapshot.Lines)
		snapshot.Lines = outline.Matching(snapshot.Lines, r.in.Query)
		r.report.note("%d of %d lines have all those words.", len(snapshot.Lines), all)
	}
	return r.showSnapshot(ctx, p, snapshot)
}

func (r reader) showSnapshot(ctx context.Context, p page, snapshot driver.Snapshot) error {
	info, err := r.report.heading(ctx, p.tab)
	if err != nil {
		return err
	}
	failure := r.failureAt(info.URL)
	switch {
	case failure != nil && (snapshot.Failed || info.Status == http.StatusBadGateway):
		return fmt.Errorf("the page could not be loaded: %w", failure)
	case snapshot.Failed && !strings.HasPrefix(info.URL, "http"):
		r.report.note("Only web pages can be opened; kind back returns to the one before.")
	case snapshot.Failed && info.Status < http.StatusBadRequest:
		r.report.note("The page could not be loaded: %s.", cmp.Or(info.Failure, "action requests says why"))
	case info.Status >= http.StatusBadRequest:
		r.report.note("The server answered %d %s.", info.Status, http.StatusText(info.Status))
	case info.Loading:
		r.report.note("The page is still loading.")
	case len(snapshot.Lines) == 0 && r.in.Query == "":
		r.report.note("The page shows no text and no control.")
	}
	if err := r.pager.quoteFrom(info.URL, snapshot.Lines, "snapshot"); err != nil {
		return err
	}
	if !r.session.hasUsageHint && len(snapshot.Lines) > 0 {
		r.session.hasUsageHint = true
		r.report.note("%s", usageHint)
		if r.isTemporary {
			r.report.note("This browser has none of the owner's logins, and keeps none.")
		}
	}
	return nil
}

// changes reports how a page differs from what the model last saw of it. With notesNoChange, it also says so if it does not.
func (r reader) changes(ctx context.Context, p page, notesNoChange bool) error {
	now, err := p.snapshot(ctx, outline.Options{}, nil)
	if err != nil {
		return err
	}
	before := p.seen
	p.seen = now
	if now.Document != before.Document {
		p.upload, p.chooser = nil, nil
	}
	changes := outline.Changes(before.Lines, now.Lines)
	if now.Document != before.Document || len(changes) > len(now.Lines) {
		return r.showSnapshot(ctx, p, now)
	}
	info, err := r.report.heading(ctx, p.tab)
	if len(changes) == 0 && notesNoChange {
		r.report.note("Done. The page's text and controls have not changed.")
	}
	shown := r.pager.quotePart(info.URL, changes, 0)
	if shown < len(changes) {
		r.report.note("[%d more lines changed; action snapshot has them]", len(changes)-shown)
	}
	return err
}

func (r reader) text(ctx context.Context, p page) error {
	e, err := p.elementOrDocument(ctx, r.in.step)
	if err != nil {
		return err
	}
	text, err := query(ctx, p, e.Text)
	if err != nil {
		return err
	}
	info, err := r.report.heading(ctx, p.tab)
	if err != nil {
		return err
	}
	lines := slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
	return r.pager.quoteFrom(info.URL, lines, "text")
}

func (r reader) log(ctx context.Context, p page, log *driver.Log) error {
	const defaultEntries = 50
	entries := outline.Matching(log.Read(r.in.Clear), r.in.Query)
	entries = slices.DeleteFunc(entries, func(entry string) bool { return !strings.HasPrefix(entry, strings.ToLower(r.in.Level)) })
	slices.Reverse(entries)
	info, err := r.report.heading(ctx, p.tab)
	shown := r.pager.quotePart(info.URL, entries[:min(len(entries), cmp.Or(r.in.Limit, defaultEntries))], 0)
	r.report.note("%d of %d entries, the latest first.", shown, len(entries))
	return err
}
