package install

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chela-agent/chela/internal/setup/clawhub"
	"github.com/chela-agent/chela/internal/setup/clawhub/clawhubtest"
	"github.com/chela-agent/chela/internal/store"
)

// A rig is an empty skills folder and a registry.
type rig struct {
	*testing.T
	SkillsFolder
	hub     *clawhubtest.Server
	fetcher Fetcher
}

func newRig(t *testing.T) rig {
	hub := clawhubtest.Start()
	t.Cleanup(hub.Close)
	client := clawhub.New(func(name string) string { return map[string]string{"CLAWHUB_URL": hub.URL}[name] })
	return rig{t, SkillsFolder{Base: t.TempDir(), Now: time.Now, Lock: store.New(t.TempDir()).Locks().Lock}, hub, Fetcher{Hub: client}}
}

func (r rig) publish(slug, version string) {
	r.hub.Publish(clawhubtest.Release{Slug: slug, Version: version, Zip: clawhubtest.Zip(clawhubtest.File{Name: skillFile, Text: "Version " + version})})
}

func (r rig) install(ctx context.Context, slug string, force bool) error {
	b, err := r.fetcher.Fetch(r.Context(), Source{Kind: Hub, Location: slug}, force)
	if err == nil {
		_, err = r.Install(ctx, b, "", force)
	}
	return err
}

func (r rig) must(errs ...error) {
	r.Helper()
	if err := errors.Join(errs...); err != nil {
		r.Fatal(err)
	}
}

// snapshot describes every file and folder.
func (r rig) snapshot() string {
	var all strings.Builder
	r.must(filepath.WalkDir(r.Base, func(path string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(path) // a folder has none
		fmt.Fprintf(&all, "%s %q\n", path, data)
		return err
	}))
	return all.String()
}

func TestAFailedInstallChangesNothing(t *testing.T) {
	r := newRig(t)
	r.publish("tides", "1.0.0")
	r.must(r.install(t.Context(), "tides", false))
	r.publish("tides", "2.0.0")
	r.publish("moon", "1.0.0")
	check := func(ctx context.Context, why string) {
		before := r.snapshot()
		for _, slug := range []string{"tides", "moon"} {
			if err := r.install(ctx, slug, true); err == nil || r.snapshot() != before {
				t.Errorf("%s, %s: got %v and\n%s", why, slug, err, r.snapshot())
			}
		}
	}

	lock := r.Lock
	ctx, interrupt := context.WithCancel(t.Context())
	r.Lock = func(context.Context, string) (func(), error) { return func() {}, nil }
	interrupt()
	check(ctx, "interrupted while staging")
	r.Lock = lock

	// The lock file can be read through the link but not written, so the last step fails.
	records, elsewhere := filepath.Join(r.Base, ".clawhub"), filepath.Join(t.TempDir(), "records")
	r.must(os.Rename(records, elsewhere), os.Symlink(elsewhere, records))
	check(t.Context(), "the lock file is out of reach")
}

func TestInstallsAtOnce(t *testing.T) {
	r := newRig(t)
	const skills, rivals = 4, 3
	for i := range skills {
		r.publish(fmt.Sprint("skill", i), "1.0.0")
	}
	results := make([]error, skills*rivals)
	var installs sync.WaitGroup
	for i := range results {
		installs.Go(func() { results[i] = r.install(t.Context(), fmt.Sprint("skill", i%skills), false) })
	}
	installs.Wait()
	lock, err := readLock(r.Base)
	r.must(err)
	folders, err := os.ReadDir(r.dir())
	r.must(err)
	if refused := strings.Count(fmt.Sprint(results), "is already there"); refused != len(results)-skills || len(lock.Skills) != skills || len(folders) != skills {
		t.Errorf("got %v and\n%s", results, r.snapshot())
	}
}

func TestAFileSavedDuringAnUpdateIsKept(t *testing.T) {
	r := newRig(t)
	r.publish("tides", "1.0.0")
	r.must(r.install(t.Context(), "tides", false))
	r.publish("tides", "2.0.0")
	r.Now = func() time.Time { // which is read after the check for edits
		r.must(os.WriteFile(filepath.Join(r.dir(), "tides", "notes.md"), []byte("mine"), 0o600))
		return time.Now()
	}
	change, err := r.Update(t.Context(), r.fetcher, "tides", "", false)
	r.must(err)
	if data, err := os.ReadFile(filepath.Join(change.Kept, "notes.md")); string(data) != "mine" {
		t.Errorf("%+v: %v", change, err)
	}
}

func TestFingerprint(t *testing.T) {
	// In the order of JavaScript's localeCompare.
	ordered := strings.Fields("_meta.json a_b a-b a.b a/b a1 ab README.md scripts/run.sh SKILL.md skills")
	d := digests{".env": "1", "a/.hidden": "1", "node_modules/x": "1"}
	for _, name := range ordered {
		d[name] = "0"
	}
	if got, want := d.fingerprint(), fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(ordered, ":0\n")+":0"))); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestParseSource(t *testing.T) {
	t.Chdir(t.TempDir())
	here, _ := filepath.Abs(".")
	if err := errors.Join(os.MkdirAll("mine", 0o700), os.MkdirAll("notes", 0o700), os.WriteFile("mine/SKILL.md", nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]Source{
		"Weather":                               {Kind: Hub, Location: "weather"},
		"notes":                                 {Kind: Hub, Location: "notes"},
		"ada/weather":                           {Kind: Hub, Location: "@ada/weather"},
		"https://clawhub.ai/ada/skills/weather": {Kind: Hub, Location: "@ada/weather"},
		"https://clawhub.ai/ada/weather/?tab=1": {Kind: Hub, Location: "@ada/weather"},
		"https://clawhub.ai/skills/weather":     {Kind: Hub, Location: "weather"},
		"weather.skill":                         {Kind: Local, Location: filepath.Join(here, "weather.skill")},
		"Weather.ZIP":                           {Kind: Local, Location: filepath.Join(here, "Weather.ZIP")},
		"mine":                                  {Kind: Local, Location: filepath.Join(here, "mine")},
		"./absent":                              {Kind: Local, Location: filepath.Join(here, "absent")},
		"git:./mine#v1":                         {Kind: Git, Location: filepath.Join(here, "mine"), Version: "v1"},
		"git:ada/repo@fix/it":                   {Kind: Git, Location: "https://github.com/ada/repo", Version: "fix/it"},
		"git@host.example:a/b":                  {Kind: Git, Location: "git@host.example:a/b"},
		"git:git@host.example:a/b":              {Kind: Git, Location: "git@host.example:a/b"},
		"git://host.example/b":                  {Kind: Git, Location: "git://host.example/b"},
		"git+https://host.example/b.git#v2":     {Kind: Git, Location: "https://host.example/b.git", Version: "v2"},
		"https://github.com/a/b/tree/main/s/x":  {Kind: Git, Location: "https://github.com/a/b", Version: "main", Path: "s/x"},
		"https://token@host.example/b":          {},
		"a/b/c":                                 {},
		"a?b":                                   {},
		"":                                      {},
	} {
		if got, err := ParseSource(text); got != want || (err != nil) != (want == Source{}) {
			t.Errorf("%q: got %+v, %v; want %+v", text, got, err, want)
		}
	}
}
