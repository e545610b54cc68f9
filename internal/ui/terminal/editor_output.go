package terminal

import (
	"context"
	"fmt"
	"os"
	"strings"
)

// A pendingOutput is rows that wait for the editor's next redraw.
type pendingOutput struct {
	rows  []string
	shown chan struct{}
}

// ShowAbove draws rows above what is being typed, or above the next prompt.
// It returns once they are on the screen, or ctx has ended.
func (e *Editor) ShowAbove(ctx context.Context, rows []string) error {
	output := pendingOutput{rows, make(chan struct{})}
	select {
	case e.pending <- output:
	case <-ctx.Done():
		return ctx.Err()
	}
	e.shell.Hint.ClearTransient() // This wakes the editor, since only its own goroutine may draw.
	select {
	case <-output.shown:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// drawPending runs before a redraw. It puts any waiting rows in the prompt's place, and leaves the cursor as far below them as it was.
func (e *Editor) drawPending() {
	select {
	case output := <-e.pending:
		above := e.cursorRow - 1
		fmt.Fprint(os.Stdout, strings.Repeat("\x1b[A", above), "\r\x1b[J", strings.Join(output.rows, "\r\n"), strings.Repeat("\r\n", above+1))
		close(output.shown)
	default:
	}
}
