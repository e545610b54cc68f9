package config

import (
	"fmt"
	"io"
	"strings"

	"github.com/chela-agent/chela/internal/base/json5"
)

// Text is a setting that may hold ${VARIABLES} or refer to a secret, and so may
// fail when it is needed. The zero value is unset. No format verb prints it.
type Text struct {
	at *place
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

func (t *Text) decodeFrom(c *Config, n *node, r rules) error {
	isScalar := n.kind == json5.Number || n.kind == json5.Bool
	switch {
	case r.secret && n.find("source") != nil:
		*t = Text{n.place, func() (string, error) { return c.secret(n) }}
		return nil
	case n.kind != json5.String && (!r.scalar || !isScalar):
		return n.mismatch("text in quotes")
	case strings.TrimSpace(n.text) == "":
		return nil
	}
	text := n.text
	if n.kind == json5.Number {
		text = strings.TrimSuffix(text, ".0") // as some tools write an id
	}
	value, err := c.env.expand(text)
	if err != nil {
		*t = Text{n.place, func() (string, error) { return "", n.errorf("%w", err) }}
		return nil
	}
	value, err = r.choose(n, strings.TrimSpace(value))
	*t = Text{n.place, func() (string, error) { return value, nil }}
	return err
}

// or returns t if it is set, and else fallback.
func (t Text) or(fallback Text) Text {
	if t.IsSet() {
		return t
	}
	return fallback
}
