package cli_test

import (
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestUpgrade runs chat scripts on rows that an earlier version stored. Those name their service, which is Telegram.
func TestUpgrade(t *testing.T) {
	params := scriptParams(filepath.Join("testdata", "upgrade"))
	setUp := params.Setup
	params.Setup = func(env *testscript.Env) error {
		setUpChats(env, newTelegram(), newDiscord())
		return setUp(env)
	}
	testscript.Run(t, params)
}
