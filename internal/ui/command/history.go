package command

import (
	"fmt"
	"strings"
)

func (c call) reset() (string, error) {
	model, err := c.model()
	if err != nil {
		return "", fmt.Errorf("send /new alone, or with a model: %w", err)
	}
	messages, err := c.session.Reset(c.ctx, strings.TrimPrefix(c.name, "/"), c.emit)
	if c.session.Audience.Shared { // A hook's messages can name anything, so they are for an owner alone.
		messages = nil
	}
	if err != nil {
		return "", err
	}
	work, err := resetBackground(c)
	return strings.TrimSpace(strings.Join(append(messages, "Started a new conversation. "+model, work), "\n\n")), err
}

func (c call) compact() (string, error) {
	compacted, err := c.session.Compact(c.ctx, c.argument, c.emit)
	if !compacted {
		return "There is nothing to compact.", err
	}
	return "Compacted. The model now sees a summary; the full transcript is still stored.", err
}
