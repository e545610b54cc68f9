//go:build unix

package chrome

import "os"

// pipeFlags returns none, as the browser finds its pipes at descriptors 3 and 4.
func pipeFlags(_, _ *os.File) []string { return nil }
