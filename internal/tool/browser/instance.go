package browser

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/tool/browser/chrome"
	"github.com/chela-agent/chela/internal/tool/browser/driver"
)

// profileWait is how long another process is given to hand a profile over.
const profileWait = 2 * handOverTime

// An instance is a running browser, with its way to the network and its folders.
type instance struct {
	browser *driver.Browser
	// spare stays open and empty, since a browser forgets its session cookies when its last window closes.
	spare   *driver.Tab
	network *network
	// scratch holds downloads, the copies of uploads, and a temporary profile. It is deleted when the browser ends.
	scratch string
	lock    *profileLock // nil for a temporary profile
	logins  *loginSites  // likewise
}

// A launch is what it takes to start an instance.
type launch struct {
	config  *config.Config
	store   *store.Store
	agent   string
	profile profile
	rules   hostRules
	// onePage says that the browser will end with its first tab.
	onePage bool
}

func (l launch) start(ctx context.Context) (_ *instance, err error) {
	program, err := chrome.Find(l.profile.program)
	if err != nil {
		return nil, err
	}
	in, root := &instance{}, filepath.Join(l.config.StateDir, config.BrowserDir)
	defer func() {
		if err != nil {
			in.close()
		}
	}()
	if in.scratch, err = makeScratch(filepath.Join(root, "scratch")); err != nil {
		return nil, err
	}
	dir := filepath.Join(in.scratch, "profile")
	if l.profile.name != temporaryProfile {
		name := url.QueryEscape(l.agent) + "@" + url.QueryEscape(l.profile.name)
		dir = filepath.Join(root, "profiles", name)
		if in.lock, err = lockProfile(ctx, l.store, name); err != nil {
			return nil, err
		}
		if in.logins, err = openLoginSites(dir, l.profile.headed); err != nil {
			return nil, err
		}
	}
	if in.network, err = startNetwork(l.rules, upstreamOf(l.config, l.profile)); err != nil {
		return nil, err
	}
	options := chrome.Options{
		Program: program, Profile: dir, Proxy: in.network.address, Headed: l.profile.headed, Args: l.profile.args,
		Env: l.config.Env.ForChild(),
	}
	in.browser, err = driver.Start(ctx, options, filepath.Join(in.scratch, "downloads"))
	if err == nil && !l.onePage {
		in.browser.OnVisit(in.logins.noteVisit)
		in.spare, err = in.browser.NewTab(ctx)
	}
	return in, err
}

// makeScratch makes a folder in parent, and deletes those that a crash left there.
func makeScratch(parent string) (string, error) {
	const abandonedAfter = 7 * 24 * time.Hour
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > abandonedAfter {
			_ = os.RemoveAll(filepath.Join(parent, entry.Name())) // The next start tries again.
		}
	}
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return "", err
	}
	return os.MkdirTemp(parent, "")
}

// close ends as much of the instance as has been started.
func (in *instance) close() {
	if in.browser != nil {
		in.saveLogins()
		in.browser.Close()
	}
	if in.network != nil {
		in.network.close()
	}
	if in.lock != nil {
		in.lock.unlock()
	}
	_ = os.RemoveAll(in.scratch) // What is left is deleted by a later start.
}

// saveLogins writes the logins to the profile, unless that is temporary.
func (in *instance) saveLogins() {
	if in.lock != nil && in.spare != nil {
		_ = in.browser.SaveLogins(in.spare) // One that has crashed has lost those since the last time.
	}
}

// isWanted reports whether another process is waiting for the profile.
func (in *instance) isWanted(ctx context.Context) bool {
	if in.lock == nil {
		return false
	}
	wanted, _ := in.lock.store.Locks().Locked(ctx, in.lock.queue) // The next check tries again.
	return wanted
}

// A profileLock keeps a profile to one browser, on whichever machine. Whoever waits for it holds a second lock, which
// is how the holder learns of them.
type profileLock struct {
	store  *store.Store
	queue  string
	unlock func()
}

func lockProfile(ctx context.Context, s *store.Store, name string) (*profileLock, error) {
	ctx, cancel := context.WithTimeout(ctx, profileWait)
	defer cancel()
	lock := &profileLock{store: s, queue: "browser queue " + name}
	leaveQueue, err := s.Locks().Lock(ctx, lock.queue)
	if err == nil {
		defer leaveQueue()
		lock.unlock, err = s.Locks().Lock(ctx, "browser "+name)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("another chela process is working in this browser profile; try again later, "+
			"or use profile %q, which has no logins", temporaryProfile)
	}
	if err != nil {
		return nil, err
	}
	return lock, nil
}
