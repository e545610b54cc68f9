package config

import (
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/chela-agent/chela/internal/base/json5"
)

// rules are a field's tags, `key:"name,option,..." oneof:"choice ..."`. On a
// list or a map they hold for its elements too.
type rules struct {
	zero    bool // a count may be 0
	scalar  bool // a number or a boolean is taken as its text
	secret  bool // a Text may be a secret reference
	loose   bool // anything but an object is ignored: plug-ins reuse the key
	choices []string
}

func fieldRules(tag reflect.StructTag) (name string, r rules) {
	name, options, _ := strings.Cut(tag.Get("key"), ",")
	return name, newRules(options, tag.Get("oneof"))
}

func newRules(options, choices string) rules {
	return rules{
		zero:    strings.Contains(options, "zero"),
		scalar:  strings.Contains(options, "scalar"),
		secret:  strings.Contains(options, "secret"),
		loose:   strings.Contains(options, "loose"),
		choices: strings.Fields(choices),
	}
}

// selfDecoder is a type whose form in the config is not simply its fields.
type selfDecoder interface {
	decodeFrom(c *Config, n *node, r rules) error
}

// members are an object's values in the order written, left undecoded.
type members []*node

func (m *members) decodeFrom(_ *Config, n *node, _ rules) error {
	if n.kind != json5.Object {
		return n.mismatch("an object")
	}
	*m = slices.Clone(n.children)
	return nil
}

// decode fills what target points at from n. Keys that n lacks leave their
// fields alone, so one node can be laid over another; unknown keys are ignored.
// A *node field takes the value as it is.
func (c *Config) decode(n *node, target any) error {
	return c.decodeValue(n, reflect.ValueOf(target).Elem(), rules{})
}

func (c *Config) decodeValue(n *node, v reflect.Value, r rules) (err error) {
	if r.loose && n.kind != json5.Object {
		return nil
	}
	switch target := v.Addr().Interface().(type) {
	case selfDecoder:
		return target.decodeFrom(c, n, r)
	case **node:
		*target = n
	case *string:
		*target, err = c.plainText(n, r)
	case *int:
		*target, err = c.count(n, r)
	case *float64:
		*target, err = c.amount(n)
	case *bool:
		var text string
		text, err = c.literal(n, json5.Bool, "true or false")
		*target = text == "true"
	default:
		return c.decodeComposite(n, v, r)
	}
	return err
}

func (c *Config) decodeComposite(n *node, v reflect.Value, r rules) error {
	switch {
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return c.decodeValue(n, v.Elem(), r)
	case v.Kind() == reflect.Slice:
		return c.decodeList(n, v, r)
	case n.kind != json5.Object:
		return n.mismatch("an object")
	case v.Kind() == reflect.Map:
		return c.decodeMap(n, v, r)
	}
	return c.decodeFields(n, v)
}

func (c *Config) decodeList(n *node, v reflect.Value, r rules) error {
	if n.kind != json5.Array {
		return n.mismatch("a list")
	}
	if err := checkEntries(n, false); err != nil {
		return err
	}
	v.Set(reflect.MakeSlice(v.Type(), len(n.children), len(n.children)))
	for i, child := range n.children {
		if err := c.decodeValue(child, v.Index(i), r); err != nil {
			return err
		}
	}
	return nil
}

func (c *Config) decodeMap(n *node, v reflect.Value, r rules) error {
	v.Set(reflect.MakeMapWithSize(v.Type(), len(n.children)))
	for _, child := range n.children {
		element := reflect.New(v.Type().Elem()).Elem()
		if err := c.decodeValue(child, element, r); err != nil {
			return err
		}
		v.SetMapIndex(reflect.ValueOf(child.name), element)
	}
	return nil
}

// decodeFields fills the tagged fields of a struct, and of those it embeds. A
// tag's name may be a dotted path.
func (c *Config) decodeFields(n *node, v reflect.Value) (err error) {
	for i := 0; i < v.NumField() && err == nil; i++ {
		field := v.Type().Field(i)
		name, r := fieldRules(field.Tag)
		if field.Anonymous {
			err = c.decodeFields(n, v.Field(i))
		} else if name != "" {
			err = c.decodeAt(n, name, v.Field(i), r)
		}
	}
	return err
}

func (c *Config) decodeAt(n *node, path string, v reflect.Value, r rules) error {
	for name := range strings.SplitSeq(path, ".") {
		if n.kind != json5.Object {
			return n.mismatch("an object")
		}
		if n = n.find(name); n == nil {
			return nil
		}
	}
	return c.decodeValue(n, v, r)
}

// plainText is for settings that nothing fails on: with an unset variable in
// it, the text stays as written.
func (c *Config) plainText(n *node, r rules) (string, error) {
	var t Text
	if err := t.decodeFrom(c, n, r); err != nil {
		return "", err
	}
	if value, err := t.Value(); err == nil {
		return value, nil
	}
	return n.text, nil
}

// choose returns the choice that text spells, in any letter case.
func (r rules) choose(n *node, text string) (string, error) {
	if len(r.choices) == 0 {
		return text, nil
	}
	if choice := strings.ToLower(text); slices.Contains(r.choices, choice) {
		return choice, nil
	}
	return "", n.errorf("expected one of %s, found %q", strings.Join(r.choices, ", "), n.text)
}

// literal returns the spelling of a number or a boolean, which may be in quotes, and there may come from a variable.
func (c *Config) literal(n *node, kind json5.Kind, want string) (string, error) {
	if n.kind == kind {
		return n.text, nil
	}
	if n.kind != json5.String {
		return "", n.mismatch(want)
	}
	text, err := c.env.expand(n.text)
	if err != nil {
		return "", n.errorf("%w", err)
	}
	if v, err := json5.Parse(strings.ToLower(text)); err == nil && v.Kind == kind {
		return v.Text, nil
	}
	return "", n.mismatch(want)
}

func (c *Config) count(n *node, r rules) (int, error) {
	least, want := 1.0, "a whole number above 0"
	if r.zero {
		least, want = 0, "a whole number, 0 or more"
	}
	text, err := c.literal(n, json5.Number, want)
	if err != nil {
		return 0, err
	}
	number, _ := strconv.ParseFloat(text, 64) // too large becomes infinite
	if number < least || number != math.Trunc(number) || math.IsInf(number, 0) {
		return 0, n.errorf("expected %s, found %s", want, n.text)
	}
	// People write a huge number to mean no limit; keep sums from overflowing.
	return int(min(number, 1e9)), nil
}

func (c *Config) amount(n *node) (float64, error) {
	const want = "a number, 0 or more"
	text, err := c.literal(n, json5.Number, want)
	if err != nil {
		return 0, err
	}
	number, _ := strconv.ParseFloat(text, 64)
	if number < 0 || math.IsNaN(number) || math.IsInf(number, 0) {
		return 0, n.errorf("expected %s, found %s", want, n.text)
	}
	return number, nil
}
