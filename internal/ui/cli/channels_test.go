package cli_test

import (
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/chela-agent/chela/internal/channel/telegram/telegramtest"
)

// TestSetup runs the scripts in testdata/setup, which are like those of TestChat with Telegram as the service and Slack
// as the other. $BOT_TOKEN is Telegram's token.
func TestSetup(t *testing.T) {
	params := scriptParams(filepath.Join("testdata", "setup"))
	setUp := params.Setup
	params.Setup = func(env *testscript.Env) error {
		setUpChats(env, newTelegram(), newSlack())
		env.Setenv("BOT_TOKEN", telegramtest.Token)
		return setUp(env)
	}
	testscript.Run(t, params)
}
