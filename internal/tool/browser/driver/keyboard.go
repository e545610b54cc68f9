package driver

import (
	"context"
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/chela-agent/chela/internal/tool/browser/cdp"
)

// The protocol's bits for the modifier keys.
const (
	alt = 1 << iota
	control
	meta
	shift
)

func modifierBits(names []string) (bits int, err error) {
	for _, name := range names {
		switch strings.ToLower(name) {
		case "alt", "option":
			bits |= alt
		case "control", "ctrl":
			bits |= control
		case "meta", "cmd", "command":
			bits |= meta
		case "shift":
			bits |= shift
		case "controlormeta":
			if runtime.GOOS == "darwin" {
				bits |= meta
			} else {
				bits |= control
			}
		default:
			return 0, fmt.Errorf("%.20q is no modifier; those are Alt, Control, Meta and Shift", name)
		}
	}
	return bits, nil
}

// A Key is one press of a key, with any modifiers.
type Key struct{ event keyEvent }

type keyEvent struct {
	Type      string   `json:"type"`
	Key       string   `json:"key"`
	Code      string   `json:"code,omitempty"`
	Number    int      `json:"windowsVirtualKeyCode,omitempty"`
	Text      string   `json:"text,omitempty"`
	Modifiers int      `json:"modifiers,omitempty"`
	Commands  []string `json:"commands,omitempty"`
}

// ParseKey reads a key such as "Enter", "a" or "Control+Shift+T".
func ParseKey(text string) (Key, error) {
	var names []string
	if at := strings.LastIndexByte(text[:max(len(text)-1, 0)], '+'); at >= 0 {
		names, text = strings.Split(text[:at], "+"), text[at+1:]
	}
	modifiers, err := modifierBits(names)
	if err != nil {
		return Key{}, err
	}
	event, known := namedKey(text)
	if r, size := utf8.DecodeRuneInString(text); size > 0 && size == len(text) {
		event, known = characterKey(r), true
	}
	if !known {
		return Key{}, fmt.Errorf("%.30q is no key; one looks like Enter, Tab, Escape, ArrowDown, PageDown, a or Control+A", text)
	}
	event.Modifiers = modifiers
	if modifiers&^shift != 0 {
		event.Text = ""
	}
	if modifiers&(control|meta) != 0 && event.Code == "KeyA" { // On macOS, no shortcut works by itself.
		event.Commands = []string{"selectAll"}
	}
	return Key{event}, nil
}

func namedKey(name string) (keyEvent, bool) {
	keys := []struct {
		name, alias, text string
		number            int
	}{
		{"Backspace", "", "", 8}, {"Tab", "", "", 9}, {"Enter", "Return", "\r", 13}, {"Escape", "Esc", "", 27}, {"Space", "", " ", 32},
		{"PageUp", "", "", 33}, {"PageDown", "", "", 34}, {"End", "", "", 35}, {"Home", "", "", 36}, {"Delete", "Del", "", 46},
		{"ArrowLeft", "Left", "", 37}, {"ArrowUp", "Up", "", 38}, {"ArrowRight", "Right", "", 39}, {"ArrowDown", "Down", "", 40},
	}
	for _, k := range keys {
		if name == "" || !strings.EqualFold(name, k.name) && !strings.EqualFold(name, k.alias) {
			continue
		}
		if k.text == " " {
			return characterKey(' '), true
		}
		return keyEvent{Key: k.name, Code: k.name, Number: k.number, Text: k.text}, true
	}
	const beforeF1 = 111
	digits, isFunction := strings.CutPrefix(name, "F")
	n, _ := strconv.Atoi(digits)
	return keyEvent{Key: name, Code: name, Number: beforeF1 + n}, isFunction && n >= 1 && n <= 12
}

func characterKey(r rune) keyEvent {
	event := keyEvent{Key: string(r), Text: string(r)}
	switch upper := unicode.ToUpper(r); {
	case upper >= 'A' && upper <= 'Z':
		event.Code, event.Number = "Key"+string(upper), int(upper)
	case r >= '0' && r <= '9':
		event.Code, event.Number = "Digit"+string(r), int(r)
	case r == ' ':
		event.Code, event.Number = "Space", ' '
	case r == '\n':
		event, _ = namedKey("Enter")
		event.Modifiers = shift // Enter alone would send a chat's message half written.
	}
	return event
}

// Writes reports whether the key may put text on a page, by itself or from the clipboard.
func (k Key) Writes() bool { return strings.TrimSpace(k.event.Text) != "" || k.event.Code == "KeyV" }

// Leaves reports whether the key only takes the focus away from an element.
func (k Key) Leaves() bool { return k.event.Key == "Tab" || k.event.Key == "Escape" }

// Scrolls reports whether the key is an arrow, Home, End, PageUp or PageDown, with no modifier that makes it a shortcut.
func (k Key) Scrolls() bool {
	const pageUp, arrowDown = 33, 40
	return k.event.Number >= pageUp && k.event.Number <= arrowDown && k.event.Modifiers == 0
}

// A Keyboard types in a tab.
type Keyboard struct{ session cdp.Session }

// Press presses a key for the element that has the focus, and holds it for a while.
func (kb *Keyboard) Press(ctx context.Context, k Key, hold time.Duration) error {
	down := k.event
	down.Type = "keyDown"
	if err := kb.session.Call(ctx, "Input.dispatchKeyEvent", down, nil); err != nil {
		return err
	}
	if err := pause(ctx, kb.session, hold); err != nil {
		return err
	}
	up := keyEvent{Type: "keyUp", Key: down.Key, Code: down.Code, Number: down.Number, Modifiers: down.Modifiers}
	return kb.session.Call(ctx, "Input.dispatchKeyEvent", up, nil)
}

func (kb *Keyboard) typeText(ctx context.Context, text string, byKeys bool) error {
	const keyTime = 20 * time.Millisecond
	if text == "" {
		event, _ := namedKey("Delete")
		return kb.Press(ctx, Key{event}, 0)
	}
	if !byKeys {
		return kb.session.Call(ctx, "Input.insertText", struct {
			Text string `json:"text"`
		}{text}, nil)
	}
	for _, r := range text {
		if err := kb.Press(ctx, Key{characterKey(r)}, keyTime); err != nil {
			return err
		}
	}
	return nil
}
