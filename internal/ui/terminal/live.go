package terminal

import (
	"io"
	"strings"
)

// A Live is the last rows on the screen, which are redrawn as they change and
// then left to scroll away. The cursor rests on the row below them.
type Live struct {
	Out   io.Writer
	shown []string
}

// Show draws as many of the last rows as a screen of that height holds, since a row that has scrolled off cannot be redrawn.
func (l *Live) Show(rows []string, height int) {
	l.draw(rows[max(0, len(rows)-max(height-1, 1)):])
}

// Keep draws the rows for good, and starts afresh below them.
func (l *Live) Keep(rows []string) {
	l.draw(rows)
	l.shown = nil
}

// draw makes one write, from the first row that differs, so that nothing flickers.
func (l *Live) draw(rows []string) {
	same := 0
	for same < min(len(rows), len(l.shown)) && rows[same] == l.shown[same] {
		same++
	}
	const upAndErase = "\r\x1b[A\x1b[2K"
	var frame strings.Builder
	frame.WriteString(strings.Repeat(upAndErase, len(l.shown)-same))
	for _, row := range rows[same:] {
		frame.WriteString(row + "\n")
	}
	_, _ = io.WriteString(l.Out, frame.String()) // A terminal that is gone also sends a signal, which ends the program.
	l.shown = rows
}
