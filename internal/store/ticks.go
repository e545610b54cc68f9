package store

import (
	"context"
	"time"
)

const ticksMemo = "ticks"

// Ticks say how `chela tick` has been run. Their JSON form is stored.
type Ticks struct {
	// Hour is the last one that had a tick.
	Hour time.Time `json:"hour"`
	// Repeated says that the hour before it had one too.
	Repeated bool `json:"repeated,omitempty"`
}

// Ticks returns the record of ticks, or the zero value if there has been none.
func (ms Memos) Ticks(ctx context.Context) (t Ticks, err error) {
	_, err = ms.Recall(ctx, ticksMemo, &t)
	return t, err
}

// Add returns the change that records a tick, and reports whether that is the first of its hour. No other needs recording.
func (t Ticks) Add(now time.Time) (record Change, first bool) {
	hour := now.UTC().Truncate(time.Hour)
	return Remember(ticksMemo, Ticks{Hour: hour, Repeated: hour.Sub(t.Hour) == time.Hour}), !hour.Equal(t.Hour)
}

// Recent reports whether there was one within a day, which spans a night in which nothing is due.
func (t Ticks) Recent(now time.Time) bool { return now.Sub(t.Hour).Abs() < 25*time.Hour }

// Regular reports whether they seem to come from a timer, so that a new job can count on them.
func (t Ticks) Regular(now time.Time) bool { return t.Repeated && now.Sub(t.Hour).Abs() < 2*time.Hour }
