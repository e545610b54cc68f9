package json5

import (
	"slices"
	"strconv"
	"strings"
)

// Equal reports whether two values, which may be nil, mean the same. The order
// of members and the spelling of numbers do not count.
func Equal(a, b *Value) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Kind == b.Kind && a.identity() == b.identity()
}

// identity is the same for equal values, and only for them.
func (v *Value) identity() string { return string(v.appendIdentity(nil)) }

func (v *Value) appendIdentity(out []byte) []byte {
	text := strings.ToValidUTF8(v.Text, "\uFFFD") // A decoded file has the same replacements.
	if v.Kind == Number {
		// A longer number, such as an id, may differ in digits that a float64 lacks.
		if number, err := strconv.ParseFloat(text, 64); err == nil && len(text) <= 15 {
			text = strconv.FormatFloat(number, 'f', -1, 64)
		}
	}
	out = strconv.AppendQuote(append(out, byte(v.Kind)), text)
	for _, item := range v.Items {
		out = item.appendIdentity(out)
	}
	for _, m := range slices.SortedFunc(slices.Values(v.Members), func(a, b Member) int { return strings.Compare(a.Key, b.Key) }) {
		out = m.Value.appendIdentity(strconv.AppendQuote(out, m.Key))
	}
	return append(out, ';')
}

// A Pair holds the indexes of an item before and after a change to its list.
// Old is -1 for an added item, and New is -1 for a removed one.
type Pair struct{ Old, New int }

// Align says what became of each item of a list, in the order of both lists.
// Equal items are paired, and so are those that took one another's place.
func Align(before, after []*Value) (pairs []Pair) {
	olds, oldsLeft := identities(before)
	news, newsLeft := identities(after)
	for i, j := 0, 0; i < len(olds) || j < len(news); {
		pair := Pair{i, j}
		switch {
		case i == len(olds):
			pair.Old = -1
		case j == len(news):
			pair.New = -1
		case olds[i] == news[j]:
		case oldsLeft[news[j]] > 0:
			pair.New = -1
		case newsLeft[olds[i]] > 0:
			pair.Old = -1
		}
		if pair.Old >= 0 {
			oldsLeft[olds[i]]--
			i++
		}
		if pair.New >= 0 {
			newsLeft[news[j]]--
			j++
		}
		pairs = append(pairs, pair)
	}
	return pairs
}

func identities(items []*Value) (list []string, counts map[string]int) {
	list, counts = make([]string, len(items)), map[string]int{}
	for i, item := range items {
		list[i] = item.identity()
		counts[list[i]]++
	}
	return list, counts
}
