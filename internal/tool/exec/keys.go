package exec

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// keystrokes returns what a terminal sends for keys. Their names are those of tmux, in any letter case.
func keystrokes(keys []string) (string, error) {
	named := map[string]string{
		"enter": "\r", "return": "\r", "tab": "\t", "space": " ", "escape": "\x1b", "esc": "\x1b", "bspace": "\x7f", "backspace": "\x7f",
		"up": "\x1b[A", "down": "\x1b[B", "right": "\x1b[C", "left": "\x1b[D", "home": "\x1b[H", "end": "\x1b[F",
		"delete": "\x1b[3~", "pageup": "\x1b[5~", "pagedown": "\x1b[6~",
	}
	var typed strings.Builder
	for _, key := range keys {
		name := strings.NewReplacer("ctrl+", "c-", "ctrl-", "c-").Replace(strings.ToLower(key))
		letter, isControl := strings.CutPrefix(name, "c-")
		switch {
		case named[name] != "":
			typed.WriteString(named[name])
		case isControl && len(letter) == 1 && 'a' <= letter[0] && letter[0] <= 'z':
			typed.WriteByte(letter[0] - 'a' + 1)
		case utf8.RuneCountInString(key) == 1:
			typed.WriteString(key)
		default:
			return "", fmt.Errorf("%.40q is no key; use one character, C-a to C-z, Enter, Tab, Escape, Up and the like, and write for text", key)
		}
	}
	return typed.String(), nil
}
