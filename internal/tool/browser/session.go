package browser

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/chela-agent/chela/internal/tool/browser/driver"
)

// maxTabs is how many tabs a conversation keeps. The one that it used longest ago makes room.
const maxTabs = 8

// A session is what one conversation has open in a browser. Conversations share the logins, and cannot see each other's tabs.
type session struct {
	entry        *entry
	conversation string

	// The pool's lock guards these two.
	users    int
	lastUsed time.Time

	// working is held for the length of a call, and guards the rest.
	working          sync.Mutex
	tabs             []*tab // the one in use last
	lastTab, lastRef int
	hosts            localHosts
	// hasUsageHint says that the model has been told how to act on a page.
	hasUsageHint bool
}

// A tab is a driver's tab, with what the model has been shown of it.
type tab struct {
	*driver.Tab
	id, label string
	lastRef   *int // the session's
	seen      driver.Snapshot
	// upload is waiting for the page to ask for files, and chooser is a field that is waiting for files.
	upload  *upload
	chooser *driver.Element
}

func (s *session) close() {
	for _, t := range s.tabs {
		t.Close()
	}
	s.tabs = nil
	s.hosts.dropAll()
}

// add makes a new tab the one in use, and returns any that was closed to make room.
func (s *session) add(opened *driver.Tab) (added, closed *tab) {
	s.lastTab++
	added = &tab{Tab: opened, id: "t" + strconv.Itoa(s.lastTab), lastRef: &s.lastRef}
	s.tabs = append(s.tabs, added)
	if len(s.tabs) > maxTabs {
		closed = s.tabs[0]
		s.remove(closed)
	}
	return added, closed
}

func (s *session) remove(t *tab) {
	t.Close()
	s.tabs = slices.DeleteFunc(s.tabs, func(other *tab) bool { return other == t })
}

// prune forgets the tabs that have crashed or closed.
func (s *session) prune() {
	s.tabs = slices.DeleteFunc(s.tabs, func(t *tab) bool { return t.Err() != nil })
}

// current returns the tab in use, or nil.
func (s *session) current() *tab {
	if len(s.tabs) == 0 {
		return nil
	}
	return s.tabs[len(s.tabs)-1]
}

// use makes a tab the one in use: that with an id or label, or else that which has a ref, or else the one that is already.
func (s *session) use(name, ref string) (*tab, error) {
	at := slices.IndexFunc(s.tabs, func(t *tab) bool {
		if name == "" {
			return t.DOM.HasRef(ref)
		}
		return t.id == name || t.label == name
	})
	switch {
	case len(s.tabs) == 0:
		return nil, errNoTab
	case at < 0 && name != "":
		ids := make([]string, len(s.tabs))
		for i, t := range s.tabs {
			ids[i] = t.id
		}
		return nil, fmt.Errorf("there is no tab %.40q, only %s", name, strings.Join(ids, ", "))
	case at >= 0:
		t := s.tabs[at]
		s.tabs = append(slices.Delete(s.tabs, at, at+1), t)
	}
	return s.current(), nil
}
