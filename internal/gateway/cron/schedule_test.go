package cron_test

import (
	"strings"
	"testing"
	"time"

	"github.com/chela-agent/chela/internal/gateway/cron"
)

func instant(t *testing.T, text string) time.Time {
	t.Helper()
	at, err := time.Parse(time.RFC3339, text)
	if err != nil {
		t.Fatal(err)
	}
	return at
}

func TestNext(t *testing.T) {
	for _, c := range []struct{ name, expr, zone, from, want string }{
		{
			"a skipped time comes when the clocks jump", "30 2 * * *", "America/New_York", "2027-03-13T03:00:00-05:00",
			"03-14 03:00 -0400, 03-15 02:30 -0400",
		},
		{
			"several skipped times are one", "*/20 2 * * *", "Europe/Berlin", "2027-03-28T01:00:00+01:00",
			"03-28 03:00 +0200, 03-29 02:00 +0200",
		},
		{
			"a repeated time comes once", "30 1 * * *", "America/New_York", "2027-11-07T00:00:00-04:00",
			"11-07 01:30 -0400, 11-08 01:30 -0500",
		},
		{"also east of Greenwich", "30 2 * * *", "Europe/Berlin", "2027-10-31T00:00:00+02:00", "10-31 02:30 +0200, 11-01 02:30 +0100"},
		{"also seen from the second pass", "30 1 * * *", "America/New_York", "2027-11-07T01:10:00-05:00", "11-08 01:30 -0500"},
		{
			"an hourly job keeps its rhythm", "0 * * * *", "America/New_York", "2027-11-07T00:30:00-04:00",
			"11-07 01:00 -0400, 11-07 01:00 -0500, 11-07 02:00 -0500",
		},
		{"a skipped midnight", "@daily", "America/Santiago", "2027-09-04T12:00:00-04:00", "09-05 01:00 -0300, 09-06 00:00 -0300"},
		{
			"a change of half an hour", "15 2 * * *", "Australia/Lord_Howe", "2027-10-03T00:00:00+10:30",
			"10-03 02:30 +1100, 10-04 02:15 +1100",
		},
		{"Sunday as 7", "0 9 * * 7", "UTC", "2027-01-11T07:00:00Z", "01-17 09:00 +0000"},
		{"a range up to 7", "0 9 * * 6-7", "UTC", "2027-01-11T07:00:00Z", "01-16 09:00 +0000, 01-17 09:00 +0000, 01-23 09:00 +0000"},
		{"with seconds", "0 5 9 * * *", "Asia/Kolkata", "2027-01-11T07:00:00Z", "01-12 09:05 +0530"},
	} {
		at, got := instant(t, c.from), []string{}
		for range strings.SplitSeq(c.want, ",") {
			var err error
			if at, err = (cron.Schedule{Kind: cron.Cron, Expr: c.expr, TZ: c.zone}).Next(at); err != nil {
				t.Fatal(err)
			}
			got = append(got, at.Format("01-02 15:04 -0700"))
		}
		if all := strings.Join(got, ", "); all != c.want {
			t.Errorf("%s: got %s, want %s", c.name, all, c.want)
		}
	}
}

func TestADailyJobRunsOnceOnEachDayOfALeapYear(t *testing.T) {
	for _, name := range []string{
		"America/New_York", "Europe/London", "America/Santiago", "America/Havana",
		"Australia/Lord_Howe", "Africa/Casablanca", "Pacific/Chatham",
	} {
		zone, err := time.LoadLocation(name)
		if err != nil {
			t.Fatal(err)
		}
		for _, expr := range []string{"0 0 * * *", "30 1 * * *", "15 2 * * *", "0 3 * * *", "30 23 * * *"} {
			at := time.Date(2027, 12, 31, 23, 59, 0, 0, zone)
			for day := 1; day <= 366; day++ {
				if at, err = (cron.Schedule{Kind: cron.Cron, Expr: expr, TZ: name}).Next(at); err != nil || at.YearDay() != day {
					t.Fatalf("%q in %s: run %d is at %v (%v)", expr, name, day, at, err)
				}
			}
		}
	}
}

func FuzzSchedule(f *testing.F) {
	for _, seed := range []string{"0 9 * * 1-7", "TZ=UTC", "@every 1s", ", * * * *", "1d12h", "+20m", "2027-03-14 02:30", "0 0 30 2 *"} {
		f.Add(seed)
	}
	now := time.Date(2027, 1, 11, 7, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, text string) {
		for _, s := range []cron.Schedule{{At: text}, {Expr: text}} {
			job, err := cron.New(cron.Patch{Schedule: s, Payload: cron.Payload{Text: "Go."}}, now, time.UTC)
			if err == nil && job.State.NextRunAtMs <= now.UnixMilli() {
				t.Errorf("%+v was accepted with no run ahead", s)
			}
		}
	})
}

func TestATimeOfDayIsTheNextOne(t *testing.T) {
	now := instant(t, "2027-03-27T20:00:00+01:00")
	for at, want := range map[string]string{
		"21:00": "2027-03-27T21:00:00+01:00",
		"20:00": "2027-03-28T20:00:00+02:00",
		"7:05":  "2027-03-28T07:05:00+02:00",
		"02:30": "2027-03-28T03:00:00+02:00", // The clocks skip it.
	} {
		if got, err := (cron.Schedule{At: at, TZ: "Europe/Berlin"}).Settle(now, time.UTC); err != nil || got.At != want {
			t.Errorf("%s is %s, want %s; the error is %v", at, got.At, want, err)
		}
	}
}

func TestInWords(t *testing.T) {
	for expr, want := range map[string]string{
		"30 7 * * 1-5":   "every Monday to Friday at 07:30 UTC",
		"0 18 * * 7,3":   "every Wednesday, Sunday at 18:00 UTC",
		"@daily":         "every day at 00:00 UTC",
		"0 9 1 * *":      "0 9 1 * * UTC",
		"0 9 1-31 * 1":   "0 9 1-31 * 1 UTC", // Either field of days is enough, so it runs daily.
		"0 9 */2 * *":    "0 9 */2 * * UTC",
		"0 9 * 1-11 *":   "0 9 * 1-11 * UTC",
		"0 9,17 * * *":   "0 9,17 * * * UTC",
		"* 9 * * *":      "* 9 * * * UTC",
		"0,30 0 9 * * *": "0,30 0 9 * * * UTC",
	} {
		if got := (cron.Schedule{Kind: cron.Cron, Expr: expr, TZ: "UTC"}).InWords(); got != want {
			t.Errorf("%s is %q, want %q", expr, got, want)
		}
	}
}
