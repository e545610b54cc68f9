package memory

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A day counts from 1 January 1970.
type day int32

func dayOf(year int, month time.Month, date int) day {
	return day(time.Date(year, month, date, 0, 0, 0, 0, time.UTC).Unix() / (24 * 60 * 60))
}

// A period includes both its ends. The zero value is none.
type period struct{ first, last day }

func (p period) overlaps(other period) bool { return p.first <= other.last && other.first <= p.last }

func monthPeriod(year int, month time.Month) period {
	return period{dayOf(year, month, 1), dayOf(year, month+1, 0)}
}

// A date is as much as was written: the year or the day may be zero.
type date struct{ year, month, day int }

// in returns the date's period in a year, or none for the likes of 30 February.
func (d date) in(year int) period {
	month := monthPeriod(year, time.Month(d.month))
	switch at := month.first + day(d.day-1); {
	case d.month < 1 || d.month > 12 || at > month.last:
		return period{}
	case d.day == 0:
		return month
	default:
		return period{at, at}
	}
}

// A phrase is the words from some place in a text on. Past its end, they are empty.
type phrase []string

func (p phrase) at(i int) string {
	if i < len(p) {
		return p[i]
	}
	return ""
}

func (p phrase) is(i int, choices ...string) bool { return slices.Contains(choices, p.at(i)) }

// number returns the word at i if it is a number from least to most, and else zero.
func (p phrase) number(i, least, most int) int {
	if w := p.at(i); w != "" && w[0] <= '9' {
		if n, err := strconv.Atoi(strings.TrimRight(w, "stndrh")); err == nil && n >= least && n <= most { // "3rd" too
			return n
		}
	}
	return 0
}

func (p phrase) year(i int) int      { return p.number(i, 1900, 2199) }
func (p phrase) dayNumber(i int) int { return p.number(i, 1, 31) }

func (p phrase) monthName(i int) int {
	w := p.at(i)
	for month := time.January; month <= time.December && len(w) >= 3; month++ {
		if name := month.String(); strings.EqualFold(w, name) || strings.EqualFold(w, name[:3]) || w == "sept" && month == time.September {
			return int(month)
		}
	}
	return 0
}

// skip steps over the word at i if it is one of choices.
func (p phrase) skip(i int, choices ...string) int {
	if p.is(i, choices...) {
		return i + 1
	}
	return i
}

// dates reads a calendar date at the start of p, and returns its length in
// words. There are two readings of 03/04/2026.
func (p phrase) dates() (readings []date, length int) {
	if a, b, year := p.dayNumber(0), p.dayNumber(1), p.year(2); a > 0 && b > 0 && year > 0 {
		return []date{{year, b, a}, {year, a, b}}, 3
	}
	for _, read := range []func() (date, int){p.isoDate, p.eastAsianDate, p.dayFirst, p.monthFirst} {
		if d, length := read(); length > 0 {
			return []date{d}, length
		}
	}
	return nil, 0
}

// isoDate reads 2026-03-03, 20260303 and 2026-03.
func (p phrase) isoDate() (date, int) {
	if n := p.number(0, 1900_01_01, 2199_12_31); n > 0 {
		return date{n / 1_00_00, n / 100 % 100, n % 100}, 1
	}
	d := date{p.year(0), max(p.number(1, 1, 12), p.monthName(1)), 0}
	if d.year == 0 || d.month == 0 {
		return d, 0
	}
	beforeTime, _, _ := strings.Cut(p.at(2), "t")
	d.day = (phrase{beforeTime}).dayNumber(0)
	if d.day == 0 {
		return d, 2
	}
	return d, 3
}

// eastAsianDate reads 2026年3月3日 and 3월 3일.
func (p phrase) eastAsianDate() (d date, length int) {
	part := func(value int, units ...string) int {
		if value == 0 || !slices.ContainsFunc(units, func(unit string) bool { return strings.HasPrefix(p.at(length+1), unit) }) {
			return 0
		}
		length += 2
		return value
	}
	d.year = part(p.year(length), "年", "년")
	d.month = part(p.number(length, 1, 12), "月", "월")
	if d.month == 0 {
		return d, 0
	}
	d.day = part(p.dayNumber(length), "日", "号", "일")
	return d, length
}

// dayFirst reads "3 March" and "3rd of March 2026".
func (p phrase) dayFirst() (date, int) {
	i := p.skip(1, "of")
	if d := (date{0, p.monthName(i), p.dayNumber(0)}); d.day > 0 && d.month > 0 {
		return p.withYear(d, i+1)
	}
	return date{}, 0
}

// monthFirst reads "March 3rd, 2026", "March 2026" and "in March". A month's
// name alone is no date, as May and June are people too.
func (p phrase) monthFirst() (date, int) {
	i := p.skip(0, "in", "during", "last", "this", "of", "early", "mid", "late", "since", "from")
	d := date{month: p.monthName(i)}
	if d.month == 0 {
		return d, 0
	}
	end := i + 1
	if j := p.skip(end, "the"); p.dayNumber(j) > 0 {
		d.day, end = p.dayNumber(j), j+1
	}
	d, end = p.withYear(d, end)
	if end == 1 {
		return d, 0
	}
	return d, end
}

func (p phrase) withYear(d date, i int) (date, int) {
	if j := p.skip(i, "of"); p.year(j) > 0 {
		d.year = p.year(j)
		return d, j + 1
	}
	return d, i
}

func phraseOf(text string) (p phrase) {
	for w := range words(text) {
		p = append(p, w.text)
	}
	return p
}

// periodInName returns the day or month that a path names, as in
// memory/2026-03-03-trip.md or memory/2026/03/03.md. The file's name outweighs its folder's.
func periodInName(name string) period {
	if found := firstPeriod(path.Base(name)); found != (period{}) {
		return found
	}
	return firstPeriod(name)
}

// firstPeriod prefers a day to a month. A date without a year does not count.
func firstPeriod(text string) (month period) {
	for p := phraseOf(text); len(p) > 0; p = p[1:] {
		readings, _ := p.dates()
		for _, d := range readings {
			switch named := d.in(d.year); {
			case d.year == 0 || named == period{}:
			case d.day > 0:
				return named
			default:
				month = cmp.Or(month, named)
			}
		}
	}
	return month
}
