package undo

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/base/subpath"
	"github.com/chela-agent/chela/internal/store/undo/baseline"
)

const (
	baselinesName = "folders"
	// baselineRetention is how long the baseline of a folder lasts in which no command runs.
	baselineRetention = 7 * 24 * time.Hour
)

// A tracker decides whose the changes in a folder are. A baseline is refreshed whenever a command starts or ends there, so each
// difference was made while a known set of commands ran. If that set is empty, it is the owner's. A tracker needs the store's lock.
type tracker struct {
	store *Store
	runs  []*run
	// starting and ending are the run for which the refresh is made, if any.
	starting, ending *run

	dropped     int
	recoveryErr error
}

// track reads which commands are under way, and ends those whose process has died.
func (s *Store) track() *tracker {
	t := &tracker{store: s, runs: s.loadRuns()}
	for _, r := range slices.Clone(t.runs) {
		if r.died.IsZero() {
			continue
		}
		err := t.end(r)
		for _, note := range r.report.Notes {
			err = errors.Join(err, s.addNews(r.Turn.Conversation, "After a command that was interrupted: "+note))
		}
		t.recoveryErr = errors.Join(t.recoveryErr, err)
	}
	return t
}

// end records a run's last changes, and forgets the run. If that fails, the run stays for another try.
func (t *tracker) end(r *run) error {
	t.ending = r
	defer func() { t.ending = nil }()
	if err := t.check(r); err != nil {
		return err
	}
	t.runs = slices.DeleteFunc(t.runs, func(other *run) bool { return other == r })
	return os.Remove(t.store.runPath(r.name))
}

// check refreshes each of a run's roots.
func (t *tracker) check(r *run) (err error) {
	for _, root := range r.Roots {
		_, refreshErr := t.refresh(root, nil)
		err = errors.Join(err, refreshErr)
	}
	return err
}

// Aside calls change, which writes a file for the owner. That belongs to no turn, not even one whose command is running there.
func (s *Store) Aside(file File, change func() error) error {
	unlock, err := s.Lock()
	if err != nil {
		return err
	}
	defer unlock()
	s.track().aside([]File{file}, func() { err = change() })
	return err
}

// aside lets change write some files without its being taken for the work of a running command. A failure
// of the refreshes is left for that command's end to report, since change keeps its own copies.
func (t *tracker) aside(files []File, change func()) {
	var busy []Root
	for _, r := range t.runs {
		for _, root := range r.Roots {
			if !slices.Contains(busy, root) && slices.ContainsFunc(files, func(f File) bool { return f.Within(root.Path) }) {
				busy = append(busy, root)
				_, _ = t.refresh(root, nil)
			}
		}
	}
	change()
	if len(busy) == 0 {
		return
	}
	own, report := map[string]bool{}, Report{}
	for _, f := range files {
		report.Edited = append(report.Edited, f.Path())
		for name := f.Path(); !own[name]; name = filepath.Dir(name) {
			own[name] = true
		}
	}
	for _, root := range busy {
		_, _ = t.refresh(root, own)
	}
	_ = t.share(t.runs, report)
}

// refreshed is the state of a root.
type refreshed struct {
	baseline.Result
	baseline  baseline.Baseline
	protected []string
}

// refresh inspects a root, and records its changes for the commands that are running there, other than those at some paths.
func (t *tracker) refresh(root Root, except map[string]bool) (found refreshed, err error) {
	info, err := os.Lstat(root.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return refreshed{}, nil
	}
	if err != nil {
		return refreshed{}, err
	}
	runs := slices.DeleteFunc(slices.Clone(t.runs), func(r *run) bool { return !r.has(root.Path) })
	found.baseline = t.baseline(root.Path, info.IsDir(), runs)
	now := time.Now()
	if err := errors.Join(os.MkdirAll(found.baseline.Dir, 0o700), os.Chtimes(found.baseline.Dir, now, now)); err != nil {
		return refreshed{}, err
	}
	var findings Findings
	var inspectErr error
	if info.IsDir() && t.store.Inspect != nil {
		findings, inspectErr = t.store.Inspect(t.inspection(root.Path, runs))
	}
	found.protected = findings.Protected
	report := Report{Notes: findings.Notes}
	switch {
	case root.Scratch:
	case len(runs) == 0:
		found.Result, err = found.baseline.Accept()
	default:
		found.Result, err = found.baseline.Follow(func(changes []baseline.Change) (err error) {
			report.Changed, err = t.record(found.baseline, runs, observe(found.baseline.Root, changes, except))
			return err
		})
	}
	if len(found.Unlocked) > 0 {
		report.Notes = append(report.Notes, UnlockedNote(filepath.Join(found.baseline.Root, found.Unlocked[0])))
	}
	return found, errors.Join(inspectErr, err, t.share(runs, report))
}

// UnlockedNote says that a scan has given back the permission to read a path, and perhaps others.
func UnlockedNote(path string) string {
	return fmt.Sprintf("A command took away the owner's permission to read %.200q. It was put back wherever that happened, "+
		"since chela must be able to check and copy what commands change.", path)
}

func (t *tracker) inspection(root string, runs []*run) Inspection {
	in := Inspection{Root: root, Dir: t.store.baselineDir(root), Writable: writable(runs)}
	if len(runs) > 0 {
		in.Since = runs[0].Started
	}
	in.Hidden = t.common(runs, func(r *run) []string { return slices.Clone(r.Hidden) })
	return in
}

// common returns the paths that each of some runs has, and the run that is starting too.
func (t *tracker) common(runs []*run, paths func(*run) []string) []string {
	if t.starting != nil {
		runs = append(slices.Clip(runs), t.starting)
	}
	shared := paths(runs[0])
	for _, r := range runs[1:] {
		others := paths(r)
		shared = slices.DeleteFunc(shared, func(path string) bool { return !slices.Contains(others, path) })
	}
	return shared
}

func writable(runs []*run) (paths []string) {
	for _, r := range runs {
		for _, root := range r.Roots {
			paths = append(paths, root.Path)
		}
	}
	return paths
}

// share gives a report to each of some runs.
func (t *tracker) share(runs []*run, report Report) (err error) {
	for _, r := range runs {
		r.report.add(report)
		if r != t.ending && r.died.IsZero() && len(report.Changed)+len(report.Edited)+len(report.Notes) > 0 {
			err = errors.Join(err, t.store.addToRun(r, report))
		}
	}
	return err
}

// baseline returns that of a root. It leaves out only what none of the runs can write by way of the root.
func (t *tracker) baseline(root string, isFolder bool, runs []*run) baseline.Baseline {
	b := baseline.Baseline{Root: root, Dir: t.store.baselineDir(root), Limits: cmp.Or(t.store.Limits, baseline.DefaultLimits)}
	if !isFolder {
		b.Root, b.Only = filepath.Dir(root), filepath.Base(root)
		return b
	}
	leftOut := t.common(runs, func(r *run) []string { return r.leavesOut(root) })
	if own, err := filepath.EvalSymlinks(t.store.Dir); err == nil && subpath.Within(own, root) {
		leftOut = append(leftOut, own)
	}
	for _, path := range leftOut {
		if name, err := filepath.Rel(root, path); err == nil {
			b.Excluded = append(b.Excluded, filepath.ToSlash(name))
		}
	}
	return b
}

func (s *Store) baselineDir(root string) string {
	sum := sha256.Sum256([]byte(root))
	return filepath.Join(s.Dir, baselinesName, fmt.Sprintf("%x", sum[:12]))
}

// removeIdleBaselines removes those that no command has used for some time. One that stays is removed by a later call.
func (t *tracker) removeIdleBaselines(idle time.Duration) {
	busy := map[string]bool{}
	for _, root := range writable(t.runs) {
		busy[t.store.baselineDir(root)] = true
	}
	folders, _ := os.ReadDir(t.store.path(baselinesName))
	for _, folder := range folders {
		dir := filepath.Join(t.store.Dir, baselinesName, folder.Name())
		if info, err := folder.Info(); err == nil && !busy[dir] && time.Since(info.ModTime()).Abs() >= idle {
			_ = baseline.Baseline{Dir: dir}.Remove()
		}
	}
}

// record adds each change to the turn of the command that most likely made it, and returns what the commands changed.
func (t *tracker) record(b baseline.Baseline, runs []*run, changes []observed) (touched []Touched, err error) {
	type author struct {
		run   *run
		stray bool
	}
	var authors []author
	byAuthor := map[author][]observed{}
	for _, c := range changes {
		alive := slices.DeleteFunc(slices.Clone(runs), func(r *run) bool { return !r.died.IsZero() && c.at.After(r.died) })
		by := author{run: runs[0], stray: true}
		if len(alive) > 0 {
			by = author{run: t.likeliest(alive, c.Name)}
			c.Overlapped = slices.ContainsFunc(alive, func(r *run) bool { return r.Turn.Token != by.run.Turn.Token })
			touched = append(touched, Touched{c.Path(), c.Action(), namedBy(alive, by.run, c)})
		}
		c.Shown = by.run.show(c.Path())
		switch {
		case byAuthor[by] != nil:
		case by.stray: // It goes first, so that the real turn is the latest, and can go on after a restart.
			authors = slices.Insert(authors, 0, by)
		default:
			authors = append(authors, by)
		}
		byAuthor[by] = append(byAuthor[by], c)
	}
	for _, by := range authors {
		j := &Journal{store: t.store, turn: by.run.Turn, since: by.run.Since}
		if by.stray {
			j.turn = Turn{Origin: by.run.Turn.Origin, Stray: true}
		}
		err = errors.Join(err, j.addObserved(b, byAuthor[by]))
		t.dropped += j.dropped
	}
	return touched, err
}

// likeliest picks the author of a change among commands that ran at once, which no file system records. It
// prefers those that name the file or a folder of it, then the one that has just ended, and then the latest.
func (t *tracker) likeliest(runs []*run, name string) *run {
	for ; len(runs) > 1 && name != "."; name = path.Dir(name) {
		naming := slices.DeleteFunc(slices.Clone(runs), func(r *run) bool { return !r.names(path.Base(name)) })
		if len(naming) > 0 {
			runs = naming
		}
	}
	if slices.Contains(runs, t.ending) {
		return t.ending
	}
	return runs[len(runs)-1]
}

// namedBy returns [Touched.NamedBy] for a change that was taken for the work of one of some runs.
func namedBy(runs []*run, author *run, c observed) string {
	namesIt := func(r *run) bool { return slices.ContainsFunc(strings.Split(c.Name, "/"), r.names) }
	isRival := func(r *run) bool { return r.Turn.Token != author.Turn.Token && namesIt(r) }
	if !c.Overlapped || !namesIt(author) || slices.ContainsFunc(runs, isRival) {
		return ""
	}
	return author.Turn.Token
}

// names reports whether the command's text has a file's name as a word, or as part of a path.
func (r *run) names(base string) bool {
	return slices.Contains(strings.FieldsFunc(r.Text, func(c rune) bool { return strings.ContainsRune(" \t\n/'\"<>|&;=()", c) }), base)
}

func (r *run) show(path string) string {
	if name, err := filepath.Rel(r.Workspace, path); err == nil && filepath.IsLocal(name) {
		return filepath.ToSlash(name)
	}
	return path
}
