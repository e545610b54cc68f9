//go:build unix

package undo_test

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/chela-agent/chela/internal/store/undo"
	"github.com/chela-agent/chela/internal/store/undo/baseline"
	"github.com/chela-agent/chela/internal/testutil/property"
)

// A shellRig is a rig in which commands run.
type shellRig struct {
	*rig
	holds sync.Map
}

func newShellRig(t tester, dir string) *shellRig {
	dir, err := filepath.EvalSymlinks(dir)
	r := &shellRig{rig: newRig(t, dir)}
	r.check(err)
	r.store.Hold = func(name string) (func(), error) {
		r.holds.Store(name, true)
		return func() { r.holds.Delete(name) }, nil
	}
	r.store.Held = func(name string) (bool, error) {
		_, held := r.holds.Load(name)
		return held, nil
	}
	return r
}

// sh runs a script in the workspace, as the owner does unless a watch is open.
func (r *shellRig) sh(script string) string {
	r.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = r.dir
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=A", "GIT_AUTHOR_EMAIL=a@example.com", "GIT_COMMITTER_NAME=A", "GIT_COMMITTER_EMAIL=a@example.com",
	}
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func (r *shellRig) watch(j *undo.Journal, text string) *undo.Watch {
	r.Helper()
	w, err := j.Watch(undo.Command{Text: text, Workspace: r.dir, Roots: []undo.Root{{Path: r.dir}}})
	r.check(err)
	return w
}

func (r *shellRig) end(w *undo.Watch) undo.Report {
	r.Helper()
	report, err := w.End()
	r.check(err)
	return report
}

func (r *shellRig) run(j *undo.Journal, script string) undo.Report {
	r.Helper()
	w := r.watch(j, script)
	r.sh(script)
	return r.end(w)
}

// snapshot has every entry's type, permissions and content.
func (r *shellRig) snapshot() map[string]string {
	all := map[string]string{}
	r.check(filepath.WalkDir(r.dir, func(path string, entry fs.DirEntry, err error) error {
		r.check(err)
		info, err := entry.Info()
		r.check(err)
		content, _ := os.Readlink(path)
		if info.Mode().IsRegular() {
			data, err := os.ReadFile(path)
			r.check(err)
			content = string(data)
		}
		all[path[len(r.dir):]] = info.Mode().String() + " " + content
		return nil
	}))
	return all
}

func (r *shellRig) wantSnapshot(want map[string]string) {
	r.Helper()
	if got := r.snapshot(); !maps.Equal(got, want) {
		r.Fatalf("the workspace is\n%.60q, want\n%.60q", got, want)
	}
}

// listed returns each turn's key and summary, latest first.
func (r *shellRig) listed() string {
	var lines []string
	for _, turn := range r.turns() {
		line := turn.Key + ":"
		if turn.Stray {
			line = "stray:"
		}
		for _, c := range turn.Summary() {
			line += fmt.Sprintf(" %s %s;", c.Action(), c.Shown)
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

func (r *shellRig) wantListed(want ...string) {
	r.Helper()
	if got := r.listed(); got != strings.Join(want, "\n") {
		r.Fatalf("the turns are\n%s\nwant\n%s", got, strings.Join(want, "\n"))
	}
}

func (r *shellRig) unkept(j *undo.Journal) (names []string) {
	w := r.watch(j, "")
	defer r.end(w)
	for _, u := range w.Unkept {
		name, err := filepath.Rel(r.dir, u.Path)
		r.check(err)
		names = append(names, name)
	}
	return names
}

func TestWhateverCommandsAndToolsDoIsUndoneAndRedone(t *testing.T) {
	names := rapid.SampledFrom([]string{"a", "b", "d", "d/a", "d/e", "d/e/f"})
	property.Check(t, func(rt *rapid.T) {
		r := newShellRig(rt, t.TempDir())
		r.sh("mkdir -p d/e; echo 1 >a; echo 2 >d/a; chmod 750 d/a; ln -s nowhere b; : >d/e/f")
		before, j := r.snapshot(), r.journal("main")
		for range rapid.IntRange(1, 5).Draw(rt, "steps") {
			name := names.Draw(rt, "name")
			if _, isFile := r.files()[name]; isFile && rapid.Bool().Draw(rt, "by tool") {
				r.check(rapid.SampledFrom([]func(*undo.Journal, string, string) error{r.write, r.append}).Draw(rt, "tool")(j, name, "x"))
				continue
			}
			w := r.watch(j, "")
			for range rapid.IntRange(1, 3).Draw(rt, "changes") {
				changeAtRandom(rt, r.file(names.Draw(rt, "path")).Path(), r.file(names.Draw(rt, "other")).Path())
			}
			r.end(w)
		}
		after := r.snapshot()
		if maps.Equal(before, after) {
			return
		}
		if len(r.turns()) != 1 {
			rt.Fatalf("the turns are %s", r.listed())
		}
		r.check(r.undoLatest())
		r.wantSnapshot(before)
		r.check(r.undoLatest())
		r.wantSnapshot(after)
	})
}

// changeAtRandom tries one change, which the state of the tree may refuse.
func changeAtRandom(rt *rapid.T, path, other string) {
	switch rapid.SampledFrom([]string{"write", "remove", "rename", "folder", "link", "chmod"}).Draw(rt, "change") {
	case "write":
		_ = os.WriteFile(path, []byte(rapid.SampledFrom([]string{"", "3\n", "1\nx4"}).Draw(rt, "text")), 0o644)
	case "remove":
		_ = os.RemoveAll(path)
	case "rename":
		_ = os.Rename(path, other)
	case "folder":
		_ = errors.Join(os.RemoveAll(path), os.Mkdir(path, 0o750))
	case "link":
		_ = errors.Join(os.RemoveAll(path), os.Symlink(filepath.Base(other), path))
	case "chmod":
		_ = os.Chmod(path, 0o700)
	}
}

func TestTheOwnersEditsBetweenCommandsStay(t *testing.T) {
	r := newShellRig(t, t.TempDir())
	r.sh("echo 0 | tee a mine gone")
	j := r.journal("main")
	r.run(j, "echo 1 >a")
	r.sh("echo owner >mine; rm gone; echo owner >new")
	report := r.run(j, "rm a")
	if want := []undo.Touched{{Path: r.file("a").Path(), Action: undo.Deleted}}; !slices.Equal(report.Changed, want) {
		t.Errorf("the command changed %v", report.Changed)
	}
	r.check(r.undoLatest())
	r.want(map[string]string{"a": "0\n", "mine": "owner\n", "new": "owner\n"})
}

func TestAChangeThatKeepsSizeAndTimeIsSeen(t *testing.T) {
	r := newShellRig(t, t.TempDir())
	path, then := r.file("a").Path(), time.Unix(1e9, 0)
	r.check(errors.Join(r.save("a", "0"), os.Chtimes(path, then, then)))
	for i := range 9 { // Several of these fall within one tick of the file system's clock.
		w := r.watch(r.journal("main"), "")
		r.check(errors.Join(r.save("a", fmt.Sprint(i+1)), os.Chtimes(path, then, then)))
		if len(r.end(w).Changed) != 1 {
			t.Fatalf("change %d was missed", i)
		}
	}
}

func TestAKilledCommandIsUndoneButNotWhatTheOwnerDidAfterwards(t *testing.T) {
	r := newShellRig(t, t.TempDir())
	r.sh("echo 0 | tee a b mine")
	w := r.watch(r.journal("main"), "")
	r.sh("rm a; echo 1 >b")
	killed := time.Now()
	w.Abandon()
	for time.Since(killed) < undo.DoubtAfterDeath { // The file's time must be past the last moment at which the command may have run.
		r.check(r.save("mine", "owner\n"))
	}
	r.check(errors.Join(r.save("mine", "owner\n"), r.store.Recover()))
	r.wantListed("main: changed b; deleted a;", "stray: changed mine;")
	r.check(r.undoLatest())
	r.want(map[string]string{"a": "0\n", "b": "0\n", "mine": "owner\n"})
}

func TestCommandsOfTwoTurnsAtOnce(t *testing.T) {
	r := newShellRig(t, t.TempDir())
	r.sh("echo 0 | tee early slow quick note")
	one, two := r.journal("one"), r.journal("two")
	background := r.watch(one, "./serve > ./slow")
	r.sh("echo 1 >early")
	foreground := r.watch(two, "./build")
	r.sh("echo 1 | tee slow quick")
	r.end(foreground)
	r.check(errors.Join(r.write(r.journal("three"), "note", "by a tool"), r.write(one, "early", "2")))
	if report := r.end(background); len(report.Changed) != 3 {
		t.Errorf("the long command saw %v", report.Changed)
	}
	r.wantListed("three: changed note;", "two: changed quick;", "one: changed early; changed slow;")
	_, err := r.store.Undo(r.turns()[2], "")
	r.check(err)
	r.want(map[string]string{"early": "0\n", "slow": "0\n", "quick": "1\n", "note": "by a tool"})
}

func TestOnlyARealDependencyFolderIsLeftOut(t *testing.T) {
	r := newShellRig(t, t.TempDir())
	r.sh(`mkdir -p node_modules/x app/dist app/build rust/target .venv/bin house/build house/env envoy
		touch app/package.json rust/target/CACHEDIR.TAG .venv/pyvenv.cfg envoy/pyvenv.cfg; printf '/app/dist/\nhouse/build\n' >.gitignore
		echo remade | tee node_modules/x/f app/dist/f rust/target/f .venv/bin/f
		echo mine | tee app/build/f house/build/f house/env/f envoy/f`)
	r.run(r.journal("main"), "find . -name f -delete; mkdir __pycache__")
	r.wantListed("main: deleted app/build/f; deleted envoy/f; deleted house/build/f; deleted house/env/f;")
	if r.keeps("remade") {
		t.Error("a dependency was copied")
	}
}

func TestWhatHasNoCopyIsMovedBackWithItsFolder(t *testing.T) {
	r := newShellRig(t, t.TempDir())
	r.store.Limits = baseline.Limits{File: 10, Folder: 1 << 20}
	r.sh("mkdir -p app/node_modules; echo 1 | tee app/a app/node_modules/x; echo far too long >app/big")
	before, j := r.snapshot(), r.journal("main")
	r.run(j, "mv app old")
	if got := r.unkept(j); !slices.Equal(got, []string{"old/big"}) {
		t.Errorf("read-only: %q", got)
	}
	r.run(j, "mv old older")
	r.wantListed("main: deleted app/; created older/;")
	r.check(r.undoLatest())
	r.wantSnapshot(before)
}

func TestWhatIsTooBigIsNamed(t *testing.T) {
	r := newShellRig(t, t.TempDir())
	r.store.Limits = baseline.Limits{File: 1000, Folder: 40 << 13}
	r.sh("mkdir -p notes trip/photos; echo 1 | tee notes/a trip/plan; seq 1000 >notes/film; cd trip/photos; touch $(seq 50)")
	j := r.journal("main")
	if got := r.unkept(j); !slices.Equal(got, []string{"notes/film", "trip/photos"}) {
		t.Errorf("read-only: %q", got)
	}

	// A turn may go on with a large file that it made, and an undo leaves that.
	r.run(j, "seq 1001 >download; rm notes/a; mkdir many; cd many; touch $(seq 50)")
	if got := r.unkept(j); !slices.Equal(got, []string{"many", "notes/film", "trip/photos"}) {
		t.Errorf("read-only in the same turn: %q", got)
	}
	result, err := r.store.Undo(r.turns()[0], "")
	if err != nil || len(result.Left) != 2 || r.files()["notes/a"] != "1\n" {
		t.Errorf("got %+v, %v", result, err)
	}
	r.sh("rm -r many trip/photos/*")
	if got := r.unkept(r.journal("main")); !slices.Equal(got, []string{"download", "notes/film"}) {
		t.Errorf("read-only in the next turn: %q", got)
	}
}

func TestManyLargeFilesAreNamedByTheirFolder(t *testing.T) {
	r := newShellRig(t, t.TempDir())
	r.store.Limits = baseline.Limits{File: 1, Folder: 1 << 20}
	r.sh("mkdir -p a/b; echo large >one; cd a/b; echo large | tee $(seq 100)")
	if got := r.unkept(r.journal("main")); !slices.Equal(got, []string{"one", "a/b"}) {
		t.Errorf("read-only: %q", got)
	}
}

func TestAFileThatGrewTooBigIsNotOverwritten(t *testing.T) {
	r := newShellRig(t, t.TempDir())
	r.store.Limits = baseline.Limits{File: 10, Folder: 1 << 20}
	r.sh("echo small >a")
	r.run(r.journal("main"), "echo far too long >a")
	if conflict, ok := errors.AsType[*undo.Conflict](r.undoLatest()); !ok || len(conflict.TooBig) != 1 {
		t.Fatalf("got %+v", conflict)
	}
	r.sh("mv a b")
	r.check(r.undoLatest())
	r.want(map[string]string{"a": "small\n", "b": "far too long\n"})
}

func TestPermissionsThatLockTheOwnerOutAreUndone(t *testing.T) {
	r := newShellRig(t, t.TempDir())
	r.sh("mkdir -p a/b ro; echo 1 | tee a/b/c ro/f secret")
	before := r.snapshot()
	report := r.run(r.journal("main"), "rm a/b/c ro/f; chmod 0 a/b a secret; chmod 555 ro")
	if len(report.Notes) != 1 {
		t.Errorf("the notes are %q", report.Notes)
	}
	r.check(r.undoLatest())
	r.wantSnapshot(before)
}

func TestANameThatIsNotUTF8IsKept(t *testing.T) {
	r := newShellRig(t, t.TempDir())
	if r.save("caf\xe9", "1") != nil {
		t.Skip("the file system refuses such names")
	}
	before := r.snapshot()
	r.run(r.journal("main"), "rm caf*")
	r.check(r.undoLatest())
	r.wantSnapshot(before)
}

func TestALineAddedToALargeLogKeepsNoCopy(t *testing.T) {
	r := newShellRig(t, t.TempDir())
	r.sh("seq 50000 >log")
	before, j := r.snapshot(), r.journal("main")
	r.run(j, "echo one >>log")
	r.run(j, "echo two >>log")
	if c := r.turns()[0].Changes[0]; c.Action() != undo.Appended || c.Copy != "" {
		t.Errorf("got %+v", c)
	}
	r.run(j, "rm log")
	r.check(r.undoLatest())
	r.wantSnapshot(before)
}

func TestGitIsUndoneWithoutHarmToLaterWork(t *testing.T) {
	r := newShellRig(t, t.TempDir())
	r.sh("git init -q; echo 1 >a; git add a; git commit -qm first")
	before := r.snapshot()
	r.run(r.journal("main"), "rm -rf .git")
	r.wantListed("main: deleted .git/;")
	r.check(r.undoLatest())
	r.wantSnapshot(before)

	// A later `git status` does not stand in the way, and is not what /undo means.
	r.run(r.journal("main"), "echo 2 >a; git commit -qam second")
	r.run(r.journal("main"), "touch -t 200101010000 a; git status")
	if turns := r.turns(); !turns[0].Incidental() || turns[1].Incidental() {
		t.Fatalf("the turns are\n%s", r.listed())
	}
	_, err := r.store.Undo(r.turns()[1], "")
	r.check(err)
	if got := r.sh("git log --format=%s; git status --short"); got != "first\n" {
		t.Errorf("got %q", got)
	}

	// The owner's commit needs the object that the turn added.
	r.run(r.journal("main"), "echo 3 >b; git add b")
	r.sh("git commit -qm third")
	r.check(r.undoLatest())
	if got := r.sh("git fsck --no-dangling; git show HEAD:b; git status --short"); got != "3\n D b\n" {
		t.Errorf("got %q", got)
	}
}

func TestRootsInsideRootsHiddenPathsAndSingleFiles(t *testing.T) {
	r := newShellRig(t, t.TempDir())
	r.sh("mkdir -p home/work home/keys; echo 0 | tee home/a home/work/b alone; echo unreachable | tee home/keys/k neighbour")
	roots := []undo.Root{{Path: r.dir + "/home/work"}, {Path: r.dir + "/home"}, {Path: r.dir + "/alone"}}
	w, err := r.journal("main").Watch(undo.Command{Workspace: roots[0].Path, Roots: roots, Hidden: []string{r.dir + "/home/keys"}})
	r.check(err)
	before := r.snapshot()
	r.sh("echo 1 | tee home/a home/work/b alone")
	r.end(w)
	r.wantListed(fmt.Sprintf("main: changed b; changed %s/home/a; changed %[1]s/alone;", r.dir))
	if r.keeps("unreachable") {
		t.Error("a file that the command cannot reach was copied")
	}
	r.check(r.undoLatest())
	r.wantSnapshot(before)
}

func TestCommandsCopiesAreCappedAndForgotten(t *testing.T) {
	r := newShellRig(t, t.TempDir())
	r.store.MaxBytes = 250_000
	for i, digit := range []string{"1", "2", "3"} {
		j := r.journal("main")
		r.check(r.save("a", strings.Repeat(digit, 100_000)))
		r.run(j, "echo what it wrote >a")
		if got, want := j.TakeDropped(), i/2; got != want {
			t.Errorf("turn %s dropped %d, want %d", digit, got, want)
		}
	}
	if r.keeps("11111111") || !r.keeps("22222222") || r.store.DroppedUntil().IsZero() {
		t.Error("the wrong turn went")
	}
	r.check(r.store.Forget(undo.Conversation{Key: "main"}))
	if left := r.tree(r.store.Dir); len(left) != 1 || left["dropped"] == "" {
		t.Errorf("the store holds %.20q", left)
	}
}

func TestADamagedBaselineIsMadeAgain(t *testing.T) {
	r := newShellRig(t, t.TempDir())
	r.sh("echo 0 >a")
	r.run(r.journal("main"), "true")
	r.sh("for f in ../undo/folders/*/index ../undo/folders/*/objects/*; do echo damaged >$f; done")
	r.run(r.journal("main"), "rm a")
	r.check(r.undoLatest())
	r.want(map[string]string{"a": "0\n"})
}

func TestAWatchTellsOthersChangesFromItsOwn(t *testing.T) {
	r := newShellRig(t, t.TempDir())
	server := r.watch(r.store.Journal(undo.Origin{}), "serve log")
	r.check(r.store.Aside(r.file("page"), func() error { return os.WriteFile(r.file("page").Path(), nil, 0o600) }))
	later := r.watch(r.store.Journal(undo.Origin{}), "touch named log")
	r.sh("touch named log unnamed")
	r.end(later)
	report, others := r.end(server), map[string]bool{}
	for _, change := range report.Changed {
		others[filepath.Base(change.Path)] = server.IsOthers(change)
	}
	want := map[string]bool{"named": true, "log": false, "unnamed": false}
	if !maps.Equal(others, want) || !slices.Equal(report.Edited, []string{r.file("page").Path()}) {
		t.Errorf("others' changes are %v, and the edits %v", others, report.Edited)
	}
}
