// Package source finds and reads what a configuration is made of: the file and its includes, the .env
// files and the process's variables. It knows the process only through [Host], and writes nothing.
package source

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/chela-agent/chela/internal/base/json5"
	"github.com/chela-agent/chela/internal/config/schema"
	"github.com/chela-agent/chela/internal/config/tree"
)

// Host is what may be known about the process.
type Host struct {
	Environ []string // as from os.Environ
	Home    string   // the user's home folder
	WorkDir string   // the working directory
	Profile string   // the --profile flag, or ""
	// Channels are the chat services whose keys the config can have. Nil means none.
	Channels Channels
}

// A Source is a configuration that has been found and parsed, but not decoded.
type Source struct {
	Location
	// Host is what the source was read for, and serves to read or edit it again.
	Host Host
	Env  *Env
	// Root is the config with its includes merged in.
	Root *tree.Node
	// Files are the config, which comes first, and each use of an include.
	Files []*File
	// Decoder decodes nodes with Env's variables, and adds its warnings to Warnings.
	Decoder *schema.Decoder
	// Warnings are the faults that were worked round.
	Warnings []string
}

// Drafts stand in for the files of their paths, so that a change can be checked before it is written.
type Drafts map[string][]byte

// Read finds and parses the files. Drafts, unless nil, must hold chela.json.
func Read(host Host, drafts Drafts) (*Source, error) {
	env := newEnv(host.Environ)
	where, err := locate(host, env, drafts != nil)
	if err != nil {
		return nil, err
	}
	s, err := (&Source{Location: where, Host: host, Env: env}).Reread(drafts)
	if err != nil {
		return nil, err
	}
	s.Warnings = append(env.readFiles(s.Home, host.WorkDir), s.Warnings...)
	return s, nil
}

// Reread parses the config again, into a source whose values are its own to change. It shares Env with s.
func (s *Source) Reread(drafts Drafts) (*Source, error) {
	again, err := s.ReadOther(s.File, drafts)
	if err != nil {
		return nil, err
	}
	return again, again.followOrigin()
}

// ReadOther parses the config at path and its includes, with the location and the variables of s.
func (s *Source) ReadOther(path string, drafts Drafts) (*Source, error) {
	other := &Source{Location: s.Location, Host: s.Host, Env: s.Env}
	other.File = path
	other.Decoder = &schema.Decoder{Expand: s.Env.Expand, Warn: other.Warn}
	if err := other.readFiles(drafts); err != nil {
		return other, err
	}
	other.addBridges()
	return other, nil
}

// Warn adds to Warnings.
func (s *Source) Warn(warning string) { s.Warnings = append(s.Warnings, warning) }

// Paths lists the config file and its includes.
func (s *Source) Paths() (paths []string) {
	for _, f := range s.Files {
		if f.Path != "" {
			paths = append(paths, f.Path)
		}
	}
	return paths
}

// Checker holds the config against a schema.
func (s *Source) Checker(keys *schema.Schema) schema.Checker {
	return schema.Checker{Schema: keys, Decoder: s.Decoder, Root: s.Root}
}

// CheckIneffective reports the first setting that would have no effect as it is written.
// Such a fault keeps the config from loading, but not from being edited.
func (s *Source) CheckIneffective(keys *schema.Schema) error {
	for _, f := range s.Files {
		if err := keys.CheckRepeats(f.Value, f.at); err != nil {
			return err
		}
	}
	return s.Checker(keys).CheckGuardKeys()
}

// Truthy reports whether a dotted key holds anything but false, zero or blank
// text. Text with an unset variable counts as blank. It is for the conditions of skills and hooks, which may name any key.
func (s *Source) Truthy(dotPath string) bool {
	n := s.Root.Find(strings.Split(dotPath, ".")...)
	return n != nil && s.IsTruthy(n)
}

// IsTruthy is [Source.Truthy] for a value that is written.
func (s *Source) IsTruthy(n *tree.Node) bool {
	switch n.Kind {
	case json5.Bool:
		return n.Text == "true"
	case json5.Number:
		number, _ := strconv.ParseFloat(n.Text, 64)
		return number != 0
	case json5.String:
		text, err := s.Env.Expand(n.Text)
		return err == nil && strings.TrimSpace(text) != ""
	}
	return true
}

// CanReplace fails if a process that runs on old must not go over to s, because the file is gone or
// blank. That is more often an editor or a sync tool at work than a wish for the defaults, which
// would lift every limit and send the conversation to a hosted model.
func (s *Source) CanReplace(old *Source) error {
	switch {
	case old.File == "" || len(old.Root.Children) == 0:
		return nil
	case s.File != old.File && s.File != s.OwnFile():
		return fmt.Errorf("%s is gone", old.File)
	case len(s.Root.Children) == 0:
		return fmt.Errorf("%s is blank", s.File)
	}
	return nil
}
