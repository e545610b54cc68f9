//go:build unix

package faults_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/chela-agent/chela/bench/internal/fleet"
	"github.com/chela-agent/chela/internal/channel/telegram/telegramtest"
	"github.com/chela-agent/chela/internal/testutil/fakemodel"
)

func TestKilledGatewaysLoseNothingAndRepeatNoCall(t *testing.T) {
	onBothDatabases(t, func(r *rig) {
		random := rand.New(rand.NewPCG(*seed, 0))
		nodes := []*fleet.Node{r.start()}
		if r.postgres != nil {
			nodes = append(nodes, r.start(), r.start())
		}
		for kill := 1; kill <= *kills; kill++ {
			r.chatter(random)
			victim := 0 // the oldest, which has mostly come to be the one that polls
			if random.IntN(3) == 0 {
				victim = random.IntN(len(nodes))
			}
			nodes[victim].End(syscall.SIGKILL)
			nodes = append(slices.Delete(nodes, victim, victim+1), r.start())
			if kill%3 == 0 { // a message that sees more crashes is given up, as their likely cause
				r.settle()
			}
			if r.postgres != nil && kill%30 == 3 {
				r.chatter(random)
				r.must(r.postgres.Crash())
				r.chatter(random)
				r.must(r.postgres.Resume())
				r.settle()
			}
		}
		r.settle()
		r.report()
	})
}

// chatter sends a few messages, and returns at some moment while they are being worked on.
func (r *rig) chatter(random *rand.Rand) {
	for range 1 + random.IntN(5) {
		r.say(chats[random.IntN(len(chats))])
		<-time.After(time.Duration(random.IntN(60_000)) * time.Microsecond)
	}
}

func (r *rig) report() {
	marks := r.marks()
	slices.Sort(marks)
	if len(slices.Compact(slices.Clone(marks))) != len(marks) {
		r.Errorf("a command ran twice: %v", marks)
	}
	messages, repeats, interrupted := 0, 0, 0
	for chat, sent := range r.sent {
		_, n := replies(r.telegram.Log(), chat)
		messages, repeats = messages+len(sent), repeats+n
	}
	for _, request := range r.model.Requests() {
		if strings.Contains(request.Latest().String(), "Interrupted") {
			interrupted++
		}
	}
	if repeats > *kills {
		r.Error("more replies came twice than the kills explain")
	}
	r.Logf("%d kills, %d messages, %d commands run, %d calls answered as interrupted, %d replies delivered twice",
		*kills, messages, len(marks), interrupted, repeats)
}

func TestPausedGatewayCannotActOnceItsClaimIsGone(t *testing.T) {
	r := newRig(t, true)
	paused, stopped := r.start(), make(chan struct{})
	usual, first := obliging(), true
	r.model.Improvise(func(request fakemodel.Request) fakemodel.Move {
		if !first {
			return usual(request)
		}
		first = false
		// It stops with this answer on its way to it. On a busy machine its threads run on for a while after the signal.
		_ = paused.Signal(syscall.SIGSTOP)
		_, _ = syscall.Wait4(paused.Pid, nil, syscall.WUNTRACED, nil)
		close(stopped)
		call := fakemodel.Call{Name: "exec", Arguments: `{"command":"echo stale >> marks"}`}
		return fakemodel.Move{Text: []string{"stale"}, Calls: []fakemodel.Call{call}}
	})
	r.say(telegramtest.Ann)
	<-stopped
	r.start()
	r.settle()

	r.must(paused.Signal(syscall.SIGCONT))
	for deadline := time.Now().Add(timeout); strings.Count(paused.Log(), "msg=listening") < 2; <-time.After(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the paused gateway did not start afresh")
		}
	}
	r.say(telegramtest.Ann)
	r.settle()
	if marks := r.marks(); slices.Contains(marks, "stale") {
		t.Errorf("the paused gateway ran its command: %v", marks)
	}
}

func TestTwelveProcessesTakeTurnsInOneConversation(t *testing.T) {
	onBothDatabases(t, func(r *rig) {
		ctx, cancel := context.WithTimeout(r.Context(), timeout)
		defer cancel()
		var running sync.WaitGroup
		for i := range 12 {
			running.Go(func() {
				text := fmt.Sprint("word", i)
				if out, err := r.site.Command(ctx, "agent", "--local", "--message", text).Output(); err != nil || string(out) != text+"\n" {
					r.Errorf("%s got %q, %v", text, out, err)
				}
			})
		}
		running.Wait()
		// Each turn is a message, a call, its result and the answer, which the last request lacks.
		if requests := r.model.Requests(); len(requests) != 24 || len(requests[23].Items) != 12*4-1 {
			r.Errorf("%d requests, the last with:\n%s", len(requests), requests[len(requests)-1].Items)
		}
	})
}

func TestMemoryAndGoroutinesStayFlat(t *testing.T) {
	const rounds = 5
	onBothDatabases(t, func(r *rig) {
		model := httptest.NewServer(http.HandlerFunc(fleet.InstantModel))
		defer model.Close()
		r.configure(model.URL, "openai-completions")
		n := r.start()
		var megabytes, goroutines []int
		for range rounds {
			r.must(fleet.Load(r.Context(), []*fleet.Node{n}, *turns/rounds, 1000))
			mb, err := n.ResidentMB(r.Context())
			r.must(err)
			count, err := n.Goroutines(r.Context())
			r.must(err)
			megabytes, goroutines = append(megabytes, mb), append(goroutines, count)
		}
		r.Logf("after each %d turns: %v MB, %v goroutines", *turns/rounds, megabytes, goroutines)
		// Idle connections come and go, at three goroutines each; a leak would be one a turn.
		if megabytes[rounds-1] > megabytes[1]*3/2 || goroutines[rounds-1] > goroutines[1]+150 {
			r.Error("that is not flat")
		}
	})
}

func TestSurvivingGatewayTakesRestarts(t *testing.T) {
	r := newRig(t, true)
	first := r.start()
	r.start()
	first.End(syscall.SIGKILL)
	for deadline := time.Now().Add(timeout); ; <-time.After(100 * time.Millisecond) {
		out, err := r.site.Command(r.Context(), "gateway", "restart").CombinedOutput()
		if err == nil && string(out) == "The gateway has restarted.\n" {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("%s(%v)", out, err)
		}
	}
}
