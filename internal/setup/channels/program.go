package channels

import (
	"cmp"
	"context"
	"fmt"

	"github.com/chela-agent/chela/internal/base/shellquote"
)

// awaitProgram names the command that installs the service's bridge, and waits until it is there. It comes before any
// question, so that nobody registers an account and types its password only to learn that it cannot be used yet.
func (c *connector) awaitProgram(ctx context.Context) error {
	cfg, err := c.draft()
	if err != nil {
		return err
	}
	for {
		command := c.service.InstallCommand(cfg, c.Account)
		if command == "" {
			return nil
		}
		how := howToRun(command, c.Checkout)
		if !c.Attended {
			return fmt.Errorf("%s needs a bridge, which is not installed. To install it, %s", Title(c.service), how)
		}
		c.say("%s needs a bridge, which is not installed. To install it, open another terminal and %s", Title(c.service), how)
		if ready, err := c.User.Confirm(ctx, "Is it installed now?", true); err != nil || !ready {
			return cmp.Or(err, errGaveUp)
		}
	}
}

// howToRun gives a command on a line of its own. If the folder of chela's source is known, that line works from anywhere.
func howToRun(command, checkout string) string {
	if checkout == "" {
		return "run this in chela's source folder:\n  " + command
	}
	return "run:\n  cd " + shellquote.Single(checkout) + " && " + command
}
