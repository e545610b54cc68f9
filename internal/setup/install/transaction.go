package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/chela-agent/chela/skills"
)

// These folders are inside the skills folder, so that a rename can reach them. The loader skips them for their leading dot.
const (
	staging = ".installing"
	kept    = ".kept"
)

// A transaction is a change to a skills folder, made while no other process can change it.
type transaction struct {
	SkillsFolder
	root *os.Root // the skills folder
	lock *lockFile
}

// transact runs work under the folder's lock, with an empty staging folder.
func (s SkillsFolder) transact(ctx context.Context, work func(*transaction) (Change, error)) (Change, error) {
	if err := os.Mkdir(s.dir(), 0o755); errors.Is(err, os.ErrNotExist) {
		return Change{}, fmt.Errorf("there are no skills in %s, which does not exist", s.Base)
	}
	resolved, err := filepath.EvalSymlinks(s.dir())
	if err != nil {
		return Change{}, err
	}
	unlock, err := s.Lock(ctx, resolved)
	if err != nil {
		return Change{}, err
	}
	defer unlock()

	t := &transaction{SkillsFolder: s}
	t.lock, err = readLock(s.Base)
	if err != nil {
		return Change{}, err
	}
	t.root, err = os.OpenRoot(s.dir())
	if err != nil {
		return Change{}, err
	}
	defer t.root.Close()
	if err := t.root.RemoveAll(staging); err != nil { // A process that was killed may have left it.
		return Change{}, err
	}
	change, err := work(t)
	_ = t.root.RemoveAll(staging) // If this fails, the next transaction removes it.
	return change, err
}

// stage writes the skill where nothing loads it, and returns the name that it gives itself.
func (t *transaction) stage(b Bundle) (name string, err error) {
	for _, f := range b.files {
		if err := f.write(t.root, staging); err != nil {
			return "", err
		}
	}
	// The user's own limit on the size of its file applies later.
	found := skills.Load([]skills.Root{{Dir: filepath.Join(t.dir(), staging)}}, skills.Options{MaxFileBytes: maxBytes})
	i := slices.IndexFunc(found, func(s skills.Skill) bool { return filepath.Base(filepath.Dir(s.Path)) == staging })
	switch {
	case i < 0:
		return "", fmt.Errorf("it has no %s", skillFile)
	case found[i].Broken:
		return "", errors.New(found[i].Reason)
	case found[i].Name == staging:
		return b.source.name(), nil
	}
	return strings.ToLower(strings.Join(strings.Fields(found[i].Name), "-")), nil
}

// write creates the file under dir. It never replaces one, which also catches two names that this file system takes for the same.
func (f file) write(root *os.Root, dir string) error {
	name, mode := path.Join(dir, f.name), os.FileMode(0o644)
	if f.executable {
		mode = 0o755
	}
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	out, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = out.Write(f.data)
	return errors.Join(err, out.Close())
}

// replace puts the staged skill in a slot.
func (t *transaction) replace(ctx context.Context, old slot, b Bundle, outcome Outcome) (Change, error) {
	o := b.origin
	o.Format, o.Slug, o.InstalledAt, o.Files = 1, cmp.Or(o.Slug, old.name), t.Now().UnixMilli(), digestFiles(b.files)
	if o.fromHub() {
		o.Fingerprint = o.Files.fingerprint()
	}
	err := o.record().write(t.root, staging)
	if err != nil {
		return Change{}, err
	}
	change := slot{name: old.name, dir: old.dir, origin: o}.change(outcome)
	change.Previous, change.Warning = old.origin.version(), b.warning
	change.Kept, err = t.swap(ctx, old, true, func() error { return t.lock.set(old.name, o) })
	return change, err
}

// swap moves a slot's folder aside and the staged one, if any, into its place,
// and then commits. If a step fails, those before it are undone. It cannot be
// interrupted once begun; if the process is killed, the old folder is among the
// kept. It returns where that folder is, unless it was safe to delete.
func (t *transaction) swap(ctx context.Context, old slot, staged bool, commit func() error) (keptAt string, err error) {
	if err := ctx.Err(); err != nil {
		return "", err
	}
	var moves [][2]string
	aside := t.freeName(old.name)
	if old.exists {
		moves = append(moves, [2]string{old.name, aside})
	}
	if staged {
		moves = append(moves, [2]string{staging, old.name})
	}
	defer t.root.Remove(kept) //nolint:errcheck // it goes only if it is empty
	if err := t.move(moves, commit); err != nil || !old.exists {
		return "", err
	}
	keptAt = filepath.Join(t.dir(), aside)
	if !old.link { // The user may have saved a file during the download.
		old.files, err = digestFolder(keptAt)
	}
	if err == nil && old.disposable() && t.root.RemoveAll(aside) == nil {
		return "", nil
	}
	return keptAt, nil
}

func (t *transaction) move(moves [][2]string, commit func() error) error {
	if len(moves) == 0 {
		return commit()
	}
	from, to := moves[0][0], moves[0][1]
	if err := t.root.MkdirAll(path.Dir(to), 0o755); err != nil {
		return err
	}
	if err := t.root.Rename(from, to); err != nil {
		return err
	}
	if err := t.move(moves[1:], commit); err != nil {
		return errors.Join(err, t.root.Rename(to, from))
	}
	return nil
}

// freeName returns an unused path among the kept folders.
func (t *transaction) freeName(name string) string {
	for n := 1; ; n++ {
		free := path.Join(kept, path.Base(name)+"-"+strconv.Itoa(n))
		if _, err := t.root.Lstat(free); err != nil {
			return free
		}
	}
}
