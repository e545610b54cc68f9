package httpapi

import (
	"cmp"

	"github.com/chela-agent/chela/internal/config"
)

// Check returns the fault in the address or token that would keep a gateway from starting.
func Check(cfg *config.Config, flags Flags) error {
	_, addressErr := address(cfg, flags)
	_, tokenErr := token(cfg)
	return cmp.Or(addressErr, tokenErr)
}
