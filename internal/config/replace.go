package config

import "fmt"

// CanReplace fails if a process that runs on old must not go over to c, because the file is gone or
// blank. That is more often an editor or a sync tool at work than a wish for the defaults, which
// would lift every limit and send the conversation to a hosted model.
func (c *Config) CanReplace(old *Config) error {
	switch {
	case old.Path == "" || len(old.root.children) == 0:
		return nil
	case c.Path != old.Path && c.Path != c.where.ownFile():
		return fmt.Errorf("%s is gone", old.Path)
	case len(c.root.children) == 0:
		return fmt.Errorf("%s is blank", c.Path)
	}
	return nil
}
