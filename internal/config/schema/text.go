package schema

import (
	"fmt"
	"io"
	"reflect"
	"strings"

	"github.com/chela-agent/chela/internal/base/json5"
	"github.com/chela-agent/chela/internal/config/tree"
)

// Text is a setting that may hold ${VARIABLES} or refer to a secret, and so may
// fail when it is needed. The zero value is unset. No format verb prints it.
type Text struct {
	at *tree.Place
	// A closure keeps the value from fmt even where Format is not consulted.
	resolve func() (string, error)
}

// IsSet reports whether the config gives anything but blank text.
func (t Text) IsSet() bool { return t.resolve != nil }

// Value returns the text without surrounding space, or "" if it is unset.
func (t Text) Value() (string, error) {
	if !t.IsSet() {
		return "", nil
	}
	return t.resolve()
}

// Format prints whether t is set.
func (t Text) Format(f fmt.State, _ rune) {
	state := "(unset)"
	if t.IsSet() {
		state = "(hidden)"
	}
	_, _ = io.WriteString(f, state)
}

// Place returns where t was written, or nil if it is unset.
func (t Text) Place() *tree.Place { return t.at }

// Forms says that a Text is written as text.
func (Text) Forms() []reflect.Type { return []reflect.Type{reflect.TypeFor[string]()} }

// UnmarshalConfig leaves the fault of an unset variable or a secret reference to [Text.Value].
func (t *Text) UnmarshalConfig(d *Decoder, n *tree.Node, r Rules) error {
	isScalar := n.Kind == json5.Number || n.Kind == json5.Bool
	switch {
	case r.secret && n.Find("source") != nil:
		*t = Text{n.Place, func() (string, error) { return d.Secret(n) }}
		return nil
	case n.Kind != json5.String && (!r.scalar || !isScalar):
		return n.Mismatch("text in quotes")
	case strings.TrimSpace(n.Text) == "":
		return nil
	}
	text := n.Text
	if n.Kind == json5.Number {
		text = strings.TrimSuffix(text, ".0") // Some tools write an id as a fraction.
	}
	value, err := d.Expand(text)
	if err != nil {
		*t = Text{n.Place, func() (string, error) { return "", n.Errorf("%w", err) }}
		return nil
	}
	value, err = r.choose(n, strings.TrimSpace(value))
	*t = Text{n.Place, func() (string, error) { return value, nil }}
	return err
}

// Or returns t if it is set, and else fallback.
func (t Text) Or(fallback Text) Text {
	if t.IsSet() {
		return t
	}
	return fallback
}
