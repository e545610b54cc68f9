package process

import (
	"bytes"
	"fmt"
	"strings"
	"sync"
	"unicode/utf8"
)

const (
	headBytes = 64 << 10
	tailBytes = 192 << 10
)

// Output is what was kept of a job's standard output and error, merged, as valid UTF-8 without terminal codes.
type Output struct {
	Start   string // empty unless something was dropped
	Dropped int64  // the bytes between Start and End
	End     string
}

// String marks the place of what was dropped with its size.
func (o Output) String() string {
	if o.Dropped == 0 {
		return o.End
	}
	if o.Start != "" && !strings.HasSuffix(o.Start, "\n") {
		o.Start += "\n"
	}
	return fmt.Sprintf("%s[%d bytes of output dropped]\n%s", o.Start, o.Dropped, o.End)
}

// An output keeps the start and the end of what a job prints. It is cleaned
// when read, so that a flood costs no more than copying it.
type output struct {
	mu     sync.Mutex
	head   []byte
	tail   []byte // up to twice tailBytes, so that it is seldom moved
	total  int64  // bytes written
	polled int64  // bytes that poll has returned
	nul    bool
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.total += int64(len(p))
	o.nul = o.nul || bytes.IndexByte(p, 0) >= 0
	n := min(len(p), headBytes-len(o.head))
	o.head = append(o.head, p[:n]...)
	o.tail = append(o.tail, p[n:]...)
	if len(o.tail) > 2*tailBytes {
		o.tail = append(o.tail[:0], o.tail[len(o.tail)-tailBytes:]...)
	}
	return len(p), nil
}

func (o *output) hadNUL() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.nul
}

func (o *output) poll(final bool) (text Output) {
	o.mu.Lock()
	defer o.mu.Unlock()
	text, o.polled = o.since(o.polled, final)
	return text
}

func (o *output) log(final bool) Output {
	o.mu.Lock()
	defer o.mu.Unlock()
	text, _ := o.since(0, final)
	return text
}

// since returns the text from an offset on, and the offset of its end. Unless
// final, it stops before a character or terminal code that is still incomplete.
func (o *output) since(offset int64, final bool) (text Output, end int64) {
	head := o.head[min(offset, int64(len(o.head))):]
	wanted := o.total - offset - int64(len(head))
	tail := o.tail[int64(len(o.tail))-min(wanted, tailBytes):]
	if wanted > tailBytes {
		for i := 1; i < utf8.UTFMax && !utf8.RuneStart(tail[0]); i++ {
			tail = tail[1:]
		}
		start, used := plain(string(head), false)
		text = Output{Start: start, Dropped: o.total - offset - int64(used+len(tail))}
		head = nil
	}
	raw := string(head) + string(tail)
	rest, used := plain(raw, final)
	text.End = rest
	return text, o.total - int64(len(raw)-used)
}
