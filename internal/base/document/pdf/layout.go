package pdf

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A word is text at a place, or several words that have been joined into a cell. Its coordinates are those of the page
// turned so that the word is upright, and grow rightwards and downwards.
type word struct {
	text                  string
	left, right, baseline float64
	size                  float64 // about the height of a line
	turns                 int     // quarter turns, clockwise
	isVertical            bool    // upright letters, one below the other
	order                 int     // of a cell, among those of the page as they are drawn
}

type box struct{ left, top, right, bottom float64 }

// upright converts a point from the page's coordinates.
func (w word) upright(x, y float64) (float64, float64) {
	y = -y
	for range w.turns {
		x, y = y, -x
	}
	return x, y
}

func (w word) uprightBox(x0, y0, x1, y1 float64) box {
	x0, y0 = w.upright(x0, y0)
	x1, y1 = w.upright(x1, y1)
	return box{min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)}
}

// A line is the cells that share a baseline, from left to right. Running text has one.
type line []word

func mainDirection(words []word) int {
	var letters [4]int
	for _, w := range words {
		letters[w.turns] += len(w.text)
	}
	return slices.Index(letters[:], slices.Max(letters[:]))
}

// layOut returns a page's text in reading order, with its tables in Markdown. Text that runs in another direction than
// most, such as a note in the margin, comes last.
func layOut(words []word) string {
	var text strings.Builder
	main := mainDirection(words)
	for turns := range 4 {
		same := slices.DeleteFunc(slices.Clone(words), func(w word) bool { return w.turns != (main+turns)%4 })
		writeLines(&text, linesOf(same))
	}
	return text.String()
}

// linesOf orders words by their places, as forms and tables are drawn in any order. But prose in columns is nearly
// always drawn as it is read, and so are the scripts that do not run from left to right.
func linesOf(words []word) []line {
	cells := joinWords(withoutOverprint(words))
	byPlace := sortIntoLines(cells)
	if !hasProseColumns(byPlace) && runsRightwards(words) {
		return byPlace
	}
	var lines []line
	for i, cell := range cells {
		if i > 0 && onOneLine(cells[i-1], cell) && cell.left >= cells[i-1].left {
			lines[len(lines)-1] = append(lines[len(lines)-1], cell)
		} else {
			lines = append(lines, line{cell})
		}
	}
	return lines
}

// withoutOverprint drops each word that is drawn again almost in the same place, as some programs do for bold type.
func withoutOverprint(words []word) (kept []word) {
	const lookBack = 40
	for _, w := range words {
		isSame := func(other word) bool {
			return other.text == w.text && math.Abs(other.left-w.left) < 0.1*w.size && math.Abs(other.baseline-w.baseline) < 0.1*w.size
		}
		if !slices.ContainsFunc(kept[max(len(kept)-lookBack, 0):], isSame) {
			kept = append(kept, w)
		}
	}
	return kept
}

// joinWords joins each word to the one drawn before it, unless a gap lies between them.
func joinWords(words []word) (cells []word) {
	for _, w := range words {
		if last := len(cells) - 1; last >= 0 && onOneLine(cells[last], w) && adjoin(cells[last], w) {
			cells[last] = cells[last].join(w)
		} else {
			w.order = len(cells)
			cells = append(cells, w)
		}
	}
	return cells
}

func onOneLine(a, b word) bool { return math.Abs(a.baseline-b.baseline) < 0.45*max(a.size, b.size) }

// adjoin reports whether no more than a wide space lies between two words of a line. Columns of figures stand closer than others.
func adjoin(a, b word) bool {
	gap, size := max(b.left-a.right, a.left-b.right), max(a.size, b.size)
	end, _ := utf8.DecodeLastRuneInString(a.text)
	start, _ := utf8.DecodeRuneInString(b.text)
	switch {
	case unicode.IsDigit(end) && unicode.IsDigit(start):
		return gap < 0.6*size
	case strings.ContainsRune(".?!", end) && unicode.IsUpper(start): // Justified text stretches the space after a sentence most.
		return gap < 1.8*size
	case a.text == "•":
		return gap < 3*size
	}
	return gap < 0.95*size
}

func (w word) join(next word) word {
	if len(w.text) <= 2 && next.size > w.size { // It began with a footnote's mark, or the like.
		w.baseline, w.size = next.baseline, next.size
	}
	end, _ := utf8.DecodeLastRuneInString(w.text)
	start, _ := utf8.DecodeRuneInString(next.text)
	if !isUnspaced(end) || !isUnspaced(start) || next.left-w.right > 0.4*w.size {
		w.text += " "
	}
	w.text += next.text
	w.left, w.right = min(w.left, next.left), max(w.right, next.right)
	return w
}

// isUnspaced reports whether a letter is of a script that puts no spaces between words.
func isUnspaced(r rune) bool { return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana) }

func sortIntoLines(cells []word) (lines []line) {
	cells = slices.Clone(cells)
	slices.SortStableFunc(cells, func(a, b word) int { return cmp.Compare(a.baseline, b.baseline) })
	for len(cells) > 0 {
		count := 1
		for count < len(cells) && cells[count].baseline-cells[0].baseline < 0.5*min(cells[0].size, cells[count].size) {
			count++
		}
		slices.SortStableFunc(cells[:count], func(a, b word) int { return cmp.Compare(a.left, b.left) })
		var joined line
		for _, cell := range cells[:count] {
			if last := len(joined) - 1; last >= 0 && math.Abs(cell.left-joined[last].right) < 0.3*cell.size {
				joined[last] = joined[last].join(cell)
			} else {
				joined = append(joined, cell)
			}
		}
		lines, cells = append(lines, joined), cells[count:]
	}
	return lines
}

// hasProseColumns reports whether long runs of text stand side by side, of which one was drawn well after the other.
// The cells of a table's row, even those of several lines, are drawn close together.
func hasProseColumns(lines []line) bool {
	const minLines, minDistance = 4, 8
	count := 0
	isShort := func(cell word) bool { return cell.right-cell.left < 9*cell.size || len(cell.text) < 20 }
	var before []word // the prose of the line above, as columns need not share their baselines
	for _, l := range lines {
		prose := slices.DeleteFunc(slices.Clone(l), isShort)
		if len(prose) == 0 {
			continue
		}
		isBeside := func(other word) bool {
			return (other.left > prose[0].right || other.right < prose[0].left) && prose[0].baseline-other.baseline < other.size &&
				max(other.order-prose[0].order, prose[0].order-other.order) >= minDistance
		}
		if slices.ContainsFunc(prose[1:], isBeside) || slices.ContainsFunc(before, isBeside) {
			count++
		}
		before = prose
	}
	return count >= minLines
}

func runsRightwards(words []word) bool {
	others := 0
	for _, w := range words {
		first, _ := utf8.DecodeRuneInString(w.text)
		if w.isVertical || unicode.In(first, unicode.Arabic, unicode.Hebrew) {
			others++
		}
	}
	return others*4 <= len(words)
}
