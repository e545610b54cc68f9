package cron

import (
	"fmt"
	"math/bits"
	"strings"
	"time"
)

// InWords describes a schedule to someone who cannot read a cron expression. It has words for
// one time of day on some days of the week, and gives any other schedule as [Schedule.String] does.
func (s Schedule) InWords() string {
	if s.Kind != Cron {
		return s.String()
	}
	const (
		starBit    = 1 << 63 // The parser sets it in a field that was written as "*".
		everyMonth = 1<<13 - 2
	)
	spec, err := parseExpr(s.Expr)
	if err != nil || spec.Second != 1 || bits.OnesCount64(spec.Minute) != 1 || bits.OnesCount64(spec.Hour) != 1 ||
		spec.Dom&starBit == 0 || spec.Month&^starBit != everyMonth {
		return s.String()
	}
	hour, minute := bits.TrailingZeros64(spec.Hour), bits.TrailingZeros64(spec.Minute)
	return strings.TrimSpace(fmt.Sprintf("every %s at %02d:%02d %s", dayNames(spec.Dow&^starBit), hour, minute, s.TZ))
}

// dayNames names the days of the week in a set, where Sunday is the lowest bit.
func dayNames(set uint64) string {
	switch set {
	case 0b1111111:
		return "day"
	case 0b0111110:
		return "Monday to Friday"
	}
	var names []string
	for i := range 7 {
		if day := time.Weekday((i + 1) % 7); set&(1<<day) != 0 {
			names = append(names, day.String())
		}
	}
	return strings.Join(names, ", ")
}
