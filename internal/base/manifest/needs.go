package manifest

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Needs are what a skill or a hook asks of the host.
type Needs struct {
	Systems []string // any of them, as the file spells them
	Always  bool     // waives all that follow
	Bins    []string
	AnyBins []string
	Env     []string
	Config  []string
}

// A Host meets needs, or does not. It looks for each program once.
type Host struct {
	OS       string
	Getenv   func(name string) string
	ConfigOn func(path string) bool

	programs map[string]bool
}

// Unmet names all of n that h lacks, so that one round mends it. The variables
// in supplied count as set.
func (h *Host) Unmet(n Needs, supplied []string) string {
	isHost := func(system string) bool { return goos(system) == goos(h.OS) }
	if len(n.Systems) > 0 && !slices.ContainsFunc(n.Systems, isHost) {
		return fmt.Sprintf("needs the OS %s, and this is %s", strings.Join(n.Systems, " or "), h.OS)
	}
	if n.Always {
		return ""
	}
	isSet := func(name string) bool { return h.Getenv(name) != "" || slices.Contains(supplied, name) }
	var anyBins string
	if len(n.AnyBins) > 0 && !slices.ContainsFunc(n.AnyBins, h.hasProgram) {
		anyBins = "needs " + strings.Join(n.AnyBins, " or ") + " on PATH"
	}
	return joinPhrases(
		lacking("needs %s on PATH", n.Bins, h.hasProgram),
		anyBins,
		lacking("needs %s in the environment", n.Env, isSet),
		lacking("needs %s set in the config", n.Config, h.ConfigOn),
	)
}

// lacking puts the wanted names that the host does not have into format.
func lacking(format string, wanted []string, has func(string) bool) string {
	missing := slices.DeleteFunc(slices.Clone(wanted), has)
	if len(missing) == 0 {
		return ""
	}
	return fmt.Sprintf(format, strings.Join(missing, " and "))
}

func (h *Host) hasProgram(name string) bool {
	if name == "openclaw" { // Every command has chela's stand-in for it.
		return true
	}
	has, known := h.programs[name]
	if !known {
		has = isProgram(name) || slices.ContainsFunc(filepath.SplitList(h.Getenv("PATH")), func(dir string) bool {
			return isProgram(filepath.Join(dir, name))
		})
		if h.programs == nil {
			h.programs = map[string]bool{}
		}
		h.programs[name] = has
	}
	return has
}

// isProgram takes only absolute paths: the agent's commands do not run in this
// process's working folder.
func isProgram(path string) bool {
	if !filepath.IsAbs(path) {
		return false
	}
	_, err := exec.LookPath(path)
	return err == nil
}

// goos spells an operating system as Go does.
func goos(system string) string {
	system = strings.ToLower(system)
	switch system {
	case "win32":
		return "windows"
	case "macos":
		return "darwin"
	}
	return system
}
