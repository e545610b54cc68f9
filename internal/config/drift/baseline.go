package drift

import (
	"crypto/sha256"
	"encoding/hex"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/base/atomicfile"
	"github.com/chela-agent/chela/internal/base/json5"
	"github.com/chela-agent/chela/internal/config/source"
	"github.com/chela-agent/chela/internal/config/tree"
)

// A baseline is what OpenClaw's config held when it was last copied or taken over. It has a
// digest in the place of each plain value, so that its file is no second home for secrets.
type baseline struct {
	original string
	digests  *json5.Value // nil if there is no record
}

// baselineFile is where the record of OpenClaw's config is kept.
func baselineFile(src *source.Source) string {
	return filepath.Join(src.StateDir, "origin-baseline.json")
}

// readBaseline falls back on $origin for the original's path, if the record is missing or damaged.
func readBaseline(src *source.Source) baseline {
	root, err := tree.ReadFile(baselineFile(src))
	if err == nil && root.Find("file") != nil && root.Find("digests") != nil {
		original := source.Absolute(root.Find("file").Text, src.Host.Home, src.StateDir)
		if slices.Contains(src.Originals, original) {
			return baseline{original, root.Find("digests").Value()}
		}
	}
	i := slices.IndexFunc(src.Originals, func(path string) bool {
		return slices.Contains(source.ProductNames, strings.TrimSuffix(filepath.Base(path), ".json"))
	})
	return baseline{original: src.Originals[max(i, 0)]}
}

// WriteBaseline records the content of OpenClaw's config, so that only later changes to it count as drift.
func WriteBaseline(src *source.Source, original string, content *json5.Value) error {
	record := &json5.Value{Kind: json5.Object}
	record.Put("file", &json5.Value{Kind: json5.String, Text: src.Abbreviate(original)})
	record.Put("digests", digest(content))
	data, _ := record.MarshalJSON() // It cannot fail.
	return atomicfile.Write(baselineFile(src), append(data, '\n'))
}

// digest returns v, which may be nil, with a hash for each plain value.
func digest(v *json5.Value) *json5.Value {
	if v == nil {
		return nil
	}
	if v.Kind < json5.Array {
		sum := sha256.Sum256([]byte(v.Text)) // An id has the same digest with quotes and without.
		return &json5.Value{Kind: json5.String, Text: hex.EncodeToString(sum[:8])}
	}
	hashed := &json5.Value{Kind: v.Kind}
	for _, item := range v.Items {
		hashed.Items = append(hashed.Items, digest(item))
	}
	for _, m := range v.Members {
		hashed.Members = append(hashed.Members, json5.Member{Key: m.Key, Value: digest(m.Value)})
	}
	return hashed
}

// mergeChanges is a three-way merge: it returns ours with the changes that lead from base, a
// [digest], to theirs. Where both changed a plain value, theirs wins. Nil stands for unset.
func mergeChanges(base, theirs, ours *json5.Value) *json5.Value {
	switch {
	case json5.Equal(digest(theirs), base):
		return ours
	case json5.Equal(digest(ours), base):
		return theirs
	}
	if ours == nil && theirs == nil {
		return nil
	}
	kind, same := tree.SharedKind(ours, theirs)
	switch {
	case same && kind == json5.Object:
		return mergeObjects(base, tree.OrEmpty(theirs), tree.OrEmpty(ours))
	case same && kind == json5.Array:
		return mergeLists(tree.OrEmpty(base), tree.OrEmpty(theirs), tree.OrEmpty(ours))
	}
	return theirs
}

func mergeObjects(base, theirs, ours *json5.Value) *json5.Value {
	bases, news, olds := base.ByKey(), theirs.ByKey(), ours.ByKey()
	merged, seen := &json5.Value{Kind: json5.Object}, map[string]bool{}
	for _, m := range slices.Concat(ours.Members, theirs.Members) {
		if seen[m.Key] {
			continue
		}
		seen[m.Key] = true
		value := mergeChanges(bases[m.Key], news[m.Key], olds[m.Key])
		if value != nil {
			merged.Members = append(merged.Members, json5.Member{Key: m.Key, Value: value})
		}
	}
	return merged
}

// mergeLists tells items apart by their id or, if they have none, by their whole value.
func mergeLists(base, theirs, ours *json5.Value) *json5.Value {
	name := func(hashed *json5.Value) string {
		if id := hashed.Get("id"); id != nil {
			return "id " + id.Text
		}
		return hashed.Inline()
	}
	bases, news, olds := map[string]*json5.Value{}, map[string]*json5.Value{}, map[string]bool{}
	for _, item := range base.Items {
		bases[name(item)] = item
	}
	for _, item := range theirs.Items {
		news[name(digest(item))] = item
	}
	merged := &json5.Value{Kind: json5.Array}
	for _, item := range ours.Items {
		key := name(digest(item))
		olds[key] = true
		removed := bases[key] != nil && news[key] == nil
		if !removed {
			merged.Items = append(merged.Items, mergeChanges(bases[key], news[key], item))
		}
	}
	for _, item := range theirs.Items {
		key := name(digest(item))
		if bases[key] == nil && !olds[key] {
			merged.Items = append(merged.Items, item)
		}
	}
	return merged
}

func hasEqual(list []*json5.Value, v *json5.Value) bool {
	return slices.ContainsFunc(list, func(item *json5.Value) bool { return json5.Equal(item, v) })
}
