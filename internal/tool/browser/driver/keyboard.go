package driver

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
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

// Press presses a key for the element that has the focus, and holds it for a while.
func (t *Tab) Press(ctx context.Context, k Key, hold time.Duration) error {
	down := k.event
	down.Type = "keyDown"
	if err := t.session.Call(ctx, "Input.dispatchKeyEvent", down, nil); err != nil {
		return err
	}
	if err := t.browser.pause(ctx, hold); err != nil {
		return err
	}
	up := keyEvent{Type: "keyUp", Key: down.Key, Code: down.Code, Number: down.Number, Modifiers: down.Modifiers}
	return t.session.Call(ctx, "Input.dispatchKeyEvent", up, nil)
}

// Focus gives the element the focus.
func (e *Element) Focus(ctx context.Context) error {
	return e.frame.session.Call(ctx, "DOM.focus", nodeParam{e.node}, nil)
}

// IsPassword reports whether the element is a field for a password.
func (e *Element) IsPassword(ctx context.Context) (is bool, err error) {
	err = e.call(ctx, `function() { return (this.control ?? this).type === "password" }`, &is)
	return is, err
}

// fillScript gives a field a value that cannot be typed, or selects its text for typing. It returns what is left to do.
const fillScript = `function(value) {
	const el = this.control ?? this;
	if (el.disabled || el.readOnly) throw "it is " + (el.disabled ? "disabled" : "read-only");
	if (el.localName === "select") return "select";
	if (["checkbox", "radio"].includes(el.type) || el.hasAttribute("aria-checked")) {
		const wanted = ["true", "on", "yes", "1", "checked"].includes(value.toLowerCase());
		if (!wanted && !["false", "off", "no", "0", "unchecked", ""].includes(value.toLowerCase())) throw "it takes true or false";
		if (!wanted && el.type === "radio" && el.checked) throw "a radio button is cleared by choosing another";
		return (el.checked ?? el.getAttribute("aria-checked") === "true") === wanted ? "" : "click";
	}
	if (["date", "time", "datetime-local", "month", "week", "color", "range"].includes(el.type)) {
		const set = (text) => Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value").set.call(el, text);
		const old = el.value;
		set(value);
		if (el.value.toLowerCase() !== value.toLowerCase()) {
			set(old);
			throw "a " + el.type + " field does not take that; values look like 2027-01-31, 14:30, 2027-01-31T14:30, #ff0000 or 5";
		}
		for (const type of ["input", "change"]) el.dispatchEvent(new Event(type, {bubbles: true, composed: true}));
		return "";
	}
	const isText = el.localName === "textarea" ||
		el.localName === "input" && !["file", "button", "submit", "reset", "image"].includes(el.type);
	if (!isText && !el.isContentEditable) throw "it is no field for text; click it, or use the ref of a textbox";
	if (el.type === "number" && Number.isNaN(Number(value))) throw "it takes a number";
	el.focus();
	if (isText) el.select();
	else el.ownerDocument.getSelection().selectAllChildren(el);
	const active = el.getRootNode().activeElement;
	if (!active?.contains(el) || isText && active !== el) throw "it does not take the focus; it may be hidden, or behind a dialog";
	return "type";
}`

// Fill replaces the value of a field of any kind. With byKeys, text is typed key by key, for pages that watch the keyboard.
func (t *Tab) Fill(ctx context.Context, e *Element, value string, byKeys bool) error {
	var next string
	if err := e.call(ctx, fillScript, &next, value); err != nil {
		return err
	}
	switch next {
	case "select":
		return e.Select(ctx, []string{value})
	case "click":
		return t.ClickOn(ctx, e, Click{})
	case "type":
		return t.typeText(ctx, value, byKeys)
	}
	return nil
}

func (t *Tab) typeText(ctx context.Context, text string, byKeys bool) error {
	const keyTime = 20 * time.Millisecond
	if text == "" {
		event, _ := namedKey("Delete")
		return t.Press(ctx, Key{event}, 0)
	}
	if !byKeys {
		return t.session.Call(ctx, "Input.insertText", struct {
			Text string `json:"text"`
		}{text}, nil)
	}
	for _, r := range text {
		if err := t.Press(ctx, Key{characterKey(r)}, keyTime); err != nil {
			return err
		}
	}
	return nil
}

const selectScript = `function(values) {
	const el = this.control ?? this;
	if (el.localName !== "select") throw "it is no drop-down list of the browser's; click it, and then click an option";
	if (el.disabled) throw "it is disabled";
	if (values.length > 1 && !el.multiple) throw "it takes one value";
	const options = [...el.options].filter((o) => !o.disabled);
	const same = (a, b) => a.trim().toLowerCase() === b.trim().toLowerCase();
	const chosen = values.map((value) => {
		const option = options.find((o) => same(o.label, value)) ?? options.find((o) => o.value === value);
		if (!option) throw "it has no option " + JSON.stringify(value) + ", only: " + options.map((o) => o.label).join(" | ");
		return option;
	});
	for (const option of el.options) option.selected = chosen.includes(option);
	for (const type of ["input", "change"]) el.dispatchEvent(new Event(type, {bubbles: true, composed: true}));
}`

// Select chooses the options of a list by their labels or values.
func (e *Element) Select(ctx context.Context, values []string) error {
	if len(values) == 0 {
		return errors.New("values is missing")
	}
	return e.call(ctx, selectScript, nil, values)
}
