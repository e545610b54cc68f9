package office

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// A numberFormat is what a cell's format says about the meaning of its number. How it looks is left aside: a date
// is given in ISO 8601, which no locale can make ambiguous, and an amount with all its digits.
type numberFormat struct {
	date, clock, elapsed, percent bool
	digits                        int // as in a postcode, which keeps its leading zeros
	currency                      string
}

// builtinFormat stands in for the formats that a file gives only by their ids.
func builtinFormat(id int) string {
	switch {
	case id == 9 || id == 10:
		return "0%"
	case id == 46:
		return "[h]"
	case id == 22:
		return "d h"
	case 18 <= id && id <= 21, id == 32, id == 33, id == 45, id == 47:
		return "h"
	case 14 <= id && id <= 17, 27 <= id && id <= 36, 50 <= id && id <= 58:
		return "d"
	}
	return ""
}

// readFormats returns the format of each cell style.
func readFormats(styles *node) (formats []numberFormat) {
	codes := map[int]string{}
	for custom := range styles.child("numFmts").all("numFmt") {
		codes[custom.number("numFmtId", -1)] = custom.attr("formatCode")
	}
	for style := range styles.child("cellXfs").all("xf") {
		id := style.number("numFmtId", 0)
		formats = append(formats, parseFormat(cmp.Or(codes[id], builtinFormat(id))))
	}
	return formats
}

// parseFormat reads the first section of a format code, such as `#,##0.00 "€"` or `[$-409]d-mmm-yy;@`.
func parseFormat(code string) (f numberFormat) {
	var symbols, literals strings.Builder
	for code != "" && code[0] != ';' {
		first, inner := code[0], ""
		code = code[1:]
		switch first {
		case '"':
			inner, code, _ = strings.Cut(code, `"`)
			literals.WriteString(inner)
		case '[':
			inner, code, _ = strings.Cut(code, "]")
			f.elapsed = f.elapsed || inner != "" && strings.Trim(strings.ToLower(inner), "hms") == ""
			if currency, found := strings.CutPrefix(inner, "$"); found {
				f.currency, _, _ = strings.Cut(currency, "-")
			}
		case '\\':
			literals.WriteString(code[:min(1, len(code))])
			fallthrough
		case '_', '*':
			code = code[min(1, len(code)):]
		default:
			symbols.WriteByte(first)
			literals.WriteByte(first)
		}
	}
	plain := strings.ReplaceAll(strings.ToLower(symbols.String()), "general", "")
	f.clock = strings.ContainsAny(plain, "hs")
	f.date = strings.ContainsAny(plain, "dy") || strings.Contains(plain, "m") && !f.clock
	f.percent = strings.Contains(plain, "%")
	if strings.Trim(plain, "0") == "" {
		f.digits = min(len(plain), 20)
	}
	for _, r := range literals.String() {
		if unicode.Is(unicode.Sc, r) {
			f.currency = cmp.Or(f.currency, string(r))
		}
	}
	return f
}

// apply returns a stored number as the format means it. What is no number stays as it is.
func (f numberFormat) apply(stored string, from1904 bool) string {
	const lastDay, secondsPerDay = 2958465, 24 * 60 * 60 // in the year 9999
	value, err := strconv.ParseFloat(stored, 64)
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
		return stored
	}
	isTime, seconds := 0 <= value && value <= lastDay, int64(math.Round(value*secondsPerDay))
	switch {
	case isTime && (f.elapsed || f.clock && !f.date && value < 1):
		return strings.TrimSuffix(fmt.Sprintf("%02d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60), ":00")
	case isTime && (f.date || f.clock):
		epoch := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
		if from1904 {
			epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
		} else if value < 60 { // Excel counts a 29 February 1900.
			epoch = epoch.AddDate(0, 0, 1)
		}
		at := time.Unix(epoch.Unix()+seconds, 0).UTC()
		if !f.clock {
			return at.Format(time.DateOnly)
		}
		return strings.TrimSuffix(at.Format(time.DateTime), ":00")
	case f.percent:
		return decimal(value*100) + "%"
	case f.digits > 1 && value >= 0 && value == math.Trunc(value):
		return fmt.Sprintf("%0*.0f", f.digits, value)
	}
	return decimal(value) + enclose(" ", f.currency, "")
}

// decimal keeps the 15 digits that Excel does, so that 0.1+0.2 is 0.3.
func decimal(value float64) string {
	short := strconv.FormatFloat(value, 'g', 15, 64)
	rounded, _ := strconv.ParseFloat(short, 64)
	if size := math.Abs(rounded); 1e-9 <= size && size < 1e21 {
		return strconv.FormatFloat(rounded, 'f', -1, 64)
	}
	return short
}
