package shim

import (
	"slices"
	"strings"
	"testing"
)

// FuzzScheduleArgument checks that any first argument of `cron add` becomes exactly one kind of schedule.
func FuzzScheduleArgument(f *testing.F) {
	for _, seed := range []string{"every 2h", "0 7 * * *", "20m", "2027-01-11T09:00", "1 d 2 h 3 m", "every "} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, schedule string) {
		cmd := jobCommands{new(invocation)}.add()
		if err := takeAsFlags(cmd, []string{schedule, "Look."}); err != nil {
			t.Fatal(err)
		}
		given := slices.DeleteFunc([]string{"at", "every", "cron"}, func(name string) bool { return !cmd.Flags().Changed(name) })
		if len(given) != 1 || !strings.HasSuffix(schedule, cmd.Flags().Lookup(given[0]).Value.String()) {
			t.Errorf("%q set the flags %q", schedule, given)
		}
	})
}
