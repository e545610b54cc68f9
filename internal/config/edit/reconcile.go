package edit

import (
	"slices"

	"github.com/chela-agent/chela/internal/base/json5"
	"github.com/chela-agent/chela/internal/config/tree"
)

// reconcile changes the values in n's files so that, merged, they give want. Each
// value is changed in the file that holds it; a new one goes beside its
// neighbours. It reports false, and does nothing, if want is of another shape.
func reconcile(n *tree.Node, want *json5.Value) bool {
	switch {
	case n.Kind == json5.Object && want.Kind == json5.Object:
		reconcileObject(n, want)
	case n.Kind == json5.Array && want.Kind == json5.Array:
		reconcileList(n, want)
	case n.Kind >= json5.Array || want.Kind >= json5.Array:
		return false
	default:
		*n.Sources[len(n.Sources)-1] = *want
	}
	return true
}

func reconcileObject(n *tree.Node, want *json5.Value) {
	wanted, had := want.ByKey(), map[string]bool{}
	for _, child := range n.Children {
		had[child.Name] = true
		value := wanted[child.Name]
		if value != nil && reconcile(child, value) {
			continue
		}
		for _, source := range slices.Backward(n.Sources) {
			if value != nil && source.Get(child.Name) != nil {
				source.Put(child.Name, value)
				value = nil // The layers below lose the key, so that they do not merge with the new value.
			} else {
				source.Delete(child.Name)
			}
		}
	}
	for _, m := range want.Members {
		if !had[m.Key] {
			n.Sources[len(n.Sources)-1].Put(m.Key, m.Value)
		}
	}
}

func reconcileList(n *tree.Node, want *json5.Value) {
	if json5.Equal(n.Value(), want) {
		return // Any null item stays.
	}
	type slot struct{ list, item *json5.Value }
	var slots []slot // of n.Children
	for _, list := range n.Sources {
		for _, item := range list.Items {
			if item.Kind != json5.Null {
				slots = append(slots, slot{list, item})
			}
		}
		list.Items = nil
	}
	list := n.Sources[0]
	for _, pair := range json5.Align(n.Value().Items, want.Items) {
		if pair.Old >= 0 {
			list = slots[pair.Old].list
		}
		switch {
		case pair.New < 0:
		case pair.Old >= 0 && reconcile(n.Children[pair.Old], want.Items[pair.New]):
			list.Items = append(list.Items, slots[pair.Old].item)
		default:
			list.Items = append(list.Items, want.Items[pair.New])
		}
	}
}
