package tree

import (
	"slices"

	"github.com/chela-agent/chela/internal/base/json5"
)

// Patch lays a JSON merge patch (RFC 7396) over v, which may be nil and may be
// changed, and returns the outcome. Beyond the RFC, and as in OpenClaw, two lists
// whose items all have an id are merged by it.
func Patch(v, patch *json5.Value) *json5.Value {
	if haveIDs(v) && haveIDs(patch) {
		for _, item := range patch.Items {
			i := slices.IndexFunc(v.Items, func(old *json5.Value) bool { return SameEntry(item, old) })
			if i >= 0 {
				Patch(v.Items[i], item)
			} else {
				v.Items = append(v.Items, item)
			}
		}
		return v
	}
	if patch.Kind != json5.Object {
		return patch
	}
	if v == nil || v.Kind != json5.Object {
		v = &json5.Value{Kind: json5.Object}
	}
	for _, m := range patch.Members {
		if m.Value.Kind == json5.Null {
			v.Delete(m.Key)
		} else {
			v.Put(m.Key, Patch(v.Get(m.Key), m.Value))
		}
	}
	return v
}

func haveIDs(list *json5.Value) bool {
	return holdsObjects(list) && !slices.ContainsFunc(list.Items, func(item *json5.Value) bool { return item.Get("id") == nil })
}

// IsFragment reports whether v is too small a part of whole to be meant as its
// replacement: it lacks a section, or half of the settings.
func IsFragment(v, whole *json5.Value) bool {
	if slices.ContainsFunc(whole.Members, func(m json5.Member) bool { return v.Get(m.Key) == nil }) {
		return true
	}
	settings := Diff(whole, &json5.Value{Kind: json5.Object})
	lost := slices.DeleteFunc(slices.Clone(settings), func(c Change) bool { return c.Path.In(v) != nil })
	return len(lost) > 0 && 2*len(lost) >= len(settings)
}

// SameEntry reports whether two items of a list have the same id or, if b has none, the same name.
func SameEntry(a, b *json5.Value) bool {
	key := "id"
	if b.Get(key) == nil {
		key = "name"
	}
	return json5.Equal(a.Get(key), b.Get(key))
}
