package tool

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/chela-agent/chela/internal/tool/repair"
)

// A parameter is a field of a tool's input type, at any depth. Its json tag gives its name, and
// it is required unless that tag has omitempty or omitzero. No number may be negative. These
// tags say more, and none adds to the schema that is sent:
//
//	alias:"to chatId"     other names for it
//	oneof:"send react"    the values that a string, or each string in a list, may have
//	max:"20"              the largest number, or the most characters
//	for:"add update"      the values of its sibling "action" that use it
//	unless:"edits"        the sibling that may take the place of this required one
//	unsupported:"advice"  models know it from elsewhere, and chela cannot do what it asks,
//	                      except with a value in oneof; it is left out of the schema
//
// A field's zero value is the same as leaving it out, and breaks none of these rules.
type parameter struct {
	name        string
	field       reflect.StructField
	required    bool
	aliases     []string
	values      []string
	max         float64 // zero if there is no limit
	actions     []string
	unless      string
	unsupported string
}

// parametersOf lists the parameters of a struct type, with those of the structs that it embeds.
func parametersOf(t reflect.Type) []parameter {
	var all []parameter
	for _, field := range reflect.VisibleFields(t) {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" || name == "-" {
			continue
		}
		p := parameter{
			name:        name,
			field:       field,
			required:    !strings.Contains(options, "omit"),
			aliases:     strings.Fields(field.Tag.Get("alias")),
			values:      strings.Fields(field.Tag.Get("oneof")),
			actions:     strings.Fields(field.Tag.Get("for")),
			unless:      field.Tag.Get("unless"),
			unsupported: field.Tag.Get("unsupported"),
		}
		p.max, _ = strconv.ParseFloat(field.Tag.Get("max"), 64) // zero without the tag
		all = append(all, p)
	}
	return all
}

// matches reports whether key is the parameter's name or an alias, in any spelling.
func (p parameter) matches(key string) bool {
	same := func(name string) bool { return repair.SameName(name, key) }
	return same(p.name) || slices.ContainsFunc(p.aliases, same)
}

// isUsedBy reports whether an action uses the parameter. Where there is no valid action, it is taken to.
func (p parameter) isUsedBy(action string) bool {
	return action == "" || len(p.actions) == 0 || slices.Contains(p.actions, action)
}

// isLeftOut reports whether a value is as good as none. An empty string is a value
// where a string is wanted, and so is an entry of a map, whatever it holds.
func (p parameter) isLeftOut(raw json.RawMessage) bool {
	t := withoutPointer(p.field.Type)
	switch {
	case string(raw) == "null":
		return true
	case p.required || t == reflect.TypeFor[JSONText]() || !isBlank(raw):
		return false
	case t.Kind() == reflect.String:
		return raw[0] != '"'
	case t.Kind() == reflect.Map && raw[0] == '{':
		return len(repair.Members(raw)) == 0
	}
	return true
}

// check applies the tags to a value that was given, and spells a string as oneof does.
// It returns what is wrong, worded to follow the argument's path, or "".
func (p parameter) check(v reflect.Value) string {
	v = reflect.Indirect(v)
	switch {
	case len(p.values) > 0:
		return p.checkChoice(v)
	case p.unsupported != "":
		return "is not supported: " + p.unsupported
	case v.CanInt():
		return p.checkNumber(float64(v.Int()))
	case v.CanFloat():
		return p.checkNumber(v.Float())
	case v.Kind() == reflect.String && p.max > 0 && utf8.RuneCountInString(v.String()) > int(p.max):
		return fmt.Sprintf("can have at most %.0f characters", p.max)
	}
	return ""
}

func (p parameter) checkChoice(v reflect.Value) string {
	if v.Kind() == reflect.Slice {
		for _, item := range v.Seq2() {
			if wrong := p.checkChoice(item); wrong != "" {
				return wrong
			}
		}
		return ""
	}
	i := slices.IndexFunc(p.values, func(value string) bool { return strings.EqualFold(value, v.String()) })
	switch {
	case i >= 0:
		v.SetString(p.values[i])
		return ""
	case p.unsupported != "":
		return fmt.Sprintf("can only be %s, not %.40q: %s", orList(p.values), v.String(), p.unsupported)
	}
	return fmt.Sprintf("must be %s, not %.40q", orList(p.values), v.String())
}

func (p parameter) checkNumber(n float64) string {
	switch {
	case n < 0:
		return "cannot be negative"
	case p.max > 0 && n > p.max:
		return fmt.Sprintf("can be at most %.0f", p.max)
	}
	return ""
}

func withoutPointer(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

// Duration converts a number of units that the model gave to a duration of at most a day. Zero or less gives otherwise.
func Duration(n float64, unit, otherwise time.Duration) time.Duration {
	if n <= 0 {
		return otherwise
	}
	return max(time.Duration(min(n*float64(unit), float64(24*time.Hour))), time.Millisecond)
}
