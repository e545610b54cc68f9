package terminal

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/reeflective/readline"
	"github.com/reeflective/readline/inputrc"
	"golang.org/x/term"
)

// A paste over either limit is shown as a label, as the editor cannot redraw what has left the screen.
const (
	shownPasteLines = 8
	shownPasteBytes = 600
)

// An Editor reads messages from standard input, with the keys of a shell and the user's .inputrc.
type Editor struct {
	shell  *readline.Shell
	pastes []string // labels, each followed by its text

	pending chan pendingOutput
	start   string // is what the next message starts with

	margin    int // the prompt's width
	cursorRow int // from 1, as last drawn
}

// A Choice is a word that Tab completes at the start of a message.
type Choice struct{ Word, Meaning string }

// NewEditor keeps its history in a file. Only what keep accepts is written there.
func NewEditor(prompt, historyFile string, keep func(string) bool, choices []Choice) *Editor {
	e := &Editor{shell: readline.NewShell(inputrc.WithApp("chela")), margin: Width(prompt), pending: make(chan pendingOutput, 1)}
	e.shell.Prompt.Primary(func() string { return prompt })
	e.shell.PasteTransformer = e.paste
	e.shell.Hint.SetProvider(e.makeRoom)
	e.shell.Completer = func(line []rune, cursor int) readline.Completions { return complete(string(line[:cursor]), choices) }
	e.shell.Keymap.Register(map[string]func(){"insert-newline": func() { e.shell.Cursor().InsertAt('\n') }})
	_ = e.shell.Config.Bind("emacs", string(inputrc.Enmeta('\r')), "insert-newline", false) // Neither Bind nor Set can fail.
	for name, value := range map[string]any{
		"enable-bracketed-paste": true, "menu-complete-display-prefix": true, "multiline-column": false, "cursor-emacs": "default",
		"convert-meta":          false, // Otherwise é is read as Alt-i.
		"cursor-position-probe": false, // Otherwise keys that arrive with the terminal's answer are lost.
	} {
		_ = e.shell.Config.Set(name, value)
	}
	file, _ := readline.NewHistoryFromFile(historyFile) // Without a file, the history starts empty.
	e.shell.History.Add("history", history{file, e, keep})
	return e
}

// StartWith has the next [Editor.Read] begin as if a text had been pasted.
func (e *Editor) StartWith(text string) { e.start = text }

// Read returns the next message. Ctrl-C drops what was typed, and Ctrl-D on an
// empty line gives [io.EOF]. Once ctx has ended, nothing else may read standard input.
func (e *Editor) Read(ctx context.Context) (string, error) {
	before, err := term.GetState(int(os.Stdin.Fd()))
	if err != nil {
		return "", err
	}
	e.cursorRow = 1
	var line string
	done := make(chan error, 1)
	go func() {
		var err error
		line, err = e.shell.Readline()
		done <- err
	}()
	select {
	case <-ctx.Done():
		MarkPastes(os.Stdout, false)
		fmt.Fprint(os.Stdout, "\r\n")
		return "", errors.Join(ctx.Err(), term.Restore(int(os.Stdin.Fd()), before))
	case err := <-done:
		switch {
		case !errors.Is(err, readline.ErrInterrupt):
			return strings.TrimSpace(e.expand(line)), err
		case line == "":
			return "", ErrInterrupt
		}
		return "", nil
	}
}

// ErrInterrupt is Ctrl-C with nothing typed.
var ErrInterrupt = errors.New("interrupted")

// MarkPastes has the terminal mark what is pasted, so that text pasted before a [Editor.Read] is one message too.
func MarkPastes(out io.Writer, on bool) {
	escape := "\x1b[?2004l"
	if on {
		escape = "\x1b[?2004h"
	}
	_, _ = io.WriteString(out, escape)
}

// makeRoom runs before each redraw, and gives no hint. It scrolls until the text and a row below it are on
// the screen: without its probe the editor cannot tell where that ends, and would draw over what is above.
func (e *Editor) makeRoom(text []rune, cursor int) []rune {
	e.drawPending()
	if e.start != "" { // The editor empties its line when it begins to read, so this cannot be done before.
		text, e.start = []rune(e.paste(e.start)), ""
		cursor = len(text)
		e.shell.Line().Set(text...)
		e.shell.Cursor().Set(cursor)
	}
	look := LookOf(os.Stdout)
	rows := func(text []rune) (n int) {
		for line := range strings.SplitSeq(string(text), "\n") {
			n += (e.margin+Width(strings.ReplaceAll(line, "\t", "     ")))/max(look.Width, 1) + 1
		}
		return n
	}
	if below := min(rows(text)+1-e.cursorRow, look.Height-1); below > 0 {
		fmt.Fprintf(os.Stdout, "%s\x1b[%dA", strings.Repeat("\x1bD", below), below)
	}
	e.cursorRow = rows(text[:min(cursor, len(text))])
	return nil
}

func (e *Editor) paste(text string) string {
	text = Printable(text)
	lines := strings.Count(strings.TrimRight(text, "\n"), "\n") + 1
	if lines <= shownPasteLines && len(text) <= shownPasteBytes {
		return text
	}
	label := fmt.Sprintf("[paste %d: %d lines]", len(e.pastes)/2+1, lines)
	if lines == 1 {
		label = strings.Replace(label, "lines", "long line", 1)
	}
	e.pastes = append(e.pastes, label, text)
	return label
}

func (e *Editor) expand(line string) string { return strings.NewReplacer(e.pastes...).Replace(line) }

func complete(typed string, choices []Choice) readline.Completions {
	var described []string
	for _, c := range choices {
		if strings.HasPrefix(c.Word, typed) {
			described = append(described, c.Word, c.Meaning)
		}
	}
	return readline.CompleteValuesDescribed(described...).DisplayList()
}

type history struct {
	readline.History
	editor *Editor
	keep   func(string) bool
}

// Write leaves out a message with the label of a paste, which would mean nothing to another process.
func (h history) Write(line string) (int, error) {
	if h.editor.expand(line) != line || !h.keep(line) {
		return h.Len(), nil
	}
	return h.History.Write(line)
}
