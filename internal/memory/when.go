package memory

import (
	"slices"
	"strings"
	"time"
)

// A mention is a time that a question may mean.
type mention struct {
	period
	likelihood float64 // up to 1
}

// yearsBack is how far a date without a year may lie in the past.
const yearsBack = 10

// mentions reads a time at the start of p, and returns its length in words.
// The words of a relative time say nothing about the text that is sought.
func (p phrase) mentions(now time.Time) (found []mention, length int, relative bool) {
	readings, length := p.dates()
	for _, d := range readings {
		if d.year > 0 {
			found = append(found, mention{d.in(d.year), 1})
		} else {
			found = append(found, d.anniversaries(now, p.is(0, "last"))...)
		}
	}
	if length > 0 {
		return slices.DeleteFunc(found, func(m mention) bool { return m.period == period{} }), length, false
	}
	if year := p.year(1); year > 0 && p.is(0, "in", "during", "of") && p.number(2, 1, 12) == 0 {
		return []mention{{unit("year").around(time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC), 0), 1}}, 2, false
	}
	for _, read := range []func(time.Time) (period, int){p.nearDay, p.weekday, p.ago, p.lastOrThis} {
		if meant, length := read(now); length > 0 {
			return []mention{{meant, 1}}, length, true
		}
	}
	return nil, 0, false
}

// anniversaries returns the date in each year, of which the latest is the likeliest.
// With last, as in "last June", it is only the latest that is over.
func (d date) anniversaries(now time.Time, last bool) (found []mention) {
	today, likelihood := dayOf(now.Date()), 1.0
	for year := now.Year(); year >= now.Year()-yearsBack; year-- {
		switch meant := d.in(year); {
		case meant == period{}, last && meant.last >= today:
		case last:
			return []mention{{meant, 1}}
		case meant.first > today:
			found = append(found, mention{meant, 0.7})
		default:
			found, likelihood = append(found, mention{meant, likelihood}), 0.7
		}
	}
	return found
}

// A unit is a day, weekend, week, month or year.
type unit string

func (p phrase) unit(i int) unit {
	if name := strings.TrimSuffix(p.at(i), "s"); slices.Contains([]string{"day", "weekend", "week", "month", "year"}, name) {
		return unit(name)
	}
	return ""
}

// around returns the calendar's unit that lies back units before now's. Weeks start on Monday.
func (u unit) around(now time.Time, back int) period {
	today := dayOf(now.Date())
	monday := today - day((int(now.Weekday())+6)%7+7*back)
	switch u {
	case "weekend":
		return period{monday + 5, monday + 6}
	case "week":
		return period{monday, monday + 6}
	case "month":
		return monthPeriod(now.Year(), now.Month()-time.Month(back))
	case "year":
		return period{dayOf(now.Year()-back, 1, 1), dayOf(now.Year()-back, 12, 31)}
	}
	return period{today - day(back), today - day(back)}
}

func (p phrase) nearDay(now time.Time) (period, int) {
	back, length := 0, 0
	switch {
	case p.is(0, "today", "tonight"):
		length = 1
	case p.is(0, "this") && p.is(1, "morning", "afternoon", "evening"):
		length = 2
	case p.is(0, "yesterday"):
		back, length = 1, 1
	case p.is(0, "last") && p.is(1, "night"):
		back, length = 1, 2
	case p.is(0, "day") && p.is(1, "before") && p.is(2, "yesterday"):
		back, length = 2, 3
	}
	return unit("day").around(now, back), length
}

// weekday reads "on Tuesday" and "last Tuesday" as the latest one; only the first may be today.
// In "on Friday, 6 March" the date says which.
func (p phrase) weekday(now time.Time) (period, int) {
	if _, length := p[min(2, len(p)):].dates(); length > 0 {
		return period{}, 0
	}
	least := p.skip(0, "last")
	for back := least; back < least+7 && p.is(0, "last", "on", "this"); back++ {
		if strings.EqualFold(p.at(1), now.AddDate(0, 0, -back).Weekday().String()) {
			return unit("day").around(now, back), 2
		}
	}
	return period{}, 0
}

// count reads a small number, in digits or words, as a range.
func (p phrase) count(i int) (least, most int) {
	spelled := []string{"one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"}
	n := max(p.number(i, 1, 999), 1+slices.Index(spelled, p.at(i)))
	switch p.at(i) {
	case "a":
		return 1, 1
	case "couple":
		return 2, 3
	case "few", "several":
		return 2, 5
	}
	return n, n
}

// ago reads "two weeks ago" and "a couple of days ago".
func (p phrase) ago(now time.Time) (period, int) {
	least, most := p.count(0)
	i := p.skip(1, "of")
	u := p.unit(i)
	if least == 0 || u == "" || !p.is(i+1, "ago", "back") {
		return period{}, 0
	}
	return period{u.around(now, most).first, u.around(now, least).last}, i + 2
}

// lastOrThis reads "last week", "this month" and "the past three days".
func (p phrase) lastOrThis(now time.Time) (period, int) {
	_, n := p.count(1)
	switch u := p.unit(1); {
	case !p.is(0, "last", "past", "this"):
		return period{}, 0
	case n > 0 && p.unit(2) != "":
		return period{p.unit(2).around(now, n).first, dayOf(now.Date())}, 3
	case u == "" || p.is(2, "of"): // "the last week of June" is not relative
		return period{}, 0
	case p.is(0, "past"):
		return period{u.around(now, 1).first, dayOf(now.Date())}, 2
	default:
		return u.around(now, p.skip(0, "last")), 2
	}
}

// nearness is up to 1 for a note of the time meant. It fades slowly after, as
// people write of things days later, and quickly before.
func (m mention) nearness(note period) float64 {
	switch {
	case note.first > m.last:
		return m.likelihood * 0.8 / (1 + float64(note.first-m.last)/7)
	case note.last < m.first:
		return m.likelihood * 0.5 / (1 + float64(m.first-note.last)/2)
	}
	return m.likelihood
}
