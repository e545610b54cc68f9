package notice_test

import (
	"testing"

	"github.com/chela-agent/chela/internal/gateway/notice"
	"github.com/chela-agent/chela/internal/store"
)

func TestTopicsKeepTheirStoredForm(t *testing.T) {
	for stored, topic := range map[string]notice.Topic{
		"":                            {},
		"gateway config":              {Kind: notice.Gateway, Subject: notice.Config},
		"gateway workspace /my notes": {Kind: notice.Gateway, Subject: notice.Workspace, Detail: "/my notes"},
		"outage main job 7":           {Kind: notice.Outage, Subject: "main", Detail: "job 7"},
	} {
		if got := notice.TopicOf(store.Notice{Topic: stored}); got != topic || topic.String() != stored {
			t.Errorf("%q is read as %+v, and %+v is stored as %q", stored, got, topic, topic.String())
		}
	}
}

func TestAJobsFailureIsKnownWhateverItsText(t *testing.T) {
	if !notice.IsJobFailure(store.Notice{ID: notice.JobFailureID(), Text: "It broke."}) {
		t.Error("a job's single failure is not known")
	}
	if notice.IsJobFailure(store.Notice{ID: "n", Text: notice.Warning(`the job "torn" cannot be read`)}) {
		t.Error("a notice is taken for a job's failure by its text")
	}
}
