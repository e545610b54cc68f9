// Package approval decides whether a shell command may run on the host.
//
// Only plain commands run unasked: programs and their arguments, joined by
// |, &&, || and ;. Such a command is written out afresh, with each program as
// an absolute path and each word quoted anew, so the shell never sees text
// that it might read differently. Anything else needs a person's approval.
// A [Granter] asks for that, and for all else that an owner can grant.
package approval

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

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
	// StateDir holds chela's own approvals file.
	StateDir string
	// Writable are the folders whose content the model can change, such as
	// workspaces. A program there is not trusted to stay what it is.
	Writable []string
	// Self is the running binary, which the word "chela" stands for. ReadOnly
	// lists its commands that need no approval, such as "skills list" or "--help".
	Self     string
	ReadOnly []string
	// OpenClaw is the program that the word "openclaw" stands for, if chela answers its calls. It need not exist yet.
	OpenClaw string
	// Skills are the folders of the run's skills.
	Skills []string
	// Files is nil if no command may be given a file unasked.
	Files Files
	// Contained says that the run's other commands are contained or sandboxed, and so may change Writable at any moment.
	Contained bool
	// Uncontainable says that they would be, if the machine could do that.
	Uncontainable bool
}

// Rules are one agent's settings and allowlist.
type Rules struct {
	// The settings in force. Key names a config key or a place in an approvals
	// file, and is "" for a default.
	Security, Ask, AskFallback config.Setting[string]
	// Retired are the whole programs that an earlier version stored for "always". They count only if Security is set.
	Retired []string

	options   Options
	allowlist allowlist
	programs  programFinder
	files     fileChecker
	grants    grantFinder
}

// Load reads the approvals files. Of what they and the config say, the
// stricter applies. After an error, no command may run on the host.
func Load(o Options) (*Rules, error) {
	files := fileChecker{files: o.Files, contained: o.Contained, writable: o.Writable}
	r := &Rules{
		Security: o.Exec.Security, Ask: o.Exec.Ask, options: o, files: files,
		allowlist: allowlist{home: o.Home, writable: o.Writable, strict: o.Exec.StrictInlineEval.Value},
		programs:  programFinder{self: o.Self, openClaw: o.OpenClaw, writable: o.Writable},
		grants:    grantFinder{files, o.Skills},
	}
	for _, path := range filePaths(o.OpenClawDir, o.StateDir) {
		f, text, err := readFile(path)
		if err != nil {
			return nil, fmt.Errorf("no command runs on the host until the owner mends %w", err)
		}
		rules := f.forAgent(o.Agent, path)
		r.tighten(rules)
		if path == r.OwnFile() && len(rules.entries) > 0 && wasRewritten(path, text) {
			rules.entries = r.retire(rules.entries)
		}
		r.allowlist.add(rules.entries)
	}
	r.Security.Value = cmp.Or(r.Security.Value, "allowlist")
	r.Ask.Value = cmp.Or(r.Ask.Value, "on-miss")
	r.AskFallback.Value = cmp.Or(r.AskFallback.Value, "deny")
	return r, nil
}

// filePaths returns where approvals files may be, in the order in which they are read.
func filePaths(openClawDir, stateDir string) []string {
	inPlace := filepath.Join(cmp.Or(openClawDir, stateDir), FileName)
	return slices.Compact([]string{filepath.Join(stateDir, ImportedName), inPlace, filepath.Join(stateDir, FileName)})
}

// HasFile reports whether [Load] would find an approvals file. It reads none.
func HasFile(openClawDir, stateDir string) bool {
	return slices.ContainsFunc(filePaths(openClawDir, stateDir), func(path string) bool {
		_, err := os.Stat(path)
		return err == nil
	})
}

func (r *Rules) tighten(s agentRules) {
	r.Security = config.Stricter(r.Security, s.security)
	r.Ask = config.Stricter(r.Ask, s.ask)
	r.AskFallback = config.Stricter(r.AskFallback, s.askFallback)
}

// OwnFile returns the path of the approvals file in the state folder.
func (r *Rules) OwnFile() string { return filepath.Join(r.options.StateDir, FileName) }

// describe names a setting, its value and where it was set, for use in a reason.
func describe(s config.Setting[string], name string) string {
	if !s.IsSet() {
		return fmt.Sprintf("%s is %s by default", name, s.Value)
	}
	return fmt.Sprintf("%s is %s, by %s", name, s.Value, s.Key)
}
