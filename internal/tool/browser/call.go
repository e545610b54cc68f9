package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/chela-agent/chela/internal/guard/approval"
	"github.com/chela-agent/chela/internal/guard/outsider"
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/internal/tool/browser/cdp"
	"github.com/chela-agent/chela/internal/tool/browser/driver"
)

const (
	// downloadWait is how long any action waits for a download that it has started.
	downloadWait = 10 * time.Second
	// chooserWait is how long a page may take to ask for files after a click.
	chooserWait = 3 * time.Second
)

// A call is one use of the tool in a running browser. It leads its parts through the actions that take several of them.
type call struct {
	in      *input
	session *session
	report  *report
	// profiles is the answer to the action of that name.
	profiles string

	addresses addressGuard
	guard     actGuard
	tabs      tabSwitcher
	navigator *navigator
	steps     *stepRunner
	reader    reader
	saver     saver
	uploader  uploader
}

func newCall(run *tool.Run, in *input, maxTokens int, s *session, addresses addressGuard, p profile) *call {
	settings, browser, out := run.Config.Browser.Value, s.entry.instance, &report{maxTokens: maxTokens}
	guard := actGuard{run: run, logins: browser.logins, clicksForFile: in.Action != "act"}
	nav := &navigator{guard: addresses, hosts: &s.hosts, network: browser.network, logins: browser.logins, since: time.Now()}
	return &call{
		in: in, session: s, report: out, addresses: addresses, guard: guard, navigator: nav, profiles: describeProfiles(settings, p),
		tabs:  tabSwitcher{session: s, report: out, timeout: in.timeout()},
		steps: &stepRunner{guard: guard, report: out, allowsScripts: settings.Evaluate, batchSize: len(in.Actions)},
		reader: reader{
			in: in, report: out, session: s, failureAt: nav.failureAt,
			pager:       pager{report: out, offset: in.Offset, limit: in.Limit, maxChars: in.MaxChars},
			defaultMode: settings.SnapshotMode, isTemporary: p.name == temporaryProfile,
		},
		saver:    saver{run: run, report: out, path: in.Path},
		uploader: uploader{env: run.Env, guard: guard, report: out, scratch: browser.scratch},
	}
}

func (c *call) perform(ctx context.Context, grants *approval.Granter) (tool.Result, error) {
	c.tabs.adoptLatePopups()
	err := c.session.hosts.dropRevoked(ctx, grants)
	if err == nil {
		err = c.dispatch(ctx)
	}
	if dialog, interrupted := errors.AsType[*driver.Dialog](err); interrupted {
		err = c.report.dialog(ctx, c.session.current(), dialog)
	}
	if err := c.session.entry.logins.save(); err != nil {
		c.report.note("Tell the user that chela %v.", err)
	}
	if errors.Is(err, cdp.ErrClosed) {
		err = fmt.Errorf("%w, and its tabs are gone; open the page again, which starts it anew", cdp.ErrClosed)
	}
	return c.report.result(err)
}

func (c *call) dispatch(ctx context.Context) error {
	switch c.in.Action {
	case "open", "navigate":
		return c.open(ctx)
	case "tabs", "status", "doctor", "start":
		return c.tabs.list(ctx)
	case "profiles":
		c.report.note("%s", c.profiles)
		return nil
	}
	p, err := c.tabs.use(c.in.TargetID, c.in.firstRef())
	if err != nil {
		return err
	}
	if c.in.Action == "close" || c.in.Kind == "close" {
		return c.tabs.close(ctx, p.tab)
	}
	if dialog := p.Dialogs.Current(); dialog != nil && c.in.Action != "dialog" {
		c.report.note("Nothing was done.")
		return dialog
	}
	if slices.Contains([]string{"act", "dialog", "upload", "download"}, c.in.Action) {
		if err := c.addresses.renewGrant(ctx, &c.session.hosts, p.tab); err != nil {
			return err
		}
	}
	return c.dispatchOn(ctx, p)
}

// dispatchOn does an action that works on an open page.
func (c *call) dispatchOn(ctx context.Context, p page) error {
	switch c.in.Action {
	case "act":
		return c.act(ctx, p)
	case "dialog":
		return c.answerDialog(ctx, p)
	case "upload":
		return c.upload(ctx, p)
	case "download", "waitfordownload":
		return c.download(ctx, p)
	case "screenshot":
		return c.screenshot(ctx, p)
	case "pdf":
		return c.saver.pdf(ctx, p)
	case "focus":
		if err := p.read(ctx, p.Screen.Show); err != nil {
			return err
		}
		return c.reader.snapshot(ctx, p)
	case "snapshot":
		return c.reader.snapshot(ctx, p)
	case "text":
		return c.reader.text(ctx, p)
	case "console":
		return c.reader.log(ctx, p, &p.Logs.Console)
	case "errors":
		return c.reader.log(ctx, p, &p.Logs.Errors)
	case "requests":
		return c.reader.log(ctx, p, &p.Logs.Requests)
	}
	return fmt.Errorf("there is no action %q", c.in.Action)
}

func (c *call) open(ctx context.Context) (err error) {
	var p page
	isNew := c.in.Action == "open" && c.in.TargetID == "" || len(c.session.tabs) == 0
	if isNew {
		p, err = c.tabs.openNew(ctx)
	} else {
		p, err = c.tabs.use(c.in.TargetID, "")
	}
	if err != nil {
		return err
	}
	p.label = cmp.Or(c.in.Label, p.label)
	if p.Dialogs.Current() != nil {
		_ = p.Dialogs.Answer(ctx, false, "") // Loading the page fails too if the dialog is still there.
	}
	isDownload, err := c.navigator.load(ctx, p, c.in.URL)
	if err == nil && isDownload {
		err = c.download(ctx, p)
	} else if err == nil {
		p.seen = driver.Snapshot{}
		err = c.showChanges(ctx, p)
	}
	_, asks := errors.AsType[*driver.Dialog](err)
	if isNew && (err != nil || isDownload) && !asks && !p.Downloads.Any() {
		c.session.remove(p.tab) // It is empty.
	}
	return err
}

// act does a step or a batch, and reports what changed.
func (c *call) act(ctx context.Context, p page) error {
	s := c.in.step
	switch {
	case len(c.in.Actions) > 1:
		return c.batch(ctx, p)
	case len(c.in.Actions) == 1:
		s = c.in.Actions[0]
	}
	if err := c.steps.do(ctx, p, s); err != nil && !errors.Is(err, driver.ErrTabClosed) {
		return err
	}
	if s.Kind == "evaluate" && !c.steps.scriptActed && p.Err() == nil {
		return nil
	}
	return c.showChanges(ctx, p)
}

func (c *call) batch(ctx context.Context, p page) error {
	if err := c.steps.askAhead(ctx, p, c.in.Actions); err != nil {
		return err
	}
	failures := c.steps.doAll(ctx, p, c.in.Actions, c.in.StopOnError == nil || *c.in.StopOnError)
	if dialog := p.Dialogs.Current(); dialog != nil {
		return errors.Join(failures, c.report.dialog(ctx, p.tab, dialog))
	}
	return errors.Join(failures, c.showChanges(ctx, p))
}

func (c *call) answerDialog(ctx context.Context, p page) error {
	dialog, accept, text := p.Dialogs.Current(), *c.in.Accept, c.in.PromptText
	if dialog == nil && text != "" {
		return errors.New("no dialog is open; do what opens it first, and then answer it")
	}
	if dialog == nil {
		isFor, err := c.guard.confirmNextAnswer(ctx, p, accept)
		if err != nil {
			return err
		}
		p.Dialogs.AnswerNext(accept, isFor)
		c.report.note("No dialog is open. The next one in %s gets this answer.", p.id)
		return nil
	}
	if err := c.guard.confirmAnswer(ctx, p, dialog, accept, text); err != nil {
		return err
	}
	if err := p.Dialogs.Answer(ctx, accept, text); err != nil {
		return err
	}
	return c.showChanges(ctx, p)
}

func (c *call) screenshot(ctx context.Context, p page) error {
	e, err := p.optionalElement(ctx, c.in.Ref, c.in.Selector)
	if err != nil {
		return err
	}
	if e != nil && c.in.FullPage {
		return errors.New("a screenshot is of the full page or of one element, and not both")
	}
	if err := c.guard.noteScreenshot(ctx, p); err != nil {
		return err
	}
	return c.saver.screenshot(ctx, p, driver.Shot{Format: cmp.Or(c.in.Type, "png"), FullPage: c.in.FullPage, Element: e})
}

// download clicks what the call names, if anything, and waits for the file.
func (c *call) download(ctx context.Context, p page) error {
	if c.in.Action == "download" {
		if err := c.steps.do(ctx, p, c.in.click()); err != nil {
			return err
		}
	}
	began, err := p.Downloads.Await(ctx, p.timeout)
	if err != nil {
		return err
	}
	if !began {
		return errors.Join(fmt.Errorf("no download began within %v", p.timeout), c.showChanges(ctx, p))
	}
	c.saver.downloads(ctx, p.tab, p.timeout)
	info, err := p.Info(ctx)
	c.report.source = outsider.Page(cmp.Or(c.in.URL, info.URL)) // The site chose the file's name.
	return err
}

// upload gives files to the field that the call names, or that the page has asked for. If there is none, they wait for one.
func (c *call) upload(ctx context.Context, p page) error {
	files, err := c.uploader.prepare(ctx, c.in.Paths)
	if err != nil {
		return err
	}
	input, err := c.fileInput(ctx, p)
	if err != nil {
		return err
	}
	if input == nil {
		p.upload = files
		c.report.note("Nothing is uploaded yet. Now click what asks for a file, and it gets these.")
		return nil
	}
	if err := c.uploader.give(ctx, p, input, files); err != nil {
		return err
	}
	return c.showChanges(ctx, p)
}

// fileInput returns the field that the call is for, or nil. It clicks an element that is not itself such a field.
func (c *call) fileInput(ctx context.Context, p page) (*driver.Element, error) {
	e, err := p.optionalElement(ctx, c.in.Ref, c.in.Selector)
	if err != nil || e == nil {
		return p.chooser, err
	}
	isFileInput, err := query(ctx, p, e.IsFileInput)
	if err != nil || isFileInput {
		return e, err
	}
	if err := c.steps.do(ctx, p, c.in.click()); err != nil {
		return nil, err
	}
	e, err = p.takeChooser(ctx, chooserWait)
	if err == nil && e == nil {
		return nil, errors.Join(errors.New("it was clicked, and the page did not ask for a file"), c.showChanges(ctx, p))
	}
	return e, err
}

// showChanges waits for the page to settle, and reports what has happened since the model last saw it.
func (c *call) showChanges(ctx context.Context, p page) error {
	p, err := c.tabs.follow(ctx, p)
	if err != nil || p.tab == nil {
		return err
	}
	gaveFiles, err := c.uploader.serveChooser(ctx, p)
	if gaveFiles {
		p, err = c.tabs.follow(ctx, p)
	}
	if err != nil || p.tab == nil {
		return err
	}
	downloads := c.saver.downloads(ctx, p.tab, downloadWait)
	return c.reader.changes(ctx, p, downloads == 0)
}
