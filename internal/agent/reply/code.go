package reply

const maxFence = 64

// code follows Markdown's code spans and fences. A span that is not closed ends
// with its line, since a stream cannot wait to see.
type code struct {
	mark   byte // ` or ~
	length int  // of the run that opened it; 0 outside code
	// A fence is opening until its first line ends, as it may yet be a span.
	opening, fenced bool
}

func (c code) open() bool { return c.length > 0 }

func (c *code) endLine() {
	c.fenced = c.fenced || c.opening
	if !c.fenced {
		*c = code{}
	}
}

// codeMark consumes a run of backticks or tildes.
func (f *Filter) codeMark(c *cursor) {
	mark := c.text[0]
	length := c.skip(c.text[:1], maxFence)
	bare := c.peek() == 0 || isIn(c.peek(), spaces+"<")
	if c.needsMore {
		return
	}
	fence := length >= 3 && !f.line.begun
	switch k := &f.code; {
	case !k.open() && (fence || mark == '`' && f.line.last != '\\'):
		*k = code{mark: mark, length: length, opening: fence}
	case mark != k.mark:
	case k.fenced && fence && bare && length >= k.length, !k.fenced && length == k.length:
		*k = code{}
	}
	f.pass(c.text[:length])
}
