package config

import (
	"cmp"

	"github.com/chela-agent/chela/internal/config/source"
)

// Hooks is hooks.internal. The options of a built-in hook are a part of their own, so a fault in them stops only that hook.
type Hooks struct {
	Internal      Part[HookSettings]      `key:"hooks.internal"`
	ExtraFiles    Part[ExtraFilesHook]    `key:"hooks.internal.entries.bootstrap-extra-files"`
	SessionMemory Part[SessionMemoryHook] `key:"hooks.internal.entries.session-memory"`
}

// HookSettings say which hooks run, and where they are found.
type HookSettings struct {
	Enabled *bool `key:"enabled"`
	// Entries are by hook key or name.
	Entries  map[string]HookEntry `key:"entries"`
	Handlers []HookHandler        `key:"handlers"`
	// ExtraDirs are WrittenDirs made absolute.
	ExtraDirs   []string
	WrittenDirs []Text `key:"load.extraDirs"`
}

// HookEntry is the user's settings for one hook.
type HookEntry struct {
	Enabled        *bool           `key:"enabled"`
	Env            map[string]Text `key:"env,secret,scalar"`
	TimeoutSeconds float64         `key:"timeoutSeconds"`
}

// A HookHandler is a module that listens to an event without a HOOK.md.
type HookHandler struct {
	Event  string `key:"event"`
	Module string `key:"module"`
	Export string `key:"export"`
}

// ExtraFilesHook has the patterns of the files that bootstrap-extra-files adds. The three keys mean the same.
type ExtraFilesHook struct {
	Paths    []string `key:"paths"`
	Patterns []string `key:"patterns"`
	Files    []string `key:"files"`
}

// SessionMemoryHook says how much of a conversation session-memory saves.
type SessionMemoryHook struct {
	Messages int `key:"messages"`
}

// resolveDirs fills in ExtraDirs. A folder that cannot be resolved is a fault of the whole part, since its hooks would be missed.
func (h *Hooks) resolveDirs(src *source.Source) {
	r := resolver{source: src}
	for _, written := range h.Internal.Value.WrittenDirs {
		if dir := r.path(written); dir != "" {
			h.Internal.Value.ExtraDirs = append(h.Internal.Value.ExtraDirs, dir)
		}
	}
	err := r.finishPart()
	h.Internal.Err = cmp.Or(h.Internal.Err, err)
}
