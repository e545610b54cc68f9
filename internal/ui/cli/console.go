package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/chela-agent/chela/internal/base/textfile"
	"github.com/chela-agent/chela/internal/ui/terminal"
)

// A console is standard output and error.
type console struct {
	out, err io.Writer
	screen   *sync.Mutex         // is held while a question is open, or a turn's event is printed
	mask     func(string) string // hides secrets in notes; nil until the config is read
}

// print writes text that may quote a model or a file, and so must not be able to drive the terminal.
func (c console) print(text string) error {
	_, err := io.WriteString(c.out, terminal.Printable(text))
	return err
}

func (c console) printJSON(value any) error {
	var encoded, safe strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	for _, r := range encoded.String() {
		if r >= 0x7f && r <= 0x9f { // JSON lets these controls through, and some terminals obey them.
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	_, err := io.WriteString(c.out, safe.String())
	return err
}

// printRows writes rows that were laid out from printable text, and so may hold styles.
func (c console) printRows(rows []string) error {
	_, err := io.WriteString(c.out, strings.Join(rows, "\n")+"\n")
	return err
}

// note writes a line to standard error, where a failure has nowhere to be reported.
func (c console) note(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if c.mask != nil {
		text = c.mask(text)
	}
	_, _ = fmt.Fprintln(c.err, terminal.Printable(text))
}

func (c console) warn(warnings ...string) {
	for _, warning := range warnings {
		c.note("warning: %s", warning)
	}
}

// readStdin returns all of standard input as text, less its last line ends. It gives up on Ctrl-C, which a read would not notice.
func readStdin(ctx context.Context) (string, error) {
	var data []byte
	done := make(chan error, 1)
	go func() {
		var err error
		data, err = io.ReadAll(io.LimitReader(os.Stdin, maxInputBytes+1))
		done <- err
	}()
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case err := <-done:
		if err != nil {
			return "", fmt.Errorf("standard input: %w", err)
		}
		return decodeStdin(data)
	}
}

func decodeStdin(data []byte) (string, error) {
	if len(data) > maxInputBytes {
		return "", fmt.Errorf("standard input: too large: over the limit of %d MiB", maxInputBytes>>20)
	}
	text, err := textfile.Decode(data)
	if err != nil {
		return "", fmt.Errorf("standard input: %w", err)
	}
	if text.BadLine > 0 {
		return "", fmt.Errorf("standard input: line %d is not UTF-8", text.BadLine)
	}
	return strings.TrimRight(text.Content, "\n"), nil
}
