//go:build !linux

package atomicfile

import (
	"errors"
	"os"
)

func writeUnnamed(*os.Root, string, []byte, Mode) error { return errors.ErrUnsupported }
