package driver

import (
	"context"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/chela-agent/chela/internal/tool/browser/cdp"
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

	id string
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
		if slices.ContainsFunc(candidate.popups, func(popup *Tab) bool { return popup.id == e.Frame }) {
			tab = candidate
			break
		}
		if _, hasFrame := candidate.DOM.frameSessions()[e.Frame]; hasFrame || candidate.id == e.Frame {
			tab = candidate
		}
	}
	download := Download{id: e.ID, Name: e.Name, Path: filepath.Join(b.downloadDir, filepath.Base(e.ID))}
	if tab == nil || !tab.Downloads.add(download) {
		b.cancelDownload(e.ID)
		return
	}
	b.downloads[e.ID] = tab.Downloads
}

func (b *Browser) downloadProgressed(_ cdp.Session, e downloadEvent) {
	downloads := b.downloads[e.ID]
	switch {
	case downloads == nil:
	case e.State != "inProgress":
		downloads.ended(e.ID, e.State == "completed")
		delete(b.downloads, e.ID)
	case max(e.Received, e.Total) > MaxDownloadBytes:
		b.cancelDownload(e.ID)
	}
}

// Downloads are those of a tab that are under way, or have not been taken.
type Downloads struct {
	session cdp.Session

	mu   sync.Mutex
	list []Download
}

// add reports false if there is no room for another.
func (d *Downloads) add(download Download) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.list) >= maxDownloads {
		return false
	}
	d.list = append(d.list, download)
	return true
}

func (d *Downloads) ended(id string, complete bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for i := range d.list {
		if d.list[i].id == id {
			d.list[i].Done, d.list[i].Complete = true, complete
		}
	}
}

// Any reports whether there is a download.
func (d *Downloads) Any() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return len(d.list) > 0
}

func (d *Downloads) allDone() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return !slices.ContainsFunc(d.list, func(download Download) bool { return !download.Done })
}

// Await waits, for at most limit, until there is a download, and reports whether there is.
func (d *Downloads) Await(ctx context.Context, limit time.Duration) (bool, error) {
	return poll(ctx, d.session, limit, d.Any)
}

// Take waits, for at most limit, until the downloads have ended, and returns them all. It forgets those that have ended.
func (d *Downloads) Take(ctx context.Context, limit time.Duration) []Download {
	_, _ = poll(ctx, d.session, limit, d.allDone) // Each one says whether it is done.
	d.mu.Lock()
	defer d.mu.Unlock()
	all := slices.Clone(d.list)
	d.list = slices.DeleteFunc(d.list, func(download Download) bool { return download.Done })
	return all
}
