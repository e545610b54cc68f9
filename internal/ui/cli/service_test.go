//go:build unix

package cli_test

// Every script has the stand-ins of package servicetest on its PATH, so that none can reach a real service manager.

import (
	"maps"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/chela-agent/chela/internal/setup/service/servicetest"
)

func init() {
	maps.Copy(programs, servicetest.Programs())
	setups = append(setups, func(env *testscript.Env) error {
		home := env.Getenv("HOME")
		env.Defer(func() { servicetest.Stop(home) })
		return nil
	})
}
