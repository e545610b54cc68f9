package terminal

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"
)

// A mode says whether the terminal shows what is typed, and whether it holds that back until Enter.
type mode struct{ echo, lines bool }

// Hush keeps what is typed on standard input off the screen, for whoever reads next.
func Hush() (restore func(), err error) { return setMode(int(os.Stdin.Fd()), mode{}) }

// Ask shows a question and reads a line from standard input. What was typed
// before the question was shown is no answer to it.
func Ask(ctx context.Context, out io.Writer, question string) (string, error) {
	return ask(ctx, out, question, mode{echo: true, lines: true})
}

// AskSecret is [Ask] with nothing of the answer shown.
func AskSecret(ctx context.Context, out io.Writer, question string) (string, error) {
	return ask(ctx, out, question, mode{lines: true})
}

func ask(ctx context.Context, out io.Writer, question string, m mode) (string, error) {
	restore, err := setMode(int(os.Stdin.Fd()), m)
	if err != nil {
		return "", err
	}
	defer restore()
	if err := discardTyped(int(os.Stdin.Fd())); err != nil {
		return "", err
	}
	if _, err := io.WriteString(out, question); err != nil {
		return "", err
	}
	line, err := readLine(ctx)
	if err != nil || !m.echo {
		_, _ = fmt.Fprintln(out)
	}
	return strings.TrimSpace(line), err
}

// readLine reads only once there is a line, since a read cannot be cancelled
// and one left over would take the keys that are meant for the next reader.
func readLine(ctx context.Context) (string, error) {
	for ctx.Err() == nil {
		ready, err := awaitInput(int(os.Stdin.Fd()), 50*time.Millisecond)
		if err != nil {
			return "", err
		}
		if ready {
			line := make([]byte, 4096) // A terminal holds no longer line.
			n, err := os.Stdin.Read(line)
			return string(line[:n]), err
		}
	}
	return "", ctx.Err()
}
