package config

import (
	"iter"
	"maps"
	"slices"
	"strings"
)

func lowerKeys[V any](m map[string]V) map[string]V {
	lower := make(map[string]V, len(m))
	for key, value := range m {
		lower[strings.ToLower(key)] = value
	}
	return lower
}

// sorted yields a map's entries in the order of their keys.
func sorted[V any](m map[string]V) iter.Seq2[string, V] {
	return func(yield func(string, V) bool) {
		for _, key := range slices.Sorted(maps.Keys(m)) {
			if !yield(key, m[key]) {
				return
			}
		}
	}
}

func sortedSet(list []string) []string {
	slices.Sort(list)
	return slices.Compact(list)
}

func sortedValues[V any](m map[string]V) (values []V) {
	for _, value := range sorted(m) {
		values = append(values, value)
	}
	return values
}
