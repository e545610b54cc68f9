package command

import (
	"github.com/chela-agent/chela/internal/setup/update"
	"github.com/chela-agent/chela/internal/tool/admin"
)

// restart needs no model, so it works when that is what is wrong.
func (c call) restart() (string, error) {
	run, err := c.session.ToolRun(c.ctx)
	if err != nil {
		return "", err
	}
	if err := admin.Restart(c.ctx, run, update.Installation{}); err != nil {
		return "", err
	}
	return "The gateway is restarting.", nil
}
