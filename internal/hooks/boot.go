package hooks

import (
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/base/textfile"
	"github.com/chela-agent/chela/workspace"
)

const (
	bootName = "boot-md"
	// BootFile holds what the agent is to do when the gateway starts.
	BootFile = "BOOT.md"
)

// bootHook does nothing when it is fired, as a hook cannot start a turn. The gateway asks for [Set.BootText] instead.
func bootHook() Hook {
	return Hook{
		Name: bootName, Events: []string{gatewayStartup}, builtin: func(*dispatch, *event) error { return nil },
		Description: "Has the agent follow " + BootFile + " when the gateway starts",
	}
}

// BootText returns the workspace's [BootFile], or "" if there is none or the boot-md hook does not run.
func (s *Set) BootText() (string, error) {
	if !slices.ContainsFunc(s.Hooks, func(h Hook) bool { return h.isBoot() && h.Eligible }) {
		return "", nil
	}
	return s.readBoot()
}

// WhyBootIsSkipped says why the workspace's [BootFile] is not followed. It returns "" if it is, or has nothing in it.
func (s *Set) WhyBootIsSkipped() string {
	i := slices.IndexFunc(s.Hooks, func(h Hook) bool { return h.isBoot() && !h.Eligible })
	if i < 0 {
		return ""
	}
	if text, _ := s.readBoot(); text == "" { // That the file cannot be read matters only once the hook runs.
		return ""
	}
	return s.Hooks[i].Reason
}

func (h Hook) isBoot() bool { return h.Name == bootName && h.Source == Bundled }

func (s *Set) readBoot() (string, error) {
	text, err := textfile.Read(s.Files.FS(), BootFile, workspace.MaxFileBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return strings.TrimSpace(text.Content), err
}
