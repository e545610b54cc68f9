package office

import (
	"cmp"
	"strconv"
	"strings"
)

const listLevels = 9

// wordStyles holds the paragraph styles by their ids.
type wordStyles map[string]*node

func readStyles(root *node) wordStyles {
	styles := wordStyles{}
	for style := range root.all("style") {
		styles[style.attr("styleId")] = style
	}
	return styles
}

// A paragraphStyle is what shows of a paragraph's style in plain text.
type paragraphStyle struct {
	heading   int // its level, or zero
	list      string
	listLevel int
}

// resolve takes each property from the paragraph, or else from the nearest style that it is based on.
func (s wordStyles) resolve(properties *node) (resolved paragraphStyle) {
	const maxAncestors, bodyText = 10, 9
	outline, level := "", ""
	id := properties.child("pStyle").attr("val")
	for range maxAncestors {
		outline = cmp.Or(outline, properties.child("outlineLvl").attr("val"))
		level = cmp.Or(level, properties.child("numPr", "ilvl").attr("val"))
		resolved.list = cmp.Or(resolved.list, properties.child("numPr", "numId").attr("val"))
		style := s[id]
		if style == nil {
			break
		}
		// The names of built-in styles are stored in English, unlike their ids.
		name := strings.ToLower(style.child("name").attr("val"))
		if n, err := strconv.Atoi(strings.TrimPrefix(name, "heading ")); err == nil && strings.HasPrefix(name, "heading ") {
			outline = cmp.Or(outline, strconv.Itoa(n-1))
		} else if name == "title" {
			outline = cmp.Or(outline, "0")
		}
		properties, id = style.child("pPr"), style.child("basedOn").attr("val")
	}
	if n, err := strconv.Atoi(outline); err == nil && n < bodyText {
		resolved.heading = n + 1
	}
	resolved.listLevel, _ = strconv.Atoi(level)
	return resolved
}

// numbering counts list items as Word does, since a contract refers to its clauses by numbers that its text does not hold.
type numbering struct {
	lists   map[string]*node // by numId
	formats map[string]*node // by abstractNumId
	// counters has the last number at each level. Lists of one format share them.
	counters map[string]*[listLevels]counter
	begun    map[string]bool // by numId
}

type counter struct {
	value int
	isSet bool
}

func readNumbering(root *node) *numbering {
	n := &numbering{map[string]*node{}, map[string]*node{}, map[string]*[listLevels]counter{}, map[string]bool{}}
	byStyle := map[string]*node{}
	for format := range root.all("abstractNum") {
		byStyle[format.child("styleLink").attr("val")] = format
	}
	for format := range root.all("abstractNum") {
		id := format.attr("abstractNumId")
		if style := format.child("numStyleLink").attr("val"); style != "" {
			format = cmp.Or(byStyle[style], format)
		}
		n.formats[id], n.counters[id] = format, new([listLevels]counter)
	}
	for list := range root.all("num") {
		n.lists[list.attr("numId")] = list
	}
	return n
}

// next counts an item, and returns its indented label with a space after it. Outside a list it returns "".
func (n *numbering) next(listID string, depth int) string {
	list := cmp.Or(n.lists[listID], absent)
	formatID := list.child("abstractNumId").attr("val")
	counters := n.counters[formatID]
	if counters == nil || depth < 0 || depth >= listLevels {
		return ""
	}
	levelAt := func(depth int) *node {
		if own := atDepth(list, "lvl", depth); own.exists() {
			return own
		}
		return atDepth(n.formats[formatID], "lvl", depth)
	}
	level, current := levelAt(depth), &counters[depth]
	restart := atDepth(list, "lvlOverride", depth).child("startOverride")
	key := listID + "/" + strconv.Itoa(depth)
	switch {
	case restart.exists() && (!n.begun[key] || !current.isSet):
		current.value = restart.number("val", 1)
	case current.isSet:
		current.value++
	default:
		current.value = level.child("start").number("val", 1)
	}
	current.isSet, n.begun[key] = true, true
	clear(counters[depth+1:])

	indent, label := strings.Repeat("  ", depth), level.child("lvlText").attr("val")
	if level.child("numFmt").attr("val") == "bullet" {
		return indent + "- "
	}
	for i := range depth + 1 {
		if !counters[i].isSet {
			counters[i] = counter{levelAt(i).child("start").number("val", 1), true}
		}
		format := levelAt(i).child("numFmt").attr("val")
		if level.child("isLgl").isOn() {
			format = "decimal"
		}
		label = strings.Replace(label, "%"+strconv.Itoa(i+1), spellNumber(counters[i].value, format), 1)
	}
	return enclose(indent, label, " ")
}

func atDepth(parent *node, name string, depth int) *node {
	for level := range parent.all(name) {
		if level.number("ilvl", 0) == depth {
			return level
		}
	}
	return absent
}

func spellNumber(n int, format string) string {
	switch {
	case format == "none":
		return ""
	case n < 1 || n > 3999:
	case format == "lowerLetter":
		return strings.Repeat(string(rune('a'+(n-1)%26)), (n+25)/26)
	case format == "upperLetter":
		return strings.ToUpper(spellNumber(n, "lowerLetter"))
	case format == "lowerRoman":
		return roman(n)
	case format == "upperRoman":
		return strings.ToUpper(roman(n))
	case format == "decimalZero" && n < 10:
		return "0" + strconv.Itoa(n)
	}
	return strconv.Itoa(n)
}

func roman(n int) string {
	var text strings.Builder
	numerals := strings.Fields("m cm d cd c xc l xl x ix v iv i")
	for i, value := range []int{1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1} {
		text.WriteString(strings.Repeat(numerals[i], n/value))
		n %= value
	}
	return text.String()
}
