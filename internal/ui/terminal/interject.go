package terminal

import (
	"context"
	"fmt"
	"os"
	"strings"
)

// An interjection is rows that wait for the editor's next redraw.
type interjection struct {
	rows  []string
	shown chan struct{}
}

// ShowAbove draws rows above what is being typed, or above the next prompt. It returns once they are on the screen, or ctx has ended.
func (e *Editor) ShowAbove(ctx context.Context, rows []string) error {
	i := interjection{rows, make(chan struct{})}
	select {
	case e.interjections <- i:
	case <-ctx.Done():
		return ctx.Err()
	}
	e.shell.Hint.ClearTransient() // which wakes the editor, as only its own goroutine may draw
	select {
	case <-i.shown:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// interject runs before a redraw. It puts any waiting rows in the prompt's place, and leaves the cursor as far below them as it was.
func (e *Editor) interject() {
	select {
	case i := <-e.interjections:
		above := e.cursorRow - 1
		fmt.Fprint(os.Stdout, strings.Repeat("\x1b[A", above), "\r\x1b[J", strings.Join(i.rows, "\r\n"), strings.Repeat("\r\n", above+1))
		close(i.shown)
	default:
	}
}
