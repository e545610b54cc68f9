package execenv

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/chela-agent/chela/internal/guard/approval"
	"github.com/chela-agent/chela/internal/guard/fileaccess"
	"github.com/chela-agent/chela/internal/guard/folders"
	"github.com/chela-agent/chela/internal/guard/grant"
)

// newLayout returns what decides about a run's folder grants.
func newLayout(p Params, access *fileaccess.Rules) *folders.Layout {
	return folders.New(func() folders.Params {
		cfg := p.Config
		code := slices.Concat(p.Code, p.Agent.Exec.PathPrepend, filepath.SplitList(cfg.Env.Get("PATH")), []string{p.Self})
		for _, workspace := range cfg.Agents.Workspaces() {
			code = append(code, filepath.Join(workspace, "hooks"))
		}
		return folders.Params{
			Home:     p.Home,
			Closed:   slices.Concat([]string{cfg.StateDir, p.Agent.AgentDir}, access.Secrets),
			OpenClaw: []string{cfg.Home, filepath.Join(p.Home, ".openclaw")},
			Code:     slices.DeleteFunc(code, func(path string) bool { return !filepath.IsAbs(path) }),
		}
	})
}

// asksForFolders reports whether a path outside the workspace may be granted to this run. It may not
// where the config confines the run itself, by a sandbox or by saying so of the file tools.
func asksForFolders(p Params) bool {
	return !p.Policy.Shared && !p.Policy.Sandboxed && (!p.Agent.WorkspaceOnly.Value || p.Agent.WorkspaceOnly.Key == "")
}

// RequireAccess lets the file tools read or, with write, change the paths that the model gave. For those outside
// the workspace that no grant covers, it asks in one question. It leaves every other refusal to [Environment.Access].
func (e *Environment) RequireAccess(ctx context.Context, write bool, paths ...string) error {
	if !asksForFolders(e.Params) {
		return nil
	}
	e.Access.Granted = nil
	var needs []grant.Grant
	var first string
	for _, given := range paths {
		if !e.Access.IsOutside(given, write) {
			continue
		}
		need, err := e.folderNeed(ctx, e.Access.Target(given), write)
		if err != nil && !e.Access.IsOutside(given, false) {
			continue // It is a skill's or the manual's, and is refused as read-only.
		} else if err != nil {
			return fmt.Errorf("%s: %w", given, err)
		}
		if len(needs) == 0 {
			first = given
		}
		needs = append(needs, need)
	}
	if len(needs) == 0 {
		return nil
	}
	reason := "I want to read " + first
	if write {
		reason = "I want to change " + first
	}
	reason = e.Outsiders("").AddReason(reason)
	if err := e.Grants.Require(ctx, approval.Request{Grants: needs, Reason: reason}); err != nil {
		return fmt.Errorf("%s: %w", first, err)
	}
	held, err := e.Grants.Held(ctx, grant.Folder)
	e.Access.Granted = func(target string, write bool) string { return e.Folders.Base(held, target, write) }
	return err
}

// folderNeed returns what to require for a path: the path itself if a grant covers that, or else the folder to ask for.
func (e *Environment) folderNeed(ctx context.Context, path string, write bool) (grant.Grant, error) {
	use, err := e.Folders.Use(path, write)
	if err != nil {
		return use, err
	}
	if missing, err := e.Grants.Missing(ctx, use); err != nil || len(missing) == 0 {
		return use, err
	}
	if _, err := os.Lstat(path); os.IsNotExist(err) && !write { // A question would be in vain.
		return use, os.ErrNotExist
	}
	return e.Folders.Need(path, write)
}

// makeFolder creates a skill's granted folder if it does not exist, since a container can show only what does.
// If that fails, it returns a note for the model.
func makeFolder(g grant.Grant) []string {
	if _, err := os.Lstat(g.Target); err == nil || g.ReadOnly {
		return nil
	}
	if err := os.MkdirAll(g.Target, 0o700); err != nil {
		return []string{"the skill's folder could not be made: " + err.Error()}
	}
	return nil
}

// offerable leaves out the folders, if the run may not be granted any.
func (e *Environment) offerable(grants []grant.Grant) []grant.Grant {
	return slices.DeleteFunc(grants, func(g grant.Grant) bool { return g.Kind == grant.Folder && !asksForFolders(e.Params) })
}
