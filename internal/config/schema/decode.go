// Package schema derives two things from Go types with `key` tags, so that they cannot drift apart:
// how the config is decoded ([Decoder]), and which keys it has ([Schema]).
//
// A tag has the form `key:"path,option,..." oneof:"choice ..."`. The path is dotted, and "." is the
// enclosing object itself. Several paths with spaces between them are laid over one another, the last on top.
// The options are those of [Rules].
package schema

import (
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/chela-agent/chela/internal/base/json5"
	"github.com/chela-agent/chela/internal/config/tree"
)

// A Decoder fills tagged structs from nodes. Only the decoding of a [Part] changes it;
// for any other type it is safe for concurrent use, if Warn is.
type Decoder struct {
	// Expand fills in the variables of a text.
	Expand func(text string) (string, error)
	// Secret resolves a secret reference. It is called only when the value is needed.
	Secret func(reference *tree.Node) (string, error)
	// Warn takes a fault that was worked round.
	Warn func(warning string)
	// Faults are the errors of the parts that were decoded so far.
	Faults []error
}

// HasFault reports whether err is among Faults.
func (d *Decoder) HasFault(err error) bool { return slices.Contains(d.Faults, err) }

// An Unmarshaler is a type whose form in the config is not simply its fields.
// If it takes other keys than its own tags name, it must be an [Alternatives] too.
type Unmarshaler interface {
	UnmarshalConfig(d *Decoder, n *tree.Node, r Rules) error
}

// Decode fills what target points at from n. Keys that n lacks leave their fields alone, so one node can be laid
// over another. Lists, maps and pointers are replaced whole, so a copy of the old value is not affected.
// Unknown keys are ignored, and a [*tree.Node] field takes the value as it is.
func (d *Decoder) Decode(n *tree.Node, target any) error {
	return d.decodeValue(n, reflect.ValueOf(target).Elem(), Rules{})
}

func (d *Decoder) decodeValue(n *tree.Node, v reflect.Value, r Rules) (err error) {
	if r.loose && n.Kind != json5.Object {
		return nil
	}
	switch target := v.Addr().Interface().(type) {
	case Unmarshaler:
		return target.UnmarshalConfig(d, n, r)
	case **tree.Node:
		*target = n
	case *string:
		*target, err = d.plainText(n, r)
	case *int:
		*target, err = d.count(n, r)
	case *float64:
		*target, err = d.amount(n)
	case *bool:
		var text string
		text, err = d.literal(n, json5.Bool, "true or false")
		*target = text == "true"
	default:
		return d.decodeComposite(n, v, r)
	}
	return err
}

func (d *Decoder) decodeComposite(n *tree.Node, v reflect.Value, r Rules) error {
	switch {
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return d.decodeValue(n, v.Elem(), r)
	case v.Kind() == reflect.Slice:
		return d.decodeList(n, v, r)
	case n.Kind != json5.Object:
		return n.Mismatch("an object")
	case v.Kind() == reflect.Map:
		return d.decodeMap(n, v, r)
	}
	return d.decodeStruct(n, v)
}

func (d *Decoder) decodeList(n *tree.Node, v reflect.Value, r Rules) error {
	if n.Kind != json5.Array {
		return n.Mismatch("a list")
	}
	if err := checkOneNamePerEntry(n, false); err != nil {
		return err
	}
	v.Set(reflect.MakeSlice(v.Type(), len(n.Children), len(n.Children)))
	for i, child := range n.Children {
		if err := d.decodeValue(child, v.Index(i), r); err != nil {
			return err
		}
	}
	return nil
}

func (d *Decoder) decodeMap(n *tree.Node, v reflect.Value, r Rules) error {
	v.Set(reflect.MakeMapWithSize(v.Type(), len(n.Children)))
	for _, child := range n.Children {
		element := reflect.New(v.Type().Elem()).Elem()
		if err := d.decodeValue(child, element, r); err != nil {
			return err
		}
		v.SetMapIndex(reflect.ValueOf(child.Name), element)
	}
	return nil
}

// decodeStruct fills the tagged fields of a struct, and of those that it embeds.
func (d *Decoder) decodeStruct(n *tree.Node, v reflect.Value) error {
	for _, f := range fieldsOf(v.Type()) {
		if err := d.decodeField(n, v, f); err != nil {
			return err
		}
	}
	return nil
}

func (d *Decoder) decodeField(n *tree.Node, v reflect.Value, f structField) error {
	for _, name := range f.path {
		// A part has no say over the objects that lead to it, so it takes a wrong value there as unset.
		if n.Kind != json5.Object && !f.isPart() {
			return n.Mismatch("an object")
		}
		n = n.Find(name)
		if n == nil {
			return nil
		}
	}
	return d.decodeValue(n, v.FieldByIndex(f.index), f.rules)
}

// plainText decodes a setting that never fails for want of a variable: if one is unset, the text stays as written.
func (d *Decoder) plainText(n *tree.Node, r Rules) (string, error) {
	var t Text
	if err := t.UnmarshalConfig(d, n, r); err != nil {
		return "", err
	}
	value, err := t.Value()
	if err != nil {
		return n.Text, nil
	}
	return value, nil
}

// literal returns the spelling of a number or a boolean, which may be in quotes, and there may come from a variable.
func (d *Decoder) literal(n *tree.Node, kind json5.Kind, want string) (string, error) {
	if n.Kind == kind {
		return n.Text, nil
	}
	if n.Kind != json5.String {
		return "", n.Mismatch(want)
	}
	text, err := d.Expand(n.Text)
	if err != nil {
		return "", n.Errorf("%w", err)
	}
	v, err := json5.Parse(strings.ToLower(text))
	if err != nil || v.Kind != kind {
		return "", n.Mismatch(want)
	}
	return v.Text, nil
}

func (d *Decoder) count(n *tree.Node, r Rules) (int, error) {
	least, most, want := 1.0, math.MaxFloat64, "a whole number above 0"
	switch {
	case r.zero:
		least, want = 0, "a whole number, 0 or more"
	case r.hour:
		least, most, want = 0, 23, "an hour from 0 to 23"
	}
	text, err := d.literal(n, json5.Number, want)
	if err != nil {
		return 0, err
	}
	number, _ := strconv.ParseFloat(text, 64) // A number that is too large becomes infinite.
	if number < least || number > most || number != math.Trunc(number) {
		return 0, n.Errorf("expected %s, found %s", want, n.Text)
	}
	// People write a huge number to mean no limit. The cap keeps sums from overflowing.
	return int(min(number, 1e9)), nil
}

func (d *Decoder) amount(n *tree.Node) (float64, error) {
	const want = "a number, 0 or more"
	text, err := d.literal(n, json5.Number, want)
	if err != nil {
		return 0, err
	}
	number, _ := strconv.ParseFloat(text, 64)
	if number < 0 || math.IsNaN(number) || math.IsInf(number, 0) {
		return 0, n.Errorf("expected %s, found %s", want, n.Text)
	}
	return number, nil
}
