package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"mvdan.cc/sh/v3/shell"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/gateway/attach"
)

// attachCommand is the command of `chela chat` that adds files to the next message.
const attachCommand = "/attach"

// attachFiles copies files to where a conversation's tools reach them, and names them in a message.
// A running gateway has the same state folder, so the files need not pass through it.
func attachFiles(ctx context.Context, rt *agent.Runtime, addr agent.Address, m *agent.Message, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	s, err := rt.Peek(ctx, addr)
	if err != nil {
		return err
	}
	return attach.Files(ctx, s, m, paths)
}

// pendingFiles are the files that wait for a chat's next message.
type pendingFiles []string

// add carries out /attach with what followed it, and returns what to tell the user.
func (p *pendingFiles) add(typed, home string) string {
	if typed == "" {
		*p = nil
		return "Nothing is attached. Use " + attachCommand + " PATH, or drag a file here after the command."
	}
	paths := pathsIn(typed, home)
	for _, path := range paths {
		if err := attach.Check(path); err != nil {
			return fmt.Sprintf("%s: %v", path, err)
		}
	}
	*p = append(*p, paths...)
	names := make([]string, len(*p))
	for i, path := range *p {
		names[i] = filepath.Base(path)
	}
	return "With your next message: " + strings.Join(names, ", ") + ". " + attachCommand + " alone takes them off."
}

// pathsIn reads one path as it stands or, failing that, paths as a shell does, which is how a terminal pastes dragged files.
func pathsIn(typed, home string) []string {
	whole := typed
	if rest, found := strings.CutPrefix(typed, "~/"); found {
		whole = filepath.Join(home, rest)
	}
	if _, err := os.Stat(whole); err == nil {
		return []string{whole}
	}
	paths, err := shell.Fields(typed, nil)
	if err != nil || len(paths) == 0 {
		return []string{whole}
	}
	return paths
}
