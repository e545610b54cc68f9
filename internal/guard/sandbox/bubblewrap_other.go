//go:build !linux

package sandbox

import (
	"errors"

	"github.com/chela-agent/chela/internal/base/process"
)

func (Spec) bubblewrap(entry) (process.Spec, error) {
	return process.Spec{}, errors.New("bubblewrap runs only on Linux; use the docker backend")
}
