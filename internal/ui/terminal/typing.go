package terminal

import (
	"bytes"
	"os"
	"runtime"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The keys that [Typing] knows, besides Enter.
const (
	keyEndOfFile = 0x04 // Ctrl-D
	keyCtrlH     = 0x08
	keyKillLine  = 0x15 // Ctrl-U
	keyKillWord  = 0x17 // Ctrl-W
	keyEscape    = 0x1b
	keyBackspace = 0x7f
)

// Typing collects what is typed after [Hush], while other output has the screen and no [Editor] can run. The zero value is ready to use.
type Typing struct {
	line    []byte
	unread  []byte // is the start of a character or an escape sequence whose rest is yet to come
	pasting bool
}

// Read takes the keys that wait on standard input, without blocking, and returns the lines that they end. Ctrl-D on an
// empty line gives "/exit". On Windows it leaves the keys to the next editor, since a console is also ready for other events.
func (t *Typing) Read() (lines []string) {
	for runtime.GOOS != "windows" {
		ready, err := awaitInput(int(os.Stdin.Fd()), 0)
		if !ready || err != nil {
			break
		}
		var keys [4096]byte
		n, err := os.Stdin.Read(keys[:])
		if err != nil {
			break // The next editor reports it.
		}
		lines = append(lines, t.press(keys[:n])...)
	}
	return lines
}

// Text returns the line that is being typed.
func (t *Typing) Text() string { return string(t.line) }

func (t *Typing) press(keys []byte) (lines []string) {
	t.unread = append(t.unread, keys...)
	for utf8.FullRune(t.unread) {
		key, size := utf8.DecodeRune(t.unread)
		if key == keyEscape {
			size = escapeLength(t.unread)
			if size == 0 {
				break
			}
			t.escape(string(t.unread[1:size]))
		} else if line := t.key(key); line != "" {
			lines = append(lines, line)
		}
		t.unread = t.unread[size:]
	}
	return lines
}

// key applies a key, and returns the line that it ends, or "".
func (t *Typing) key(key rune) (ended string) {
	isEnter := key == '\r' || key == '\n'
	switch {
	case isEnter && t.pasting:
		t.line = append(t.line, '\n')
	case key == '\t' || !unicode.IsControl(key):
		t.line = utf8.AppendRune(t.line, key)
	case t.pasting:
	case isEnter:
		ended, t.line = strings.TrimSpace(string(t.line)), nil
	case key == keyEndOfFile && len(t.line) == 0:
		ended = "/exit"
	case key == keyBackspace || key == keyCtrlH:
		_, size := utf8.DecodeLastRune(t.line)
		t.line = t.line[:len(t.line)-size]
	case key == keyKillWord:
		t.line = t.line[:bytes.LastIndexAny(bytes.TrimRight(t.line, " \n"), " \n")+1]
	case key == keyKillLine:
		t.line = nil
	}
	return ended
}

// escape applies what follows an escape character. Other sequences, such as those of the arrows, do nothing.
func (t *Typing) escape(sequence string) {
	switch sequence {
	case "[200~", "[201~":
		t.pasting = sequence == "[200~"
	case "\r", "\n": // Alt-Enter
		t.line = append(t.line, '\n')
	}
}

// escapeLength returns the length of the escape sequence with which keys start, or zero if it is not whole yet.
func escapeLength(keys []byte) int {
	switch {
	case len(keys) < 2:
		return 0
	case keys[1] == '\r' || keys[1] == '\n':
		return 2
	case keys[1] != '[' && keys[1] != 'O':
		return 1 // It is the Escape key itself.
	}
	final := bytes.IndexFunc(keys[2:], func(r rune) bool { return r < ' ' || r > '?' })
	if final < 0 {
		return 0
	}
	return final + 3
}
