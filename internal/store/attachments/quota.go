package attachments

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/base/textfile"
)

const (
	// KeptDays is how long a file is kept after it last came.
	KeptDays = 30
	day      = 24 * time.Hour
	// leastCharge is what the smallest file counts for, so that a quota also bounds the number of files.
	leastCharge = 256 << 10
)

// quotas are in bytes. Owners and guests have their own, so that no guest can push an owner's file out.
type quotas struct{ owners, guests, guestsInFolder int64 }

var defaultQuotas = quotas{owners: 4 << 30, guests: 1 << 30, guestsInFolder: 200 << 20}

// An entry is the folder of one saved file.
type entry struct {
	dir    string
	guest  bool
	charge int64
	saved  time.Time
}

// isRecent reports whether the file may still be in use, and so is not deleted to make room.
func (e entry) isRecent(now time.Time) bool { return now.Sub(e.saved) < day }

func (e entry) isExpired(now time.Time) bool { return now.Sub(e.saved) > KeptDays*day }

func (e entry) remove() error { return os.RemoveAll(e.dir) }

// list returns the entries of all conversations, oldest first. It skips what cannot be read, as another process may be deleting it.
func list(root string) (entries []entry) {
	for _, folder := range children(root) {
		if filepath.Base(folder) == draftsName {
			continue
		}
		for _, dir := range children(folder) {
			e := entry{dir: dir, guest: strings.HasPrefix(filepath.Base(dir), string(fromGuest))}
			path := append(children(dir), dir)[0] // A crash can leave an entry empty.
			if info, err := os.Lstat(path); err == nil {
				e.charge, e.saved = max(info.Size(), leastCharge), info.ModTime()
				entries = append(entries, e)
			}
		}
	}
	slices.SortFunc(entries, func(a, b entry) int { return a.saved.Compare(b.saved) })
	return entries
}

func children(dir string) (paths []string) {
	found, _ := os.ReadDir(dir)
	for _, child := range found {
		paths = append(paths, filepath.Join(dir, child.Name()))
	}
	return paths
}

// A pool is the entries that share a quota.
type pool struct {
	quota int64
	holds func(entry) bool
	full  Refusal
}

func (f Folder) poolsFor(guest bool) []pool {
	newPool := func(whose string, quota int64, holds func(entry) bool) pool {
		return pool{quota, holds, Refusal(whose + " may take " + textfile.Size(quota) + " in a day, and it does not fit")}
	}
	if !guest {
		return []pool{newPool("attachments", f.quotas.owners, func(e entry) bool { return !e.guest })}
	}
	return []pool{
		newPool("guests' files in this chat", f.quotas.guestsInFolder, func(e entry) bool { return e.guest && filepath.Dir(e.dir) == f.Path() }),
		newPool("guests' files", f.quotas.guests, func(e entry) bool { return e.guest }),
	}
}

// room returns how many bytes the pool can take, once all that may be deleted is.
func (p pool) room(entries []entry, now time.Time) int64 {
	room := p.quota
	for _, e := range entries {
		if p.holds(e) && e.isRecent(now) {
			room -= e.charge
		}
	}
	return room
}

// evict deletes the entries that have expired, and the oldest of each pool that a new file has taken over its quota.
// What cannot be deleted is tried again by [Sweep], which reports it.
func evict(entries []entry, pools []pool, added int64, now time.Time) {
	for _, p := range pools {
		used := added
		for _, e := range entries {
			if p.holds(e) {
				used += e.charge
			}
		}
		entries = slices.DeleteFunc(entries, func(e entry) bool {
			needsRoom := used > p.quota && p.holds(e) && !e.isRecent(now)
			if !needsRoom && !e.isExpired(now) || e.remove() != nil {
				return false
			}
			if p.holds(e) {
				used -= e.charge
			}
			return true
		})
	}
}

// Sweep deletes the files that have expired, and the drafts that a crash has left. It looks at most once a day.
func Sweep(stateDir string, now time.Time) error {
	root := filepath.Join(stateDir, DirName)
	mark := filepath.Join(root, "swept")
	if info, err := os.Stat(mark); err == nil && now.Sub(info.ModTime()).Abs() < day {
		return nil
	}
	if _, err := os.Stat(root); err != nil {
		return nil // No file has come yet.
	}
	errs := []error{os.WriteFile(mark, nil, 0o600), os.Chtimes(mark, now, now)}
	for _, e := range list(root) {
		if e.isExpired(now) {
			errs = append(errs, e.remove())
			_ = os.Remove(filepath.Dir(e.dir)) // This fails unless it was the folder's last.
		}
	}
	for _, draft := range children(filepath.Join(root, draftsName)) {
		if info, err := os.Lstat(draft); err == nil && time.Since(info.ModTime()) > day { // The system sets a draft's time.
			errs = append(errs, os.Remove(draft))
		}
	}
	return errors.Join(errs...)
}
