// Package driver works a browser as a person would: it opens tabs, reads them as outlines, clicks and types.
// It knows nothing of runs or permissions.
package driver

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/chela-agent/chela/internal/tool/browser/cdp"
	"github.com/chela-agent/chela/internal/tool/browser/chrome"
)

const (
	startTimeout = time.Minute
	closeTimeout = 5 * time.Second
	// replyTimeout is for a call that the browser answers without the page's help.
	replyTimeout = 30 * time.Second
	// maxTabs bounds what pages can open by themselves.
	maxTabs = 40
)

// A Browser is a running browser. It is safe for concurrent use, but each of its tabs serves one caller at a time.
type Browser struct {
	process     *chrome.Process
	conn        *cdp.Conn
	root        cdp.Session
	downloadDir string

	// mu guards these, and the marked fields of each tab. The parts of a tab have their own locks, which are taken after it.
	mu        sync.Mutex
	tabs      []*Tab
	sessions  map[string]*Tab // by the session of the tab or of one of its frames
	lastUsed  *Tab
	downloads map[string]*Downloads // by the id of a download that is under way
	visit     Visit
}

type enabled struct {
	Enabled bool `json:"enabled"`
}

type targetID struct {
	ID string `json:"targetId"`
}

// autoAttach has each new target of some types wait until it has been set up.
func autoAttach(types ...string) command {
	type filter struct {
		Type string `json:"type"`
	}
	filters := make([]filter, len(types))
	for i, name := range types {
		filters[i].Type = name
	}
	return command{"Target.setAutoAttach", struct {
		AutoAttach bool     `json:"autoAttach"`
		Wait       bool     `json:"waitForDebuggerOnStart"`
		Flatten    bool     `json:"flatten"`
		Filter     []filter `json:"filter"`
	}{true, true, true, filters}}
}

// Start starts a browser that has no tab, and puts what it downloads in a folder.
func Start(ctx context.Context, o chrome.Options, downloadDir string) (*Browser, error) {
	process, err := chrome.Start(o)
	if err != nil {
		return nil, err
	}
	b := &Browser{process: process, downloadDir: downloadDir, sessions: map[string]*Tab{}, downloads: map[string]*Downloads{}}
	b.visit = func(string, string) {}
	b.mu.Lock()
	b.conn = cdp.New(process.Out, process.In, b.handle)
	b.root = b.conn.Session("")
	b.mu.Unlock()
	ctx, cancel := context.WithTimeoutCause(ctx, startTimeout, fmt.Errorf("it did not answer within %v", startTimeout))
	defer cancel()
	if err := send(ctx, b.root, autoAttach("page"), allowDownloads(downloadDir)); err != nil {
		process.Stop()
		return nil, fmt.Errorf("%s did not start: %w\n%s", o.Program, err, process.LogTail())
	}
	return b, nil
}

// Done is closed when the browser has stopped, for whatever reason.
func (b *Browser) Done() <-chan struct{} { return b.root.Done() }

// Close has the browser save its profile and end, and kills it if it does not.
func (b *Browser) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	_ = b.root.Call(ctx, "Browser.close", nil, nil) // It may end before it answers.
	b.process.Stop()
}

// NewTab opens an empty tab, in a window of its own so that no other hides it.
func (b *Browser) NewTab(ctx context.Context) (*Tab, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, startTimeout, errors.New("the browser opened no tab in time; stop it, and try again"))
	defer cancel()
	var target targetID
	params := struct {
		URL       string `json:"url"`
		NewWindow bool   `json:"newWindow"`
	}{"about:blank", true}
	b.mu.Lock()
	b.lastUsed = nil // The new tab is nobody's pop-up.
	b.mu.Unlock()
	if err := b.root.Call(ctx, "Target.createTarget", params, &target); err != nil {
		return nil, err
	}
	b.mu.Lock()
	tab := b.tabByID(target.ID) // It is attached before the call is answered.
	for _, other := range b.tabs {
		other.popups = slices.DeleteFunc(other.popups, func(popup *Tab) bool { return popup == tab })
	}
	b.mu.Unlock()
	if tab == nil {
		return nil, fmt.Errorf("the browser has %d tabs, which is the limit; close some", maxTabs)
	}
	select {
	case <-tab.ready:
		return tab, nil
	case <-ctx.Done():
		tab.Close()
		return nil, context.Cause(ctx)
	}
}

func (b *Browser) tabByID(id string) *Tab {
	if i := slices.IndexFunc(b.tabs, func(t *Tab) bool { return t.id == id }); i >= 0 {
		return b.tabs[i]
	}
	return nil
}
