package route

import (
	"slices"
	"time"

	"github.com/chela-agent/chela/internal/config"
)

// Admit lets in senders who were paired elsewhere, and so have no code.
func Admit(cfg *config.Config, senders []config.Paired, now time.Time) error {
	return withPending(cfg, now, func([]Request) error {
		paired, err := cfg.Paired()
		if err != nil {
			return err
		}
		return save(cfg.PairedPath(), slices.Concat(paired, senders))
	})
}
