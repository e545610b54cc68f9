package config_test

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/bridge"
	"github.com/chela-agent/chela/internal/channel/builtin"
	"github.com/chela-agent/chela/internal/config"
)

// home is a scratch home folder. Its folder "repo" is the working directory.
type home struct {
	testing.TB
	config.Host
}

// newHome unpacks a txtar archive, whose comment is the text of chela.json. A
// file named "a -> b" is a link, and ~ in a variable is left to the package.
func newHome(t testing.TB, archive string, environ ...string) home {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	services := channel.Catalog{Builtin: builtin.Services(), Bridge: bridge.Custom}
	h := home{t, config.Host{Home: dir, WorkDir: filepath.Join(dir, "repo"), Environ: environ, Channels: services}}
	files := txtar.Parse([]byte(archive))
	if len(files.Comment) > 0 {
		h.write(".chela/chela.json", string(files.Comment))
	}
	for _, file := range files.Files {
		if name, target, isLink := strings.Cut(file.Name, " -> "); !isLink {
			h.write(name, string(file.Data))
		} else if err := os.Symlink(filepath.Join(dir, target), h.prepare(name)); err != nil {
			t.Skip("cannot make links:", err)
		}
	}
	return h
}

func (h home) prepare(name string) string {
	path := filepath.Join(h.Home, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		h.Fatal(err)
	}
	return path
}

func (h home) write(name, content string) {
	if err := os.WriteFile(h.prepare(name), []byte(content), 0o600); err != nil {
		h.Fatal(err)
	}
}

func (h home) load() *config.Config {
	h.Helper()
	c, err := config.Load(h.Host)
	if err != nil {
		h.Fatal(err)
	}
	return c
}

func (h home) agent(id string) config.Agent {
	h.Helper()
	a, err := h.load().Agents.Get(id)
	if err != nil {
		h.Fatal(err)
	}
	return a
}

// short writes the home folder as ~.
func (h home) short(text string) string {
	return strings.ReplaceAll(filepath.ToSlash(text), filepath.ToSlash(h.Home), "~")
}

// show gives a lazy value, or its error.
func (h home) show(t config.Text) string {
	value, err := t.Value()
	if err != nil {
		return h.short(err.Error())
	}
	return value
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("\n got %#v\nwant %#v", got, want)
	}
}
