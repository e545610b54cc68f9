package schema

import (
	"cmp"
	"reflect"

	"github.com/chela-agent/chela/internal/base/json5"
	"github.com/chela-agent/chela/internal/config/tree"
)

// JSON is the text of a value of any kind, which is passed on and not interpreted. It is empty if unset.
type JSON string

// UnmarshalConfig implements [Unmarshaler]. It fills in the variables of the value's strings.
func (j *JSON) UnmarshalConfig(d *Decoder, n *tree.Node, _ Rules) error {
	value := n.Value()
	d.expandAll(value)
	data, err := value.MarshalJSON()
	*j = JSON(data)
	return err
}

// Forms implements [Alternatives].
func (*JSON) Forms() []reflect.Type { return []reflect.Type{reflect.TypeFor[any]()} }

// MarshalJSON returns the value, or null if it is unset.
func (j JSON) MarshalJSON() ([]byte, error) { return []byte(cmp.Or(j, "null")), nil }

// Object is [JSON] that must be an object.
type Object JSON

// UnmarshalConfig implements [Unmarshaler].
func (o *Object) UnmarshalConfig(d *Decoder, n *tree.Node, r Rules) error {
	if n.Kind != json5.Object {
		return n.Mismatch("an object")
	}
	return (*JSON)(o).UnmarshalConfig(d, n, r)
}

// Forms implements [Alternatives].
func (o *Object) Forms() []reflect.Type { return (*JSON)(o).Forms() }

// MarshalJSON returns the object, or null if it is unset.
func (o Object) MarshalJSON() ([]byte, error) { return JSON(o).MarshalJSON() }

// expandAll leaves a string as it is written if a variable in it is unset, as for any plain text.
func (d *Decoder) expandAll(v *json5.Value) {
	if v.Kind == json5.String {
		expanded, err := d.Expand(v.Text)
		if err == nil {
			v.Text = expanded
		}
	}
	for _, item := range v.Items {
		d.expandAll(item)
	}
	for _, member := range v.Members {
		d.expandAll(member.Value)
	}
}
