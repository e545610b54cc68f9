package update

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
)

const mainPackage = "/cmd/chela"

// builtIn is set by the linker when an update builds a checkout's commit elsewhere.
var builtIn string

// Running describes the binary of this process.
func Running(path, version string) Binary {
	b := Binary{Path: path, Version: version}
	info, ok := debug.ReadBuildInfo()
	if !ok || !strings.HasSuffix(info.Path, mainPackage) { // A test, for one, cannot be replaced by a build of the checkout.
		return b
	}
	for _, setting := range info.Settings {
		if setting.Key == "vcs.revision" {
			b.Revision = setting.Value
		}
	}
	_, file, _, _ := runtime.Caller(0) // Under -trimpath the path is relative.
	dir := cmp.Or(builtIn, filepath.Join(file, "..", "..", "..", ".."))
	if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil && filepath.IsAbs(dir) {
		b.Checkout = dir
	}
	return b
}

// A checkout is a git clone of chela, which follows its branch's upstream.
type checkout struct {
	dir     string
	built   string // the running binary's commit
	environ []string
	target  string // the commit that latest found
}

func (c *checkout) git(ctx context.Context, args ...string) (string, error) {
	out, err := run(ctx, c.dir, append(c.environ, "GIT_TERMINAL_PROMPT=0"), "git", args...)
	if err != nil {
		return "", fmt.Errorf("git %s in %s: %w", args[0], c.dir, err)
	}
	return out, nil
}

func (c *checkout) latest(ctx context.Context) (r Result, err error) {
	edited, err := c.git(ctx, "status", "--porcelain", "--untracked-files=no")
	if err != nil {
		return r, err
	}
	if edited != "" {
		return r, fmt.Errorf("%s has changes that are not committed; commit or stash them first", c.dir)
	}
	if _, err := c.git(ctx, "rev-parse", "@{upstream}"); err != nil {
		return r, fmt.Errorf("%s is on no branch that follows an upstream one; check out such a branch first", c.dir)
	}
	if _, err := c.git(ctx, "fetch", "--quiet"); err != nil {
		return r, err
	}
	// This gives one commit if either contains the other.
	c.target, err = c.git(ctx, "merge-base", "--independent", "HEAD", "@{upstream}")
	if err != nil {
		return r, err
	}
	if strings.Contains(c.target, "\n") {
		return r, fmt.Errorf("the branch in %s and its upstream have diverged; rebase or merge first", c.dir)
	}
	return Result{From: fmt.Sprintf("%.12s", cmp.Or(c.built, "dev")), To: fmt.Sprintf("%.12s", c.target), Source: c.dir}, nil
}

// fetch builds in a fresh clone, so that the checkout does not move to a commit that
// fails, and so that no uncommitted file, which the model may have written, is compiled.
func (c *checkout) fetch(ctx context.Context, path string) error {
	clone := filepath.Join(filepath.Dir(path), "source")
	if _, err := c.git(ctx, "clone", "--quiet", "--shared", "--no-checkout", c.dir, clone); err != nil {
		return err
	}
	if _, err := c.git(ctx, "-C", clone, "checkout", "--quiet", "--detach", c.target); err != nil {
		return err
	}
	stamp := `-ldflags=-X "` + reflect.TypeFor[checkout]().PkgPath() + ".builtIn=" + c.dir + `"`
	environ := slices.Concat(c.environ, []string{"CGO_ENABLED=0", "GOWORK=off"})
	if _, err := run(ctx, clone, environ, "go", "build", "-buildvcs=true", stamp, "-o", path, "."+mainPackage); err != nil {
		return fmt.Errorf("%.12s does not build: %w", c.target, err)
	}
	return nil
}

func (c *checkout) commit(ctx context.Context) error {
	_, err := c.git(ctx, "merge", "--quiet", "--ff-only", c.target)
	return err
}
