package adapter

import (
	"strings"

	"github.com/chela-agent/chela/internal/channel"
)

// IsNumericThread reports whether a target's thread is absent, a number, or a timestamp such as 17.5.
func IsNumericThread(thread string) bool {
	return thread == "" || channel.IsNumber(strings.Replace(thread, ".", "", 1))
}
