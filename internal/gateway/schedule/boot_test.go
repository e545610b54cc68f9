package schedule

import (
	"errors"
	"strconv"
	"testing"
	"time"
)

func TestRestartsDoNotRepeatBootWithoutBound(t *testing.T) {
	start := time.Date(2027, 1, 11, 7, 0, 0, 0, time.UTC)
	for name, text := range map[string]func(int) string{"the same text": func(int) string { return "a" }, "a new text": strconv.Itoa} {
		var record bootRecord
		runs := 0
		for i := range 24 * 60 { // The gateway starts each minute.
			if record.add(text(i), start.Add(time.Duration(i)*time.Minute)) == nil {
				runs++
			}
		}
		if runs != bootsEachDay {
			t.Errorf("%s ran %d times in a day, want %d", name, runs, bootsEachDay)
		}
		if err := record.add("b", start.Add(25*time.Hour)); err != nil {
			t.Errorf("%s, the next day: %v", name, err)
		}
		if err := record.add("b", start.Add(25*time.Hour+time.Minute)); !errors.Is(err, errBootedLately) {
			t.Errorf("%s, a minute later: %v", name, err)
		}
	}
}
