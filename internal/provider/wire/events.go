package wire

import (
	"bufio"
	"bytes"
	"io"
	"net/http"
	"strings"

	"github.com/openai/openai-go/v3/packages/ssestream"
)

// maxEventBytes is what the SSE decoder allows an event.
const maxEventBytes = 32 << 20

// A Splitter is a [Decoder] whose stream is not one of server-sent events.
type Splitter interface {
	// Split finds the next event, as a [bufio.SplitFunc] does.
	Split(data []byte, atEOF bool) (advance int, event []byte, err error)
}

// An eventScanner yields the data of a stream's events.
type eventScanner interface {
	Scan() bool
	Bytes() []byte
	Err() error
}

func scanEvents(body io.Reader, d Decoder) eventScanner {
	if splitter, ok := d.(Splitter); ok {
		scanner := bufio.NewScanner(body)
		scanner.Buffer(nil, maxEventBytes)
		scanner.Split(splitter.Split)
		return scanner
	}
	// Servers mislabel streams, so the label is not trusted; and some leave out the blank line after the last event.
	padded := io.MultiReader(body, strings.NewReader("\n\n"))
	return sseScanner{ssestream.NewDecoder(&http.Response{Body: io.NopCloser(padded)})}
}

type sseScanner struct{ ssestream.Decoder }

func (s sseScanner) Scan() bool { return s.Next() }

func (s sseScanner) Bytes() []byte { return bytes.TrimSpace(s.Event().Data) }
