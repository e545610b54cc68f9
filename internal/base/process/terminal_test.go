//go:build linux || darwin

package process_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/chela-agent/chela/internal/base/process"
)

func TestTerminalEndsItsInputWithoutClosing(t *testing.T) {
	for _, input := range []string{"whole line\r", "half a line"} {
		var jobs process.Table
		defer jobs.Close()
		job, err := jobs.Start(process.Spec{Argv: process.Shell("test -t 0 && tr a-z A-Z > /dev/tty"), Env: os.Environ(), Terminal: true})
		if err != nil {
			t.Fatal(err)
		}
		if err := job.Write(t.Context(), input); err != nil {
			t.Fatal(err)
		}
		job.CloseStdin()
		status := job.Wait(t.Context(), time.Minute)
		if want := strings.ToUpper(strings.TrimSpace(input)); !status.OK() || !strings.Contains(job.Log(), want) {
			t.Errorf("%q gave %v, with %q", input, status, job.Log())
		}
	}
}

func TestMovedJobOutlivesItsFirstTable(t *testing.T) {
	var turn, kept process.Table
	defer kept.Close()
	job, err := turn.Start(process.Spec{Argv: process.Shell("sleep 600 &"), Env: os.Environ()})
	if err != nil {
		t.Fatal(err)
	}
	job.Wait(t.Context(), 0)
	turn.Move(job, &kept)
	turn.Close()
	if !job.Status().OK() || !job.Alive() || kept.Get(job.ID) != job {
		t.Fatalf("after the move it is %v, and as a whole %v", job.Status(), job.FinalStatus())
	}
	job.Kill()
	if job.FinalStatus().State != process.Killed {
		t.Errorf("after a kill it is %v", job.FinalStatus())
	}
}
