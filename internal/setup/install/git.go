package install

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const gitTimeout = 5 * time.Minute

// asCommitted overrides a repository's attributes, which could otherwise run filters and drop or rewrite files.
const asCommitted = "* -filter -export-ignore -export-subst -text -eol -ident -working-tree-encoding\n"

// gitArchive returns one commit of a repository as a zip file. Nothing is checked
// out, so no hook, filter or submodule comes into play.
func gitArchive(ctx context.Context, environ []string, url, ref string) (archive []byte, commit string, err error) {
	if strings.HasPrefix(url, "-") {
		return nil, "", fmt.Errorf("%q is not a git URL", url)
	}
	if strings.HasPrefix(ref, "-") || strings.HasPrefix(ref, "+") || strings.ContainsAny(ref, ":*^~ \n") {
		return nil, "", fmt.Errorf("%q is not a branch, tag or commit", ref)
	}
	dir, err := os.MkdirTemp("", "chela-git-")
	if err != nil {
		return nil, "", err
	}
	defer os.RemoveAll(dir)
	ctx, cancel := context.WithTimeoutCause(ctx, gitTimeout, fmt.Errorf("git took over %v", gitTimeout))
	defer cancel()

	repo := repository{dir, environ}
	if err := repo.fetch(ctx, url, ref); err != nil {
		return nil, "", err
	}
	id, err := repo.git(ctx, "rev-parse", "--verify", "FETCH_HEAD^{commit}")
	if err != nil {
		return nil, "", err
	}
	commit = strings.TrimSpace(string(id))
	archive, err = repo.git(ctx, "archive", "--format=zip", "-1", commit)
	return archive, commit, err
}

// A repository is bare and temporary.
type repository struct {
	dir     string
	environ []string
}

func (r repository) fetch(ctx context.Context, url, ref string) error {
	if _, err := r.git(ctx, "init", "--quiet", "--bare", "--template="); err != nil {
		return err
	}
	info := filepath.Join(r.dir, "info")
	if err := os.MkdirAll(info, 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(info, "attributes"), []byte(asCommitted), 0o600); err != nil {
		return err
	}
	_, err := r.git(ctx, "fetch", "--quiet", "--depth=1", "--no-tags", "--no-recurse-submodules", "--", url, cmp.Or(ref, "HEAD"))
	return err
}

func (r repository) git(ctx context.Context, args ...string) ([]byte, error) {
	options := []string{"--git-dir=" + r.dir, "-c", "core.hooksPath=" + os.DevNull, "-c", "maintenance.auto=false"}
	cmd := exec.CommandContext(ctx, "git", slices.Concat(options, args)...)
	// The last value wins, so the user's own ssh command is kept.
	cmd.Env = slices.Concat([]string{"GIT_SSH_COMMAND=ssh -o BatchMode=yes"}, r.environ, []string{
		"GIT_ALLOW_PROTOCOL=https:http:ssh:git:file",
		"GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=", "GCM_INTERACTIVE=never", "SSH_ASKPASS_REQUIRE=never",
	})
	stdout, stderr := &limitedBuffer{room: maxBytes}, &limitedBuffer{room: 1 << 20}
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = stdout, stderr, time.Second
	err := cmd.Run()
	switch {
	case err == nil:
		return stdout.data, nil
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case stdout.room < 0:
		return nil, fmt.Errorf("the repository is over %d MiB", maxBytes>>20)
	case len(stderr.data) > 0:
		line, _, _ := bytes.Cut(bytes.TrimPrefix(stderr.data, []byte("fatal: ")), []byte("\n"))
		return nil, fmt.Errorf("git %s: %.300s", args[0], bytes.TrimSpace(line))
	default:
		return nil, fmt.Errorf("cannot run git: %w", err)
	}
}

// A limitedBuffer refuses a write that would take it past its limit.
type limitedBuffer struct {
	data []byte
	room int
}

func (c *limitedBuffer) Write(p []byte) (int, error) {
	c.room -= len(p)
	if c.room < 0 {
		return 0, io.ErrShortBuffer
	}
	c.data = append(c.data, p...)
	return len(p), nil
}
