package dashboard

import (
	"strconv"
	"testing"
)

func TestHealthListsEachFailedJobAndCountsThoseThatItLeavesOut(t *testing.T) {
	jobs := make([]jobView, 20)
	for i := range jobs {
		jobs[i].ID = strconv.Itoa(i)
	}
	jobs[1].State.LastError, jobs[19].State.LastError = "403", "403"
	picked, rest := notableJobs(jobs)
	got := ""
	for _, job := range picked {
		got += job.ID + " "
	}
	if want := "1 19 0 2 3 4 5 6 7 8 "; got != want || rest != 10 {
		t.Errorf("got %q and %d more, want %q and 10 more", got, rest, want)
	}
}
