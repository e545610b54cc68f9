package tool

import (
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/tool/repair"
)

// decode fills the struct that in points to from a call's arguments, by the rules of [parameter].
// Every argument is either stored there, or blank, or named by its path in the error.
// encoding/json would drop an unknown key, and the first of two values for one field.
func decode(arguments string, in any) error {
	object, err := parseArguments(arguments)
	if err != nil {
		return err
	}
	var d decoder
	d.structure("", object, reflect.ValueOf(in).Elem())
	return d.err()
}

// A decoder reads valid JSON into an input type, and notes what does not fit.
type decoder struct{ problems }

// A binding is the value that a call gives a parameter, and the path under which it did.
type binding struct {
	path  string
	value reflect.Value
	// empty says that the value is blank, or the same as leaving the argument out.
	empty bool
	raw   json.RawMessage
}

func (d *decoder) value(path string, raw json.RawMessage, into reflect.Value) {
	_, custom := reflect.TypeAssert[json.Unmarshaler](into.Addr())
	switch kind := into.Kind(); {
	case string(raw) == "null":
		d.add("%s cannot be null", path)
	case custom:
		d.scalar(path, raw, into)
	case kind == reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		d.value(path, raw, into.Elem())
	case kind == reflect.Struct && raw[0] == '{':
		d.structure(path, raw, into)
	case kind == reflect.Map && raw[0] == '{':
		d.mapping(path, raw, into)
	case kind == reflect.Slice && raw[0] == '[':
		d.list(path, raw, into)
	default:
		d.scalar(path, raw, into)
	}
}

func (d *decoder) scalar(path string, raw json.RawMessage, into reflect.Value) {
	err := json.Unmarshal(raw, into.Addr().Interface())
	wrong, mistyped := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case err == nil:
	case !mistyped:
		d.add("%s: %v", path, err)
	case strings.HasPrefix(wrong.Value, "number "): // a fraction, or one that the field cannot hold
		d.add("%s must be a whole number of ordinary size, not %.40s", path, string(raw))
	case wrong.Value == "array" || wrong.Value == "object":
		d.add("%s cannot be an %s", path, wrong.Value)
	default:
		d.add("%s cannot be a %s", path, wrong.Value)
	}
}

func (d *decoder) list(path string, raw json.RawMessage, into reflect.Value) {
	items := repair.Items(raw)
	into.Set(reflect.MakeSlice(into.Type(), len(items), len(items)))
	for i, item := range items {
		d.value(ItemPath(path, i), item, into.Index(i))
	}
}

func (d *decoder) mapping(path string, object json.RawMessage, into reflect.Value) {
	into.Set(reflect.MakeMap(into.Type()))
	for _, arg := range repair.Members(object) {
		key, value := reflect.ValueOf(arg.Key), reflect.New(into.Type().Elem()).Elem()
		d.value(ChildPath(path, arg.Key), arg.Value, value)
		if earlier := into.MapIndex(key); earlier.IsValid() && !equal(earlier, value) {
			d.conflict(ChildPath(path, arg.Key), ChildPath(path, arg.Key))
		}
		into.SetMapIndex(key, value)
	}
}

func (d *decoder) structure(path string, object json.RawMessage, into reflect.Value) {
	parameters := parametersOf(into.Type())
	bound := map[string]binding{}
	for _, arg := range repair.Members(object) {
		i := slices.IndexFunc(parameters, func(p parameter) bool { return p.matches(arg.Key) })
		switch {
		case i < 0 && !isBlank(arg.Value):
			d.unknown(ChildPath(path, arg.Key))
		case i >= 0 && !parameters[i].isLeftOut(arg.Value):
			p := parameters[i]
			bound[p.name] = d.merge(bound[p.name], d.bind(p, ChildPath(path, arg.Key), arg.Value))
		}
	}
	action := chosenAction(parameters, bound)
	for _, p := range parameters {
		b, given := bound[p.name]
		sibling, hasSibling := bound[p.unless]
		replaced := hasSibling && !sibling.empty
		switch {
		case !given && p.required && !replaced:
			d.add("%s is missing", ChildPath(path, p.name))
		case !given:
		case p.isUsedBy(action):
			into.FieldByIndex(p.field.Index).Set(b.value)
		case !isFiller(b.raw):
			d.add("%s is not used by action %s, only by %s", b.path, action, orList(p.actions))
		}
	}
}

func (d *decoder) bind(p parameter, path string, raw json.RawMessage) binding {
	b := binding{path: path, raw: raw, value: reflect.New(p.field.Type).Elem()}
	earlier := len(d.problems)
	d.value(path, raw, b.value)
	b.empty = b.value.IsZero() || isEmptyStruct(b.value) || b.value.Kind() != reflect.Map && isBlank(raw)
	if len(d.problems) > earlier || b.empty && !p.required {
		return b
	}
	if wrong := p.check(b.value); wrong != "" {
		d.add("%s %s", path, wrong)
	}
	return b
}

// merge settles two values for one parameter, of which the first may not exist. An empty value gives way to one that was given
// under an alias.
func (d *decoder) merge(first, second binding) binding {
	switch {
	case !first.value.IsValid() || equal(first.value, second.value):
		return second
	case first.path == second.path || !first.empty && !second.empty:
		d.conflict(first.path, second.path)
	case first.empty:
		return second
	}
	return first
}

// chosenAction returns the value of the parameter "action", or "" if it has none that is valid.
func chosenAction(parameters []parameter, bound map[string]binding) string {
	i := slices.IndexFunc(parameters, func(p parameter) bool { return p.name == "action" })
	b, given := bound["action"]
	if !given || parameters[i].check(b.value) != "" {
		return ""
	}
	return b.value.String()
}

func isEmptyStruct(v reflect.Value) bool {
	v = reflect.Indirect(v)
	return v.Kind() == reflect.Struct && v.IsZero()
}

func equal(a, b reflect.Value) bool { return reflect.DeepEqual(a.Interface(), b.Interface()) }
