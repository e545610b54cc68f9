package mcp

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/chela-agent/chela/internal/base/process"
	"github.com/chela-agent/chela/internal/config"
)

// CheckProgram says if the server's program is missing, and starts nothing. One given by a relative path passes.
func (s *Server) CheckProgram() *Error {
	if !s.settings.Command.IsSet() {
		return nil
	}
	spec, err := command(s.config, s.settings)
	if err == nil && (filepath.IsAbs(spec.Argv[0]) || filepath.Base(spec.Argv[0]) == spec.Argv[0]) {
		_, err = exec.LookPath(spec.Argv[0])
	}
	if err != nil {
		return &Error{s.name, err.Error()}
	}
	return nil
}

// command returns a server's command line and environment.
func command(cfg *config.Config, s settings) (spec process.Spec, err error) {
	spec = process.Spec{Env: cfg.Env.ForChild(), Stdin: true}
	spec.Argv, err = values(append([]config.Text{s.Command}, s.Args...))
	if err != nil {
		return spec, err
	}
	if strings.HasPrefix(spec.Argv[0], "~/") {
		spec.Argv[0], err = cfg.Source.ResolvePath(s.Command)
		if err != nil {
			return spec, err
		}
	}
	for name, text := range s.Env {
		value, err := text.Value()
		if err != nil {
			return spec, err
		}
		spec.Env = append(spec.Env, name+"="+value) // the last of a name counts
	}
	path, _ := s.Env["PATH"].Value()
	spec.Argv[0] = lookPath(spec.Argv[0], cmp.Or(path, cfg.Env.Get("PATH")))
	return spec, nil
}

// processSpec returns a server's command with its working directory.
func processSpec(cfg *config.Config, s settings) (spec process.Spec, err error) {
	spec, err = command(cfg, s)
	if err != nil {
		return spec, err
	}
	if !s.Cwd.IsSet() {
		s.Cwd = s.WorkingDirectory
	}
	if s.Cwd.IsSet() {
		spec.Dir, err = cfg.Source.ResolvePath(s.Cwd)
		return spec, err
	}
	// npx, python -m and their like run code that they find in the working
	// directory, so that is a folder which the file tools cannot access.
	spec.Dir = filepath.Join(cfg.StateDir, "mcp")
	return spec, os.MkdirAll(spec.Dir, 0o700)
}

// lookPath looks for a bare command on the server's own PATH, which os/exec would not.
func lookPath(name, path string) string {
	for _, dir := range filepath.SplitList(path) {
		if filepath.IsAbs(dir) && filepath.Base(name) == name {
			if found, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
				return found
			}
		}
	}
	return name
}
