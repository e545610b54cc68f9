package cli_test

// Each script has an empty registry at $CLAWHUB_URL, and these commands:
//
//	publish [@OWNER/]SLUG VERSION DIR [verdict VERDICT] [github PATH]
//	    Makes the files under DIR the skill's latest version.
//	executable FILE
//	    Requires that the file can be run.

import (
	"io/fs"
	"os"
	"runtime"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/chela-agent/chela/internal/setup/clawhub"
	"github.com/chela-agent/chela/internal/setup/clawhub/clawhubtest"
)

type registryKey struct{}

func init() {
	setups = append(setups, func(env *testscript.Env) error {
		hub := clawhubtest.Start()
		env.Defer(hub.Close)
		env.Values[registryKey{}] = hub
		env.Setenv("CLAWHUB_URL", hub.URL)
		return nil
	})
	commands["publish"] = plain(publish)
	commands["executable"] = plain(func(ts *testscript.TestScript, w *words) {
		info, err := os.Stat(ts.MkAbs(w.next()))
		if ts.Check(err); info.Mode()&0o100 == 0 && runtime.GOOS != "windows" {
			ts.Fatalf("its mode is %v", info.Mode())
		}
	})
}

func publish(ts *testscript.TestScript, w *words) {
	ref, err := clawhub.ParseRef(w.next())
	ts.Check(err)
	release := clawhubtest.Release{Owner: ref.Owner, Slug: ref.Slug, Version: w.next()}
	dir := w.next()
	var files []clawhubtest.File
	ts.Check(fs.WalkDir(os.DirFS(ts.MkAbs(dir)), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, clawhubtest.File{Name: name, Text: ts.ReadFile(dir + "/" + name)})
		}
		return err
	}))
	release.Zip = clawhubtest.Zip(files...)
	for options := map[string]*string{"verdict": &release.Verdict, "github": &release.GitHubPath}; w.more(); {
		option := options[w.next()]
		*option = w.next()
	}
	ts.Value(registryKey{}).(*clawhubtest.Server).Publish(release)
}
