// Package timespan reads and writes lengths of time as people give them, which may be in days, and waits for one.
package timespan

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

// Max bounds a length of time, so that sums of times cannot overflow.
const Max = 100 * 365 * day

// Parse reads a length of time such as "45s", "1h30m" or "2d".
func Parse(text string) (time.Duration, error) {
	rest := strings.ToLower(strings.TrimSpace(text))
	days, after, found := strings.Cut(rest, "d")
	var whole uint64
	var dayErr error
	if found {
		whole, dayErr = strconv.ParseUint(days, 10, 15)
		rest = "0s" + after
	}
	span, err := time.ParseDuration(rest)
	if dayErr != nil || err != nil || span < 0 || span > Max {
		return 0, fmt.Errorf("%.40q is not a length of time such as 45s, 30m, 1h or 2d", text)
	}
	return span + time.Duration(whole)*day, nil
}

// Format writes a length of time without its trailing zero units.
func Format(span time.Duration) string {
	if span >= day && span%day == 0 {
		return fmt.Sprint(int64(span/day), "d")
	}
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(span.String())
}
