package source

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"unicode"

	"github.com/chela-agent/chela/internal/config/schema"
)

// A Location is where a configuration lives. Only the process's own environment has a say in it; no .env file does.
type Location struct {
	StateDir  string // chela's own folder, which may not exist yet
	File      string // the config, or "" if there is none
	Home      string // holds .env, managed skills and auth profiles; relative paths start here
	Workspace string // of the default agent, unless the config names one
	Tilde     string // what ~ means in the config
	// Originals are the files of OpenClaw's that chela.json and its includes were copied from.
	Originals []string
}

// OwnFile is the only config that chela writes.
func (l Location) OwnFile() string { return filepath.Join(l.StateDir, "chela.json") }

// ProductNames are OpenClaw's present and former names, which its state
// folder and config file go by.
var ProductNames = []string{"openclaw", "clawdbot", "moldbot", "moltbot"}

// locate finds the config. If drafted is set, chela.json counts although it may not be written yet.
func locate(host Host, env *Env, drafted bool) (Location, error) {
	profile := cmp.Or(host.Profile, env.Get("OPENCLAW_PROFILE"))
	if strings.ContainsFunc(profile, IsNotIDRune) {
		return Location{}, fmt.Errorf("the profile %q may hold only letters, digits, - and _", profile)
	}
	f := finder{host: host, env: env}
	if profile != "" && !strings.EqualFold(profile, "default") {
		f.suffix = "-" + profile
	}
	stateDir := cmp.Or(f.variable(host.Home, "CHELA_STATE_DIR"), filepath.Join(host.Home, ".chela"+f.suffix))
	if !filepath.IsAbs(stateDir) {
		return Location{}, errors.New("the home folder is unknown; set HOME or CHELA_STATE_DIR")
	}
	own := Location{
		StateDir:  stateDir,
		Home:      stateDir,
		Workspace: filepath.Join(stateDir, "workspace"),
		Tilde:     host.Home,
	}
	if drafted || Exists(own.OwnFile()) {
		own.File = own.OwnFile()
		return own, nil
	}
	theirs := f.openClaw()
	if theirs.File == "" && !Exists(theirs.Workspace) {
		return own, nil
	}
	theirs.StateDir = stateDir
	return theirs, nil
}

// A finder looks for OpenClaw's files.
type finder struct {
	host   Host
	env    *Env
	suffix string // "-<profile>", or ""
}

// variable returns the absolute path in the first of names that is set, or "".
func (f finder) variable(tilde string, names ...string) string {
	for _, name := range names {
		path := strings.TrimSpace(f.env.Get(name))
		if path != "" {
			return Absolute(path, tilde, f.host.WorkDir)
		}
	}
	return ""
}

// openClaw finds OpenClaw's files as OpenClaw would.
func (f finder) openClaw() Location {
	tilde := cmp.Or(f.variable(f.host.Home, "OPENCLAW_HOME"), f.host.Home)
	dirs := f.stateDirs(tilde)
	if !filepath.IsAbs(dirs[0]) {
		return Location{}
	}
	home := cmp.Or(firstExisting(dirs...), dirs[0])
	return Location{
		File:      cmp.Or(f.variable(tilde, "OPENCLAW_CONFIG_PATH", "CLAWDBOT_CONFIG_PATH"), firstConfig(dirs)),
		Home:      home,
		Workspace: f.workspace(tilde, home),
		Tilde:     tilde,
	}
}

func (f finder) stateDirs(tilde string) (dirs []string) {
	if dir := f.variable(tilde, "OPENCLAW_STATE_DIR", "CLAWDBOT_STATE_DIR"); dir != "" {
		return []string{dir}
	}
	if f.suffix != "" {
		dirs = append(dirs, filepath.Join(tilde, ".openclaw"+f.suffix))
		// The flag chooses the folder; OPENCLAW_PROFILE alone may only choose the workspace.
		if f.host.Profile != "" {
			return dirs
		}
	}
	for _, name := range ProductNames {
		dirs = append(dirs, filepath.Join(tilde, "."+name))
	}
	return dirs
}

// workspace prefers whichever default exists: older versions of OpenClaw keep
// the workspace in ~/.openclaw wherever the state is, newer ones with the state.
func (f finder) workspace(tilde, home string) string {
	withState := filepath.Join(home, "workspace")
	places := []string{withState, filepath.Join(tilde, ".openclaw", "workspace"+f.suffix)}
	if f.suffix != "" {
		slices.Reverse(places)
	}
	return cmp.Or(f.variable(tilde, "OPENCLAW_WORKSPACE_DIR"), firstExisting(places...), withState)
}

func firstConfig(dirs []string) string {
	for _, dir := range dirs {
		for _, name := range ProductNames {
			path := filepath.Join(dir, name+".json")
			if Exists(path) {
				return path
			}
		}
	}
	return ""
}

func firstExisting(paths ...string) string {
	if i := slices.IndexFunc(paths, Exists); i >= 0 {
		return paths[i]
	}
	return ""
}

// Exists reports whether there is anything at path. A dangling link or a forbidden path counts, so that reading
// it reports the fault instead of another file being used in silence.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR)
}

// Absolute resolves a path in which ~ means tilde, and which if relative starts from base.
func Absolute(path, tilde, base string) string {
	switch {
	case path == "~" || strings.HasPrefix(path, "~/") || strings.HasPrefix(path, `~\`):
		return filepath.Join(tilde, path[min(2, len(path)):])
	case filepath.IsAbs(path):
		return filepath.Clean(path)
	}
	return filepath.Join(base, path)
}

// ResolvePath makes a setting's path absolute: ~ is the user's home, and a relative one starts from Home. An unset one is "".
func (s *Source) ResolvePath(t schema.Text) (string, error) {
	path, err := t.Value()
	if err != nil || path == "" {
		return "", err
	}
	// JSON5 reads "C:\Users\tom" as "C:Users<tab>om".
	driveOnly := len(path) > 2 && path[1] == ':' && path[2] != '\\' && path[2] != '/'
	if driveOnly || strings.ContainsFunc(path, unicode.IsControl) {
		return "", t.Place().Errorf(`expected a path, found %q; write each backslash as \\ or /`, path)
	}
	return Absolute(path, s.Tilde, s.Home), nil
}

// OpenClawDir returns the state folder of the OpenClaw that this config came
// from or, failing that, the place where OpenClaw would have it for a profile.
func (s *Source) OpenClawDir(profile string) string {
	if s.Home != s.StateDir {
		return s.Home
	}
	f := finder{host: Host{Home: s.Tilde, Profile: profile}, env: s.Env}
	if profile != "" && profile != "default" {
		f.suffix = "-" + profile
	}
	return f.openClaw().Home
}

// StateDir returns the state folder, even if the config in it does not load.
func StateDir(host Host) (string, error) {
	where, err := locate(host, newEnv(host.Environ), true)
	return where.StateDir, err
}

// IsNotIDRune reports whether r is anything but an ASCII letter, a digit, - or _.
func IsNotIDRune(r rune) bool {
	isLetter := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
	return !isLetter && (r < '0' || r > '9') && r != '-' && r != '_'
}

// Backups returns the paths at which the earlier versions of a config file are kept, the newest first.
func Backups(path string) []string {
	return []string{path + ".bak", path + ".bak.1", path + ".bak.2", path + ".bak.3", path + ".bak.4"}
}

// NormalizeID reduces an id to the form that OpenClaw uses in folder names.
func NormalizeID(id string) string {
	return strings.Trim(strings.Join(strings.FieldsFunc(strings.ToLower(id), IsNotIDRune), "-"), "-")
}
