//go:build !linux && !darwin

package process

import "errors"

func (r *run) spawnOnTerminal() error {
	return errors.New("a command cannot have a terminal on this system; leave out pty, and use the program's non-interactive mode")
}
