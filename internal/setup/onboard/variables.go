package onboard

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/chela-agent/chela/internal/config"
)

// CanSaveVariables reports whether the config's .env file is chela's own, and not OpenClaw's, which it never writes.
func CanSaveVariables(cfg *config.Config) bool { return cfg.Home == cfg.StateDir }

// SaveVariables adds variables of this process to the config's .env file, where a service finds them.
func SaveVariables(cfg *config.Config, names []string) error {
	present, err := os.ReadFile(cfg.Env.File())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var lines strings.Builder
	if len(present) > 0 && present[len(present)-1] != '\n' {
		lines.WriteString("\n")
	}
	for _, name := range names {
		value := cfg.Env.Get(name)
		if strings.ContainsAny(value, "'\r\n") {
			return fmt.Errorf("%s holds a quote or a line break, so add it to %s yourself", name, cfg.Env.File())
		}
		fmt.Fprintf(&lines, "%s='%s'\n", name, value)
	}
	file, err := os.OpenFile(cfg.Env.File(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(lines.String())
	return errors.Join(err, file.Close())
}
