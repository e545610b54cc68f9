// Package linktest stays only until the gateway's tests load their own config.
package linktest

import (
	"testing"

	"github.com/chela-agent/chela/internal/config"
)

// Config loads an empty config.
func Config(t *testing.T, _ string) *config.Config {
	cfg, err := config.Load(config.Host{Home: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}
