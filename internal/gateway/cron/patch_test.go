package cron_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/chela-agent/chela/internal/gateway/cron"
)

const (
	once   = `{"schedule":{"at":"2027-02-01T09:00"},"payload":{"text":"Hi"}}`
	hourly = `{"schedule":{"everyMs":3600000},"payload":{"text":"Hi"}}`
	daily  = `{"schedule":{"expr":"0 9 * * *","tz":"Asia/Tokyo"},"payload":{"message":"Hi"},"delivery":{"channel":"slack","to":"C1"}}`
)

func patchOf(t *testing.T, text string) cron.Patch {
	t.Helper()
	var p cron.Patch
	if err := json.Unmarshal([]byte(text), &p); err != nil {
		t.Fatal(err)
	}
	return p
}

// edit returns a new job, and what a patch makes of it ten minutes later.
func edit(t *testing.T, job, patch string) (before, after cron.Job, err error) {
	t.Helper()
	now := instant(t, "2027-01-11T07:00:00Z")
	before, err = cron.New(patchOf(t, job), now, time.UTC)
	if err != nil {
		t.Fatal(err)
	}
	after = before
	err = after.Edit(patchOf(t, patch), now.Add(10*time.Minute), time.UTC)
	return before, after, err
}

func TestNoPartOfAPatchIsDropped(t *testing.T) {
	for patch, want := range map[string]string{
		`{"schedule":{"at":"1h","expr":"0 9 * * *"}}`:                   "schedule.expr is not used by a schedule of kind at",
		`{"schedule":{"kind":"cron","at":"1h","expr":"0 9 * * *"}}`:     "schedule.at is not used by a schedule of kind cron",
		`{"schedule":{"everyMs":60000,"tz":"UTC"}}`:                     "schedule.tz is not used by a schedule of kind every",
		`{"schedule":{"expr":"0 9 * * *","anchorMs":5}}`:                "schedule.anchorMs is not used",
		`{"schedule":{"kind":"daily"}}`:                                 "expected at, every or cron",
		`{"schedule":{"tz":"UTC"}}`:                                     "schedule.at, everyMs or expr is missing",
		`{"schedule":{"everyMs":60000},"deleteAfterRun":true}`:          "deleteAfterRun is not used",
		`{"schedule":{"at":"1h"},"payload":{"text":"a","message":"b"}}`: "payload.text and payload.message differ",
		`{"schedule":{"at":"1h"},"delivery":{"accountId":"work"}}`:      "delivery.accountId is not used",
	} {
		p := patchOf(t, patch)
		if p.Payload.Prompt() == "" {
			p.Payload.Text = "Hi"
		}
		_, addErr := cron.New(p, time.Now(), time.UTC)
		_, _, editErr := edit(t, once, patch)
		for _, err := range []error{addErr, editErr} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s gave %v, want %q", patch, err, want)
			}
		}
	}
}

func TestAnEditThatAsksForNothingNewChangesNothing(t *testing.T) {
	for _, c := range [][2]string{
		{once, once}, {hourly, hourly}, {daily, daily}, {once, `{}`},
		{once, `{"enabled":true,"deleteAfterRun":true}`}, {daily, `{"schedule":{"expr":"0  9 * * *"}}`},
	} {
		before, after, err := edit(t, c[0], c[1])
		if err != nil || !reflect.DeepEqual(before, after) {
			t.Errorf("%s changed\n%+v to\n%+v, with the error %v", c[1], before, after, err)
		}
	}
	for _, c := range [][2]string{
		{once, `{"deleteAfterRun":false}`}, {once, `{"name":"Other"}`}, {hourly, `{"schedule":{"anchorMs":5}}`},
		{daily, `{"schedule":{"tz":"UTC"}}`}, {daily, `{"delivery":{"to":"C2"}}`}, {daily, hourly},
	} {
		before, after, err := edit(t, c[0], c[1])
		if err != nil || after.SameAs(before) || after.UpdatedAtMs == before.UpdatedAtMs {
			t.Errorf("%s did not change %+v; the error is %v", c[1], before, err)
		}
	}
}

func TestANameThatWasMadeOfTheTaskFollowsIt(t *testing.T) {
	long := `{"schedule":{"at":"1h"},"payload":{"text":"` + strings.Repeat("word ", 20) + `"}}`
	named := `{"name":"Greeting","schedule":{"at":"1h"},"payload":{"text":"Hi"}}`
	for _, c := range []struct{ job, patch, want string }{
		{once, `{"payload":{"text":"Bye"}}`, "Bye"},
		{long, `{"payload":{"text":"Bye"}}`, "Bye"},
		{once, `{"name":"Parting","payload":{"text":"Bye"}}`, "Parting"},
		{once, `{"enabled":false}`, "Hi"},
		{named, `{"payload":{"text":"Bye"}}`, "Greeting"},
	} {
		if _, after, err := edit(t, c.job, c.patch); err != nil || after.Name != c.want {
			t.Errorf("%s after %s is named %q, want %q; the error is %v", c.job, c.patch, after.Name, c.want, err)
		}
	}
}

func TestALineShowsTheTaskThatItsNameLeavesOut(t *testing.T) {
	for task, want := range map[string]string{
		"Hi":                               "next: Mon 2027-01-11 08:00:00 UTC",
		strings.Repeat("a", 80) + " and b": `a and b"`,
		strings.Repeat("é", 201):           `task starts: "` + strings.Repeat("é", 200) + `"; action get shows all of it`,
	} {
		job, _, _ := edit(t, `{"schedule":{"at":"1h"},"payload":{"text":"`+task+`"}}`, `{}`)
		if line := job.LineWithTask(time.UTC); !strings.HasSuffix(line, want) {
			t.Errorf("got %s, want it to end in %s", line, want)
		}
	}
}
