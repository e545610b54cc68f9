package bridge

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/adapter"
	"github.com/chela-agent/chela/internal/config"
)

// programKeys are the keys that every bridge has, for which program to run.
type programKeys struct {
	Command config.Text `key:"bridge.command"`
	Args    []string    `key:"bridge.args,scalar"`
}

// A program is a bridge's command, which may not be installed yet.
type program struct {
	command string // a name, or an absolute path
	args    []string
	fix     string // what to do if it is missing
}

func (d Definition) program(s channel.Settings) (program, error) {
	var keys programKeys
	if err := s.Read(&keys); err != nil {
		return program{}, err
	}
	command, err := keys.Command.Value()
	switch {
	case err != nil:
		return program{}, err
	case command == "" && d.Program == "":
		return program{}, fmt.Errorf("no program in %s", s.Key("bridge.command"))
	case command == "":
		return program{d.Program, keys.Args, "run `" + d.Install + "` in chela's source folder"}, nil
	case command != filepath.Base(command):
		command, err = s.Config().Source.ResolvePath(keys.Command)
	}
	return program{command, keys.Args, "install it, or correct " + s.Key("bridge.command")}, err
}

// installCommand returns the definition's command if the account would run the usual program, and that is missing.
func (d Definition) installCommand(s channel.Settings) string {
	p, err := d.program(s)
	if err != nil || p.command != d.Program {
		return ""
	}
	if _, err := p.find(s.Config().Source.Host.Home); err == nil {
		return ""
	}
	return d.Install
}

// find returns the program's path. One beside chela comes before one on PATH, since they were likely installed together.
// The last place is where `go install` puts programs, which a service's PATH seldom has.
func (p program) find(home string) (string, error) {
	places := []string{p.command}
	if !filepath.IsAbs(p.command) {
		places = append(places, filepath.Join(home, "go", "bin", p.command))
		if self, err := os.Executable(); err == nil {
			places = append([]string{filepath.Join(filepath.Dir(self), p.command)}, places...)
		}
	}
	for _, place := range places {
		if path, err := exec.LookPath(place); err == nil {
			return path, nil
		}
	}
	return "", adapter.Permanent(fmt.Sprintf("the bridge %s is not installed; %s", p.command, p.fix))
}
