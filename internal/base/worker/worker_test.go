package worker_test

import (
	"context"
	"errors"
	"io"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/chela-agent/chela/internal/base/worker"
)

var (
	patient = worker.Job[string, string]{Name: "patient", Timeout: time.Minute, Run: misbehave}
	hasty   = worker.Job[string, string]{Name: "hasty", Timeout: 50 * time.Millisecond, Grace: time.Hour, Run: misbehave}
)

func init() {
	patient.ServeIfChild()
	hasty.ServeIfChild()
}

func misbehave(data []byte, how string) (string, error) {
	switch how {
	case "fail":
		return "", errors.New("no good")
	case "panic":
		return string(data[len(data):][:1<<20]), nil
	case "recurse":
		return misbehave(data, how)
	case "hoard":
		defer runtime.KeepAlive(make([]byte, 2*worker.MaxMemory))
		<-time.After(time.Hour)
	case "hang":
		<-time.After(time.Hour)
	}
	return strings.ToUpper(string(data)) + os.Getenv("A_SECRET"), nil
}

func file() *io.SectionReader { return io.NewSectionReader(strings.NewReader("text"), 0, 4) }

func TestTheChildAnswersAndSeesNoSecrets(t *testing.T) {
	t.Setenv("A_SECRET", "hunter2")
	if got, err := patient.Call(t.Context(), file(), ""); got != "TEXT" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := patient.Call(t.Context(), file(), "fail"); err == nil || err.Error() != "no good" {
		t.Errorf("got %v", err)
	}
}

func TestWhateverTheChildDoesIsAnError(t *testing.T) {
	for how, want := range map[string]error{"panic": worker.ErrCrashed, "recurse": worker.ErrCrashed, "hoard": worker.ErrMemory} {
		if _, err := patient.Call(t.Context(), file(), how); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", how, err, want)
		}
	}
	if _, err := hasty.Call(t.Context(), file(), "hang"); !errors.Is(err, worker.ErrTime) {
		t.Errorf("hang: got %v", err)
	}
}

func TestCancellingEndsTheChild(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := patient.Call(ctx, file(), "hang"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}
