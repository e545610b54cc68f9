package execenv

import (
	"crypto/rand"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/base/process"
	"github.com/chela-agent/chela/internal/guard/fileaccess"
	"github.com/chela-agent/chela/internal/guard/sandbox"
)

// findPrivate searches what the sandbox shows of the workspace and the skills. The
// scratch folder is the shared runs' own, and a bind is the owner's choice.
func (s *sandboxing) findPrivate() (paths []string) {
	workspace := fileaccess.RealPath(s.env.Agent.Workspace)
	for _, m := range s.mounts {
		top, _, _ := strings.Cut(strings.TrimPrefix(m.Guest, "/"), "/")
		if m.Host == workspace || slices.Contains([]string{agentMount, skillsMount, linkedMount}, "/"+top) {
			paths = append(paths, s.env.Access.FindPrivateIn(m.Host)...)
		}
	}
	return paths
}

// writesHost reports whether the sandbox can write anywhere but in its scratch folder.
func (s *sandboxing) writesHost() bool {
	return s.env.WritesWorkspace() || slices.ContainsFunc(s.mounts[1:], func(m sandbox.Mount) bool { return m.Writable })
}

// sharedCommand returns a shared run's command, which cannot change what a private run obeys.
//
// Mounts protect what exists, and the usual name of what does not. They cannot cover every
// spelling, or every match of a hook's pattern, so such a file is renamed when the command ends.
func (s *sandboxing) sharedCommand(spec sandbox.Spec, script string) (process.Spec, error) {
	paths, err := s.env.Access.InstructionFiles().Paths()
	if err != nil {
		return process.Spec{}, &sandbox.Error{Cause: err}
	}
	for _, path := range paths {
		found := existing(path)
		if len(found) == 0 {
			found = []string{path}
		}
		spec.Protect = append(spec.Protect, found...)
	}
	command, err := spec.Command(script)
	if err != nil {
		return command, err
	}
	release := command.Cleanup
	command.Cleanup = func() {
		defer release()
		after, _ := s.env.Access.InstructionFiles().Paths() // If this fails, private runs fail too, and so load nothing.
		for _, path := range existing(slices.Concat(paths, after)...) {
			if !slices.Contains(spec.Protect, path) && s.isWritable(path) { // Only the host can have written to a protected path.
				s.quarantine(path)
			}
		}
	}
	return command, nil
}

// existing returns what is at the paths, in any spelling, but for a sandbox's placeholders.
func existing(paths ...string) (found []string) {
	for _, path := range paths {
		found = append(found, slices.DeleteFunc(fileaccess.Spellings(path), sandbox.IsPlaceholder)...)
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// quarantine renames a file so that no run loads it.
func (s *sandboxing) quarantine(path string) {
	renamed := path + ".from-shared-chat-" + rand.Text()[:6]
	outcome := "it is now " + s.env.Access.Show(renamed)
	if err := os.Rename(path, renamed); err != nil {
		outcome = "remove it, as it could not be renamed: " + err.Error()
	}
	shown := s.env.Access.Show(path)
	s.env.Warn(fmt.Sprintf("%s appeared during a shared chat's command, and a private chat would follow it; %s", shown, outcome))
}

// isWritable reports whether a writable mount holds a path.
func (s *sandboxing) isWritable(path string) bool {
	resolved := fileaccess.RealParent(path)
	return slices.ContainsFunc(s.mounts, func(m sandbox.Mount) bool {
		_, shown := sandbox.Mounts{m}.ToGuest(resolved)
		return m.Writable && shown
	})
}
