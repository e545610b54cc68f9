package agent

import "strings"

// A Deduplicator turns a turn's events into text for a reader that cannot take any back. After a [MessageRestart]
// it skips the text that it has already written. If the new attempt says something else, it starts over after a break.
type Deduplicator struct {
	// Write gets each piece of new text.
	Write func(piece string)
	// Break follows each message, whole or abandoned, and gets all that was written of it.
	Break func(written string)

	written strings.Builder // of the current message
	matched int             // how many bytes of that the current attempt has produced
}

// Handle takes the next event. It ignores those that are not about the reply's text.
func (d *Deduplicator) Handle(e Event) {
	switch e := e.(type) {
	case TextDelta:
		d.add(e.Text)
	case MessageRestart:
		d.matched = 0
	case MessageEnd:
		if d.matched < d.written.Len() { // The final attempt said less than an earlier one.
			d.startOver("")
		}
		d.end()
	}
}

func (d *Deduplicator) add(piece string) {
	ahead := d.written.String()[d.matched:]
	switch {
	case strings.HasPrefix(ahead, piece):
		d.matched += len(piece)
	case strings.HasPrefix(piece, ahead):
		d.write(piece[len(ahead):])
	default:
		d.startOver(piece)
	}
}

func (d *Deduplicator) startOver(piece string) {
	kept := d.written.String()[:d.matched]
	d.end()
	d.write(kept + piece)
}

func (d *Deduplicator) write(text string) {
	if text != "" {
		d.Write(text)
	}
	d.written.WriteString(text)
	d.matched = d.written.Len()
}

func (d *Deduplicator) end() {
	if d.written.Len() > 0 {
		d.Break(d.written.String())
	}
	d.written.Reset()
	d.matched = 0
}
