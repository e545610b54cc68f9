package config

import (
	"slices"

	"github.com/chela-agent/chela/internal/base/json5"
)

// become changes the values in n's files so that, merged, they give want. Each
// value is changed in the file that holds it; a new one goes beside its
// neighbours. It reports false, and does nothing, if want is of another shape.
func (n *node) become(want *json5.Value) bool {
	switch {
	case n.kind == json5.Object && want.Kind == json5.Object:
		n.becomeObject(want)
	case n.kind == json5.Array && want.Kind == json5.Array:
		n.becomeList(want)
	case n.kind >= json5.Array || want.Kind >= json5.Array:
		return false
	default:
		*n.sources[len(n.sources)-1] = *want
	}
	return true
}

func (n *node) becomeObject(want *json5.Value) {
	wanted, had := want.ByKey(), map[string]bool{}
	for _, child := range n.children {
		had[child.name] = true
		value := wanted[child.name]
		if value != nil && child.become(value) {
			continue
		}
		for _, source := range slices.Backward(n.sources) {
			if value != nil && source.Get(child.name) != nil {
				source.Put(child.name, value)
				value = nil // and the layers below must not merge with it
			} else {
				source.Delete(child.name)
			}
		}
	}
	for _, m := range want.Members {
		if !had[m.Key] {
			n.sources[len(n.sources)-1].Put(m.Key, m.Value)
		}
	}
}

func (n *node) becomeList(want *json5.Value) {
	if json5.Equal(n.value(), want) {
		return // and any null stays
	}
	type slot struct{ list, item *json5.Value }
	var slots []slot // of n.children
	for _, list := range n.sources {
		for _, item := range list.Items {
			if item.Kind != json5.Null {
				slots = append(slots, slot{list, item})
			}
		}
		list.Items = nil
	}
	list := n.sources[0]
	for _, pair := range json5.Align(n.value().Items, want.Items) {
		if pair.Old >= 0 {
			list = slots[pair.Old].list
		}
		switch {
		case pair.New < 0:
		case pair.Old >= 0 && n.children[pair.Old].become(want.Items[pair.New]):
			list.Items = append(list.Items, slots[pair.Old].item)
		default:
			list.Items = append(list.Items, want.Items[pair.New])
		}
	}
}
