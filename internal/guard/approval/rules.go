// Package approval decides whether a shell command may run on the host.
//
// Only plain commands run unasked: programs and their arguments, joined by
// |, &&, || and ;. Such a command is written out afresh, with each program as
// an absolute path and each word quoted anew, so the shell never sees text
// that it might read differently. Anything else needs a person's approval.
package approval

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"github.com/chela-agent/chela/internal/config"
)

// FileName is the name of OpenClaw's approvals file, and of chela's own.
const FileName = "exec-approvals.json"

// Options say whose rules to load. Paths are absolute.
type Options struct {
	Exec  config.Exec
	Agent string
	// Home is what ~ means.
	Home string
	// OpenClawDir may be "". Its approvals file is only read.
	OpenClawDir string
	// StateDir holds the file that "allow always" adds to.
	StateDir string
	// Writable are the folders whose content the model can change, such as
	// workspaces. A program there is not trusted to stay what it is.
	Writable []string
	// Self is the running binary, which the word "chela" stands for. ReadOnly
	// lists its commands that need no approval, such as "skills list" or "--help".
	Self     string
	ReadOnly []string
}

// Rules are one agent's settings and allowlist. They are safe for concurrent use.
type Rules struct {
	// The settings in force. Key names a config key or a place in an approvals
	// file, and is "" for a default.
	Security, Ask, AskFallback config.Setting[string]

	options  Options
	writable folders

	mu        sync.Mutex
	allowlist allowlist
}

// Load reads the approvals files. Of what they and the config say, the
// stricter applies. After an error, no command may run on the host.
func Load(o Options) (*Rules, error) {
	r := &Rules{Security: o.Exec.Security, Ask: o.Exec.Ask, options: o, writable: o.Writable}
	inPlace := filepath.Join(cmp.Or(o.OpenClawDir, o.StateDir), FileName)
	for _, path := range slices.Compact([]string{filepath.Join(o.StateDir, importedName), inPlace, r.ownFile()}) {
		f, _, err := readFile(path)
		if err != nil {
			return nil, fmt.Errorf("no command runs on the host until the owner mends %w", err)
		}
		r.add(f.forAgent(o.Agent, path))
	}
	r.Security.Value = cmp.Or(r.Security.Value, "allowlist")
	r.Ask.Value = cmp.Or(r.Ask.Value, "on-miss")
	r.AskFallback.Value = cmp.Or(r.AskFallback.Value, "deny")
	return r, nil
}

func (r *Rules) add(s agentRules) {
	r.Security = config.Stricter(r.Security, s.security)
	r.Ask = config.Stricter(r.Ask, s.ask)
	r.AskFallback = config.Stricter(r.AskFallback, s.askFallback)
	r.allow(s.entries)
}

// Remember adds a verdict's Programs to the agent's allowlist, here and in
// chela's file.
func (r *Rules) Remember(v Verdict) error {
	if len(v.entries) == 0 {
		return errNotRememberable
	}
	if err := addToFile(r.ownFile(), r.options.Agent, v.entries); err != nil {
		return err
	}
	r.allow(v.entries)
	return nil
}

func (r *Rules) ownFile() string { return filepath.Join(r.options.StateDir, FileName) }

// describe names a setting, its value and where it was set, for use in a reason.
func describe(s config.Setting[string], name string) string {
	if !s.IsSet() {
		return fmt.Sprintf("%s is %s by default", name, s.Value)
	}
	return fmt.Sprintf("%s is %s, by %s", name, s.Value, s.Key)
}
