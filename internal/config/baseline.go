package config

import (
	"crypto/sha256"
	"encoding/hex"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/base/json5"
)

// A baseline is what OpenClaw's config held when it was last copied or taken over. It has a
// digest in the place of each plain value, so that its file is no second home for secrets.
type baseline struct {
	original string
	digests  *json5.Value // nil if there is no record
}

func (l location) baselineFile() string { return filepath.Join(l.stateDir, "origin-baseline.json") }

// readBaseline falls back on $origin for the original's path, if the record is missing or damaged.
func (c *Config) readBaseline() baseline {
	if root, err := readTree(c.where.baselineFile()); err == nil && root.find("file") != nil && root.find("digests") != nil {
		original := absolute(root.find("file").text, c.host.Home, c.where.stateDir)
		if slices.Contains(c.where.originals, original) {
			return baseline{original, root.find("digests").value()}
		}
	}
	i := slices.IndexFunc(c.where.originals, func(path string) bool {
		return slices.Contains(productNames, strings.TrimSuffix(filepath.Base(path), ".json"))
	})
	return baseline{original: c.where.originals[max(i, 0)]}
}

func (c *Config) encodeBaseline(original string, content *json5.Value) []byte {
	record := &json5.Value{Kind: json5.Object}
	record.Put("file", &json5.Value{Kind: json5.String, Text: c.abbreviate(original)})
	record.Put("digests", digest(content))
	data, _ := record.MarshalJSON() // which cannot fail
	return append(data, '\n')
}

// digest returns v, which may be nil, with a hash for each plain value.
func digest(v *json5.Value) *json5.Value {
	if v == nil {
		return nil
	}
	if v.Kind < json5.Array {
		sum := sha256.Sum256([]byte(v.Text)) // the same for an id with quotes and without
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
	switch kind, same := sharedKind(ours, theirs); {
	case same && kind == json5.Object:
		return mergeObjects(base, orEmpty(theirs), orEmpty(ours))
	case same && kind == json5.Array:
		return mergeLists(orEmpty(base), orEmpty(theirs), orEmpty(ours))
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
		if value := mergeChanges(bases[m.Key], news[m.Key], olds[m.Key]); value != nil {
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
		if removed := bases[key] != nil && news[key] == nil; !removed {
			merged.Items = append(merged.Items, mergeChanges(bases[key], news[key], item))
		}
	}
	for _, item := range theirs.Items {
		if key := name(digest(item)); bases[key] == nil && !olds[key] {
			merged.Items = append(merged.Items, item)
		}
	}
	return merged
}

func hasEqual(list []*json5.Value, v *json5.Value) bool {
	return slices.ContainsFunc(list, func(item *json5.Value) bool { return json5.Equal(item, v) })
}
