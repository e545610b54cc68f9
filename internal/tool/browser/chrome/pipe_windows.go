package chrome

import (
	"fmt"
	"os"
)

// pipeFlags tells the browser which of the handles that it inherits are its pipes.
func pipeFlags(in, out *os.File) []string {
	return []string{fmt.Sprintf("--remote-debugging-io-pipes=%d,%d", in.Fd(), out.Fd())}
}
