package memory

import (
	"context"
	"database/sql"
	"path"
	"slices"
	"strings"
)

// update brings the index into line with the listed files, reading only those that may have changed.
func (x *index) update(ctx context.Context, notes Notes, files []file) (changed bool, err error) {
	known := make(map[string]int, len(x.catalog))
	for i := range x.catalog {
		known[x.catalog[i].path] = i
	}
	u := newUpdater(x)
	var stale []file
	for _, f := range files {
		if i, ok := known[f.path]; ok && f.stamp != unsettled && f.stamp == x.catalog[i].stamp {
			u.kept[i] = true
		} else {
			stale = append(stale, f)
		}
	}
	slices.SortFunc(stale, func(a, b file) int { return strings.Compare(a.path, b.path) })
	for _, f := range stale {
		if ctx.Err() != nil {
			return false, ctx.Err()
		}
		if err := u.read(notes, f, known); err != nil {
			return false, err
		}
	}
	if !u.changed && !slices.Contains(u.kept, false) {
		return false, nil
	}
	return true, u.finish()
}

type updater struct {
	*index
	kept    []bool // for each of the catalog's entries
	added   catalog
	nextID  int
	changed bool

	addPassage, addWords *sql.Stmt
}

func newUpdater(x *index) *updater {
	return &updater{index: x, kept: make([]bool, len(x.catalog)), nextID: x.catalog.nextID()}
}

func (u *updater) read(notes Notes, f file, known map[string]int) error {
	passages, warning, err := notes.passages(f.path)
	if err != nil { // The error may pass without the file changing, so it is read again next time.
		f.stamp, warning = unsettled, "skipped: "+err.Error()
	}
	e := entry{file: f, period: periodInName(f.path), warning: warning, firstID: u.nextID, passages: len(passages)}
	for _, p := range passages {
		e.digest = (e.digest+uint64(p.firstLine))*0x9E3779B97F4A7C15 + digest(p.text)
	}
	if i, ok := known[f.path]; ok && u.catalog[i].digest == e.digest {
		e.firstID = u.catalog[i].firstID
		u.changed = u.changed || u.catalog[i] != e
		u.catalog[i], u.kept[i] = e, true
		return nil
	}
	u.added, u.changed = append(u.added, e), true
	// A note's name counts among the words of its first passage.
	_, name, _ := strings.Cut(strings.TrimSuffix(f.path, path.Ext(f.path)), "/")
	for _, p := range passages {
		if err := u.insert(p, name); err != nil {
			return err
		}
		name = ""
	}
	return nil
}

func (u *updater) insert(p passage, name string) (err error) {
	if u.addWords == nil {
		u.addPassage, err = u.tx.Prepare("INSERT INTO passages VALUES (?, ?, ?, ?, ?)")
		if err != nil {
			return err
		}
		u.addWords, err = u.tx.Prepare("INSERT INTO words (rowid, text) VALUES (?, ?)")
		if err != nil {
			return err
		}
	}
	if _, err := u.addPassage.Exec(u.nextID, p.firstLine, p.lastLine, int64(digest(p.text)), p.text); err != nil {
		return err
	}
	_, err = u.addWords.Exec(u.nextID, indexable(name+"\n"+p.section+"\n"+p.text))
	u.nextID++
	return err
}

// finish removes what was not kept, and stores the catalog.
func (u *updater) finish() error {
	next := make(catalog, 0, len(u.catalog))
	for i, e := range u.catalog {
		if u.kept[i] {
			next = append(next, e)
			continue
		}
		for _, table := range []string{"passages", "words"} {
			if _, err := u.tx.Exec("DELETE FROM "+table+" WHERE rowid >= ? AND rowid < ?", e.firstID, e.firstID+e.passages); err != nil {
				return err
			}
		}
	}
	// After a large addition, merging FTS5's segments costs little more, and speeds up every search.
	if u.added.passages() > next.passages() {
		if _, err := u.tx.Exec("INSERT INTO words (words) VALUES ('optimize')"); err != nil {
			return err
		}
	}
	u.catalog = slices.Concat(next, u.added)
	_, err := u.tx.Exec("UPDATE catalog SET entries = ?", u.catalog.encode())
	return err
}
