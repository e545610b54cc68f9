package command

import (
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/gateway/runner"
)

// queue shows or sets what becomes of messages that arrive during a turn.
func queue(c call) (string, error) {
	if c.argument != "" {
		mode, err := c.choice(string(config.Steer), string(config.Collect), string(config.Followup), string(config.Interrupt), "default")
		if err != nil {
			return "", err
		}
		if mode == "default" {
			mode = ""
		}
		c.session.Conversation.Settings.Queue = mode
		if err := c.session.Save(c.ctx); err != nil {
			return "", err
		}
	}
	mode := runner.QueueMode(c.session)
	meaning := map[config.QueueMode]string{
		config.Steer:     "is seen at my next step",
		config.Collect:   "waits, and shares the next turn with any others",
		config.Followup:  "waits for a turn of its own",
		config.Interrupt: "stops that work",
	}
	return "Queue mode: " + string(mode) + ". A message that you send while I work " + meaning[mode] + ".", nil
}
