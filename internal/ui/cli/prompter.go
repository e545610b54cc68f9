package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/chela-agent/chela/internal/ui/terminal"
)

var errStopped = errors.New("stopped, so nothing more was written")

// A prompter holds a dialogue on standard error, for the commands that set things up. It is a [channels.User].
type prompter struct {
	console console
	// attended says that a person is at a terminal, and may be asked.
	attended bool
	// codeRows is how many rows the last thing shown takes, if that was a QR code.
	codeRows int
}

func newPrompter(c console, unattended bool) *prompter {
	return &prompter{console: c, attended: !unattended && terminal.Is(os.Stdin) && terminal.Is(os.Stderr)}
}

// Show is part of [channel.Dialogue]. On a terminal, a QR code takes the place of the one before.
func (p *prompter) Show(text, qr string) error {
	earlier := p.codeRows
	p.codeRows = 0
	if qr == "" {
		p.console.note("%s", text)
		return nil
	}
	isScreen := terminal.Is(os.Stderr)
	rows, err := terminal.QRCode(qr, isScreen)
	if err != nil {
		return err
	}
	width := cmp.Or(terminal.LookOf(os.Stderr).Width, 80)
	needs := terminal.Width(rows[0])
	if isScreen && needs > width {
		text += fmt.Sprintf(" The code needs a window of %d columns.", needs)
		earlier = 0 // The terminal wraps the rows, so their number is not known.
	}
	rows = append(rows, terminal.Wrap(terminal.Printable(text), width)...)
	if isScreen && needs <= width {
		p.codeRows = len(rows)
	}
	if earlier > 0 {
		fmt.Fprintf(p.console.err, "\x1b[%dF\x1b[J", earlier)
	}
	_, err = fmt.Fprintln(p.console.err, strings.Join(rows, "\n"))
	return err
}

// Ask is part of [channel.Dialogue].
func (p *prompter) Ask(ctx context.Context, question string, secret bool) (answer string, err error) {
	p.codeRows = 0
	question = strings.TrimRight(terminal.Printable(question), ": ")
	switch {
	case !p.attended:
		return "", fmt.Errorf("%q needs an answer, so run this at a terminal", question)
	case secret:
		answer, err = terminal.AskSecret(ctx, p.console.err, question+" (not shown): ")
	default:
		answer, err = terminal.Ask(ctx, p.console.err, question+": ")
	}
	if errors.Is(err, io.EOF) {
		return "", errStopped
	}
	return answer, err
}

// Confirm asks until the answer is yes or no.
func (p *prompter) Confirm(ctx context.Context, question string, preset bool) (yes bool, err error) {
	choices := " [y/N]"
	if preset {
		choices = " [Y/n]"
	}
	_, err = p.askAgain(ctx, question+choices, false, func(answer string) error {
		switch strings.ToLower(answer) {
		case "":
			yes = preset
		case "y", "yes":
			yes = true
		case "n", "no":
		default:
			return errors.New("answer y or n")
		}
		return nil
	})
	return yes, err
}

// askMenu returns the index of the chosen entry.
func (p *prompter) askMenu(ctx context.Context, question string, menu []terminal.Choice) (int, error) {
	look := terminal.LookOf(os.Stderr)
	fmt.Fprintf(p.console.err, "\n%s\n", look.Paint(terminal.Bold, question))
	for i, entry := range menu {
		text := terminal.Printable(entry.Word) + "  " + look.Paint(terminal.Dim, terminal.Printable(entry.Meaning))
		marker := look.Paint(terminal.Green, fmt.Sprintf("%3d", i+1)) + "  "
		fmt.Fprintln(p.console.err, strings.Join(terminal.Hang(marker, text, cmp.Or(look.Width, 80)), "\n"))
	}
	n, err := p.askNumber(ctx, "Number", 1, len(menu))
	return n - 1, err
}

func (p *prompter) askNumber(ctx context.Context, question string, preset, highest int) (n int, err error) {
	_, err = p.askUntil(ctx, question, strconv.Itoa(preset), func(answer string) (err error) {
		n, err = strconv.Atoi(answer)
		if err != nil || n < 1 || n > highest {
			return fmt.Errorf("give a number from 1 to %d", highest)
		}
		return nil
	})
	return n, err
}

// askUntil asks again until check takes the answer. Enter alone gives the preset.
func (p *prompter) askUntil(ctx context.Context, question, preset string, check func(string) error) (string, error) {
	if preset != "" {
		question += " [" + preset + "]"
	}
	answer, err := p.askAgain(ctx, question, false, func(answer string) error { return check(cmp.Or(answer, preset)) })
	return cmp.Or(answer, preset), err
}

// askAgain repeats a question until check accepts the answer.
func (p *prompter) askAgain(ctx context.Context, question string, secret bool, check func(string) error) (string, error) {
	for {
		answer, err := p.Ask(ctx, question, secret)
		if err != nil {
			return "", err
		}
		err = check(answer)
		if err == nil {
			return answer, nil
		}
		p.console.note("  %v", err)
	}
}
