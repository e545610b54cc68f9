package driver

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"github.com/chela-agent/chela/internal/tool/browser/cdp"
	"github.com/chela-agent/chela/internal/tool/browser/outline"
)

const (
	// MaxDownloadBytes is the size at which a download is cancelled.
	MaxDownloadBytes = 500 << 20
	// maxDownloads bounds the downloads of a tab that nobody has taken.
	maxDownloads = 10
)

// A Download is a file that a page has had the browser fetch.
type Download struct {
	Name string // as the site gave it
	Path string
	// Done says that it has ended, and Complete that the file is whole.
	Done, Complete bool
}

func allowDownloads(dir string) command {
	return command{"Browser.setDownloadBehavior", struct {
		Behavior string `json:"behavior"`
		Dir      string `json:"downloadPath"`
		Events   bool   `json:"eventsEnabled"`
	}{"allowAndName", dir, true}}
}

type downloadEvent struct {
	ID       string  `json:"guid"`
	Frame    string  `json:"frameId"`
	Name     string  `json:"suggestedFilename"`
	State    string  `json:"state"`
	Received float64 `json:"receivedBytes"`
	Total    float64 `json:"totalBytes"`
}

func (b *Browser) cancelDownload(id string) {
	sendLater(b.root, command{"Browser.cancelDownload", struct {
		ID string `json:"guid"`
	}{id}})
}

// downloadBegan gives a download to its tab. That of a pop-up goes to the opener, as the browser closes such a pop-up at once.
func (b *Browser) downloadBegan(_ cdp.Session, e downloadEvent) {
	tab := b.lastUsed
	for _, candidate := range b.tabs {
		_, hasFrame := candidate.frames[e.Frame]
		if slices.ContainsFunc(candidate.popups, func(popup *Tab) bool { return popup.id == e.Frame }) {
			tab = candidate
			break
		}
		if hasFrame || candidate.id == e.Frame {
			tab = candidate
		}
	}
	if tab == nil || len(tab.downloads) >= maxDownloads {
		b.cancelDownload(e.ID)
		return
	}
	b.downloads[e.ID] = &Download{Name: e.Name, Path: filepath.Join(b.downloadDir, filepath.Base(e.ID))}
	tab.downloads = append(tab.downloads, b.downloads[e.ID])
}

func (b *Browser) downloadProgressed(_ cdp.Session, e downloadEvent) {
	switch d := b.downloads[e.ID]; {
	case d == nil:
	case e.State != "inProgress":
		d.Done, d.Complete = true, e.State == "completed"
		delete(b.downloads, e.ID)
	case max(e.Received, e.Total) > MaxDownloadBytes:
		b.cancelDownload(e.ID)
	}
}

// HasDownloads reports whether the tab has any that are under way or have not been taken.
func (t *Tab) HasDownloads() bool {
	t.browser.mu.Lock()
	defer t.browser.mu.Unlock()
	return len(t.downloads) > 0
}

// AwaitDownload waits until the tab has a download, and reports whether it has.
func (t *Tab) AwaitDownload(ctx context.Context, limit time.Duration) (bool, error) {
	return t.browser.waitFor(ctx, limit, func() bool { return len(t.downloads) > 0 })
}

// TakeDownloads waits for the tab's downloads to end, for at most limit, and returns them all. It forgets those that have ended.
func (t *Tab) TakeDownloads(ctx context.Context, limit time.Duration) (all []Download) {
	isUnderWay := func(d *Download) bool { return !d.Done }
	_, _ = t.browser.waitFor(ctx, limit, func() bool { return !slices.ContainsFunc(t.downloads, isUnderWay) }) // Done tells.
	t.browser.mu.Lock()
	defer t.browser.mu.Unlock()
	for _, d := range t.downloads {
		all = append(all, *d)
	}
	t.downloads = slices.DeleteFunc(t.downloads, func(d *Download) bool { return d.Done })
	return all
}

type chooserEvent struct {
	Frame string         `json:"frameId"`
	Node  outline.NodeID `json:"backendNodeId"`
}

func (t *Tab) chooserOpened(s cdp.Session, e chooserEvent) {
	t.chooser = &Element{frame: &frame{session: s, id: e.Frame}, node: e.Node}
}

// TakeChooser returns the file input for which the page has asked for files since the last call, waiting for at most limit.
// It returns nil if there is none.
func (t *Tab) TakeChooser(ctx context.Context, limit time.Duration) (*Element, error) {
	var input *Element
	_, err := t.browser.waitFor(ctx, limit, func() bool {
		input, t.chooser = t.chooser, nil
		return input != nil
	})
	if input == nil {
		return nil, err
	}
	input.frame, err = t.findFrame(ctx, input.frame.session, input.frame.id, nil)
	return input, err
}

// IsFileInput reports whether the element takes files itself.
func (e *Element) IsFileInput(ctx context.Context) (is bool, err error) {
	err = e.call(ctx, `function() { return this.localName === "input" && this.type === "file" }`, &is)
	return is, err
}

// SetFiles gives files to a file input. They must exist for as long as the page may send them.
func (e *Element) SetFiles(ctx context.Context, paths []string) error {
	var takesSeveral bool
	if err := e.call(ctx, `function() { return !!this.multiple }`, &takesSeveral); err != nil {
		return err
	}
	if len(paths) > 1 && !takesSeveral {
		return errors.New("that field takes one file")
	}
	return e.frame.session.Call(ctx, "DOM.setFileInputFiles", struct {
		nodeParam
		Files []string `json:"files"`
	}{nodeParam{e.node}, paths}, nil)
}
