package tree

import (
	"slices"
	"strconv"

	"github.com/chela-agent/chela/internal/base/json5"
)

// A Change is a difference in one setting. Old is nil for one that was added, and New for one that was removed.
type Change struct {
	Path     Path
	Old, New *json5.Value
}

func (c Change) String() string {
	show := func(v *json5.Value) string {
		if v == nil {
			return "(unset)"
		}
		return v.Inline()
	}
	return c.Path.String() + ": " + show(c.Old) + " → " + show(c.New)
}

// Diff lists the changes down to plain values and lists of them. An empty
// object counts as a value, since its key alone may list a chat or a model.
func Diff(before, after *json5.Value) []Change { return diff(nil, before, after) }

func diff(at Path, before, after *json5.Value) (changes []Change) {
	kind, same := SharedKind(before, after)
	switch {
	case same && kind == json5.Object:
		olds, news := before.ByKey(), after.ByKey()
		for _, m := range OrEmpty(before).Members {
			changes = append(changes, diff(at.Child(m.Key), m.Value, news[m.Key])...)
		}
		for _, m := range OrEmpty(after).Members {
			if olds[m.Key] == nil {
				changes = append(changes, diff(at.Child(m.Key), nil, m.Value)...)
			}
		}
	case same && kind == json5.Array && (holdsObjects(before) || holdsObjects(after)):
		olds, news := OrEmpty(before).Items, OrEmpty(after).Items
		for i := range max(len(olds), len(news)) {
			item := Path{strconv.Itoa(i)}
			changes = append(changes, diff(at.Child(item[0]), item.In(before), item.In(after))...)
		}
	}
	if len(changes) == 0 && !json5.Equal(before, after) {
		return []Change{{at, before, after}}
	}
	return changes
}

// SharedKind returns the kind of two values, of which one may be nil, and reports whether they agree on it.
func SharedKind(a, b *json5.Value) (json5.Kind, bool) {
	if a == nil {
		return b.Kind, true
	}
	return a.Kind, b == nil || b.Kind == a.Kind
}

func holdsObjects(list *json5.Value) bool {
	return list != nil && len(list.Items) > 0 && list.Items[0].Kind == json5.Object
}

// AnyIn reports whether v, which may be nil, or any value inside it passes a test.
func AnyIn(v *json5.Value, test func(*json5.Value) bool) bool {
	return v != nil && (test(v) ||
		slices.ContainsFunc(v.Items, func(item *json5.Value) bool { return AnyIn(item, test) }) ||
		slices.ContainsFunc(v.Members, func(m json5.Member) bool { return AnyIn(m.Value, test) }))
}

// OrEmpty returns v, or a null value if v is nil.
func OrEmpty(v *json5.Value) *json5.Value {
	if v == nil {
		return &json5.Value{}
	}
	return v
}
