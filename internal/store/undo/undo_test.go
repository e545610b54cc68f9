package undo_test

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/chela-agent/chela/internal/store/undo"
	"github.com/chela-agent/chela/internal/testutil/property"
)

// tester is what [testing.T] and [rapid.T] share.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
}

// A rig is a workspace and a store, with a clock that a test moves.
type rig struct {
	tester
	dir   string
	store *undo.Store
	now   time.Time
}

func newRig(t tester, dir string) *rig {
	r := &rig{tester: t, dir: filepath.Join(dir, "workspace"), now: time.Date(2027, time.January, 11, 7, 0, 0, 0, time.UTC)}
	r.store = &undo.Store{
		Dir: filepath.Join(dir, "undo"), Now: func() time.Time { return r.now },
		Lock: func() (func(), error) { return func() {}, nil },
	}
	r.check(os.MkdirAll(r.dir, 0o700))
	return r
}

func (r *rig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatalf("%v", err)
	}
}

func (r *rig) journal(key string) *undo.Journal {
	return r.store.Journal(undo.Origin{Conversation: undo.Conversation{Key: key}})
}

func (r *rig) file(name string) undo.File { return undo.File{Dir: r.dir, Name: name, Shown: name} }

// save changes a file as its owner does, outside any turn.
func (r *rig) save(name, text string) error {
	r.check(os.MkdirAll(filepath.Dir(r.file(name).Path()), 0o700))
	return os.WriteFile(r.file(name).Path(), []byte(text), 0o600)
}

func (r *rig) write(j *undo.Journal, name, text string) error {
	return j.Apply(undo.Edit{File: r.file(name), Content: strings.NewReader(text)}, func() error { return r.save(name, text) })
}

func (r *rig) append(j *undo.Journal, name, text string) error {
	old := r.files()[name]
	edit := undo.Edit{File: r.file(name), Offset: int64(len(old)), Content: strings.NewReader(text)}
	return j.Apply(edit, func() error { return r.save(name, old+text) })
}

func (r *rig) remove(j *undo.Journal, name string) error {
	return j.Apply(undo.Edit{File: r.file(name)}, func() error { return os.Remove(r.file(name).Path()) })
}

func (r *rig) files() map[string]string { return r.tree(r.dir) }

func (r *rig) tree(dir string) map[string]string {
	files := map[string]string{}
	r.check(fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		files[name] = string(data)
		return err
	}))
	return files
}

func (r *rig) want(files map[string]string) {
	r.Helper()
	if got := r.files(); !maps.Equal(got, files) {
		r.Fatalf("the files are %q, want %q", got, files)
	}
}

// keeps reports whether some file of the store holds a text.
func (r *rig) keeps(text string) bool {
	all := slices.Collect(maps.Values(r.tree(r.store.Dir)))
	return slices.ContainsFunc(all, func(kept string) bool { return strings.Contains(kept, text) })
}

func (r *rig) turns() (turns []undo.Turn) {
	for turn, err := range r.store.Turns() {
		r.check(err)
		turns = append(turns, turn)
	}
	return turns
}

func (r *rig) undoLatest() error {
	_, err := r.store.Undo(r.turns()[0], "")
	return err
}

func TestTurnsAreUndoneInReverseAndUndosAreUndoneToo(t *testing.T) {
	names, texts := rapid.SampledFrom([]string{"a", "b", "sub/c"}), rapid.SampledFrom([]string{"", "x", "y\n", "xy\n"})
	property.Check(t, func(rt *rapid.T) {
		r := newRig(rt, t.TempDir())
		r.check(r.save("a", texts.Draw(rt, "original")))
		states := []map[string]string{r.files()}
		for range rapid.IntRange(1, 2).Draw(rt, "turns") {
			j := r.journal("main")
			for range rapid.IntRange(1, 4).Draw(rt, "edits") {
				name := names.Draw(rt, "name")
				_, exists := r.files()[name]
				switch kind := rapid.SampledFrom([]string{"write", "append", "remove"}).Draw(rt, "kind"); {
				case kind == "append":
					r.check(r.append(j, name, texts.Draw(rt, "text")))
				case kind == "remove" && exists:
					r.check(r.remove(j, name))
				default:
					r.check(r.write(j, name, texts.Draw(rt, "text")))
				}
			}
			if !maps.Equal(r.files(), states[len(states)-1]) {
				states = append(states, r.files())
			}
		}
		turns := r.turns()
		if len(turns) != len(states)-1 {
			rt.Fatalf("%d turns are on record, and %d changed something", len(turns), len(states)-1)
		}
		for i, turn := range turns {
			_, err := r.store.Undo(turn, "")
			r.check(err)
			r.want(states[len(turns)-1-i])
		}
		for i, reversal := range r.turns()[:len(turns)] {
			_, err := r.store.Undo(reversal, "")
			r.check(err)
			r.want(states[i+1])
		}
	})
}

func TestALaterEditStopsTheWholeUndo(t *testing.T) {
	r := newRig(t, t.TempDir())
	j := r.journal("main")
	r.check(errors.Join(r.save("a", "old"), r.save("log", "1\n")))
	r.check(errors.Join(r.write(j, "a", "new"), r.append(j, "log", "2\n"), r.write(j, "b", "made")))
	r.check(errors.Join(r.save("a", "NEW"), r.save("log", "1\n2\n3\n")))

	conflict, ok := errors.AsType[*undo.Conflict](r.undoLatest())
	if !ok || !slices.Equal(conflict.Edited, []undo.File{r.file("a"), r.file("log")}) || !conflict.Others {
		t.Fatalf("got %+v", conflict)
	}
	r.want(map[string]string{"a": "NEW", "log": "1\n2\n3\n", "b": "made"})

	// With the later edit moved aside, the old text can be had.
	r.check(os.Rename(r.file("a").Path(), r.file("mine").Path()))
	_, err := r.store.Undo(r.turns()[0].Only(func(f undo.File) bool { return f.Name == "a" }), "")
	r.check(err)
	r.want(map[string]string{"a": "old", "mine": "NEW", "log": "1\n2\n3\n", "b": "made"})
}

func TestAnEditInMidTurnSurvives(t *testing.T) {
	r := newRig(t, t.TempDir())
	j := r.journal("main")
	r.check(errors.Join(r.save("a", "0\n"), r.append(j, "a", "1\n"), r.save("a", "0\n1\nowner\n"), r.append(j, "a", "2\n")))
	result, err := r.store.Undo(r.turns()[0], "")
	if err != nil || len(result.Partial) != 1 {
		t.Fatalf("got %+v, %v", result, err)
	}
	r.want(map[string]string{"a": "0\n1\nowner\n"})
}

func TestAnAppendKeepsNoCopy(t *testing.T) {
	r := newRig(t, t.TempDir())
	r.check(errors.Join(r.save("log", "earlier lines\n"), r.append(r.journal("main"), "log", "one more\n")))
	if r.keeps("earlier lines") {
		t.Error("the file was copied")
	}
}

func TestACrashBeforeAWriteLosesNothing(t *testing.T) {
	r := newRig(t, t.TempDir())
	j := r.journal("main")
	r.check(errors.Join(r.save("a", "old"), r.write(j, "a", "first")))
	r.check(j.Apply(undo.Edit{File: r.file("a"), Content: strings.NewReader("second")}, func() error { return nil }))
	r.check(r.undoLatest())
	r.want(map[string]string{"a": "old"})
}

func TestAResumedTurnIsOneChange(t *testing.T) {
	r := newRig(t, t.TempDir())
	r.check(r.write(r.store.Journal(undo.Origin{Ticket: 6}), "earlier", ""))
	for _, name := range []string{"before the restart", "after it"} {
		r.check(r.write(r.store.Journal(undo.Origin{Ticket: 7}), name, ""))
	}
	r.check(r.undoLatest())
	r.want(map[string]string{"earlier": ""})
}

func TestAFailedChangeLeavesNoRecord(t *testing.T) {
	r := newRig(t, t.TempDir())
	r.check(r.save("a", "old"))
	err := r.journal("main").Apply(undo.Edit{File: r.file("a")}, func() error { return fs.ErrPermission })
	if !errors.Is(err, fs.ErrPermission) || len(r.tree(r.store.Dir)) > 0 {
		t.Errorf("got %v, and the store holds %q", err, r.tree(r.store.Dir))
	}
}

func TestNothingChangesIfNoCopyCanBeKept(t *testing.T) {
	r := newRig(t, t.TempDir())
	r.check(errors.Join(r.save("a", "old"), os.WriteFile(r.store.Dir, nil, 0o600)))
	if err := r.write(r.journal("main"), "a", "new"); err == nil || strings.Contains(err.Error(), r.store.Dir) {
		t.Errorf("got %v", err)
	}
	r.want(map[string]string{"a": "old"})
}

func TestADamagedCopyIsNotPutBack(t *testing.T) {
	r := newRig(t, t.TempDir())
	r.check(errors.Join(r.save("a", "old"), r.write(r.journal("main"), "a", "new")))
	r.check(os.WriteFile(filepath.Join(r.store.Dir, r.turns()[0].Changes[0].Copy), []byte("odd"), 0o600))
	if err := r.undoLatest(); err == nil {
		t.Error("the undo succeeded")
	}
	r.want(map[string]string{"a": "new"})
}

func TestUndoKeepsModesAndFollowsNoNewLink(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs modes and links")
	}
	r := newRig(t, t.TempDir())
	r.check(errors.Join(r.save("x/run", "script"), r.save("hooks/keep", ""), os.Chmod(r.file("x/run").Path(), 0o750)))
	r.check(errors.Join(r.remove(r.journal("main"), "x/run"), os.Remove(r.file("x").Path()), os.Symlink("hooks", r.file("x").Path())))
	if _, refused := errors.AsType[*undo.Conflict](r.undoLatest()); !refused {
		t.Error("the undo wrote through a link")
	}
	r.check(errors.Join(os.Remove(r.file("x").Path()), r.undoLatest()))
	if info, err := os.Stat(r.file("x/run").Path()); err != nil || info.Mode().Perm() != 0o750 {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestCopiesLastThirtyDays(t *testing.T) {
	r := newRig(t, t.TempDir())
	r.check(errors.Join(r.save("a", "ancient"), r.write(r.journal("main"), "a", "new")))
	r.now = r.now.Add(30 * 24 * time.Hour)
	if r.check(r.store.Expire()); len(r.turns()) != 1 {
		t.Error("the turn went early")
	}
	r.now = r.now.Add(time.Minute)
	if len(r.turns()) != 0 {
		t.Error("the turn is still listed")
	}
	j := r.journal("main")
	if r.check(r.write(j, "b", "")); r.keeps("ancient") || j.TakeDropped() != 0 {
		t.Error("the copy stayed, or counted as dropped early")
	}
}

func TestTheCapDropsTheOldestAndSaysSo(t *testing.T) {
	r := newRig(t, t.TempDir())
	r.store.MaxBytes = 250_000
	began := r.now
	for i, digit := range []string{"1", "2", "3"} {
		j := r.journal("main")
		r.check(errors.Join(r.save("a", strings.Repeat(digit, 100_000)), r.remove(j, "a")))
		if got, want := j.TakeDropped(), i/2; got != want {
			t.Errorf("turn %s dropped %d, want %d", digit, got, want)
		}
		r.now = r.now.Add(time.Hour)
	}
	if r.keeps("11111111") || !r.keeps("22222222") || !r.store.DroppedUntil().Equal(began) {
		t.Errorf("the wrong turn went, or its time is not %v", r.store.DroppedUntil())
	}

	r.check(r.save("big", strings.Repeat("4", 300_000)))
	if err := r.remove(r.journal("main"), "big"); err == nil || len(r.turns()) != 2 {
		t.Errorf("a file over the cap gave %v, and left %d turns", err, len(r.turns()))
	}
}

func TestForget(t *testing.T) {
	r := newRig(t, t.TempDir())
	gone := undo.Conversation{Key: "gone"}
	r.check(errors.Join(r.save("a", "the first"), r.write(r.journal("stays"), "a", "the second")))
	r.check(errors.Join(r.write(r.journal("gone"), "a", "the third"), r.undoLatest(), r.store.Tell(gone, "the news")))
	r.check(r.store.Forget(gone))
	if !r.keeps("the first") || r.keeps("the second") || r.keeps("the third") || r.keeps("the news") {
		t.Errorf("the store holds %q", r.tree(r.store.Dir))
	}
}
