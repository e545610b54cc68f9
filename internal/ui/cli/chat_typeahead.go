package cli

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/gateway"
	"github.com/chela-agent/chela/internal/gateway/runner"
	"github.com/chela-agent/chela/internal/ui/command"
	"github.com/chela-agent/chela/internal/ui/terminal"
)

// errInterrupted ends a turn without a word, and keeps what waits.
var errInterrupted = errors.New("interrupted")

// A lineQueue holds the lines that were entered during a turn. A turn in this process takes its steering from it.
// The zero value is ready to use, and it is safe for concurrent use.
type lineQueue struct {
	mu    sync.Mutex
	lines []string
	mode  config.QueueMode
}

func isSlashed(line string) bool { return strings.HasPrefix(line, "/") }

func (q *lineQueue) add(line string, mode config.QueueMode) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.lines, q.mode = append(q.lines, line), mode
}

// first returns the next message, how many lines it joins, and whether it may steer a turn.
func (q *lineQueue) first() (text string, n int, steers bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	n = slices.IndexFunc(q.lines, isSlashed)
	switch {
	case len(q.lines) == 0:
		return "", 0, false
	case n == 0 || q.mode == config.Followup:
		return q.lines[0], 1, false
	case n < 0:
		n = len(q.lines)
	}
	return strings.Join(q.lines[:n], "\n"), n, q.mode == config.Steer
}

// remove takes up to n lines from the front, and returns how many there were.
func (q *lineQueue) remove(n int) int {
	q.mu.Lock()
	defer q.mu.Unlock()
	n = min(n, len(q.lines))
	q.lines = q.lines[n:]
	return n
}

// Next implements [agent.Steering].
func (q *lineQueue) Next(context.Context) (agent.Steer, bool, error) {
	text, n, steers := q.first()
	return agent.Steer{Message: agent.Message{Text: text}, Taken: func() { q.remove(n) }}, steers, nil
}

// A typeAhead acts on the lines that are entered during one turn.
type typeAhead struct {
	rt      *agent.Runtime
	request gateway.Request // is that of the turn
	// presence is the gateway that has the turn, if remote is set.
	presence gateway.Presence
	remote   bool
	view     *chatView
	queue    *lineQueue
	cancel   context.CancelCauseFunc

	mu    sync.Mutex
	sent  []chan gateway.Answer // each gets the answer to a line that the gateway has
	ended bool
}

// run has the turn answered, and then any line that the gateway did not add to it. The answer has the calls of them all.
func (t *typeAhead) run(ctx context.Context) (gateway.Answer, error) {
	t.request.Message.Steering = t.queue // It is not sent to a gateway.
	t.view.listen(func(line string) { t.entered(ctx, line) })
	answer, err := runTurn(ctx, t.rt, t.request, t.presence, t.remote)
	for next := t.nextSent(); next != nil; next = t.nextSent() {
		answer.Calls = append(answer.Calls, (<-next).Calls...)
	}
	return answer, err
}

func (t *typeAhead) nextSent() (next chan gateway.Answer) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.ended = len(t.sent) == 0
	if !t.ended {
		next, t.sent = t.sent[0], t.sent[1:]
	}
	return next
}

func (t *typeAhead) entered(ctx context.Context, line string) {
	s, err := t.rt.Peek(ctx, t.request.Address)
	if err != nil {
		t.queue.add(line, config.Followup) // Its own turn reports the error.
		return
	}
	mode := runner.QueueMode(s)
	parsed, _ := command.Parse(line)
	_, waiting, _ := t.queue.first()
	switch {
	case strings.EqualFold(line, "/stop"):
		t.stop(ctx, s, parsed)
	case parsed.Urgent():
		t.runUrgent(ctx, s, parsed, line)
	default:
		sent := t.remote && waiting == 0 && !isSlashed(line) && t.send(ctx, line)
		if sent {
			return
		}
		t.queue.add(line, mode)
		if mode == config.Interrupt && !isSlashed(line) {
			t.cancel(errInterrupted)
		}
	}
}

// stop ends the turn and drops what waits. A gateway does that for all that it has, and says so itself.
func (t *typeAhead) stop(ctx context.Context, s *agent.Session, parsed command.Command) {
	if !t.remote {
		t.cancel(nil)
		return
	}
	t.runUrgent(ctx, s, parsed, "/stop")
	if dropped := t.queue.remove(math.MaxInt); dropped > 0 {
		t.view.interject(terminal.Dim, "", strings.TrimSpace(command.DescribeDropped(dropped)))
	}
	t.cancel(errInterrupted)
}

// runUrgent shows the answer to a command that waits for no turn.
func (t *typeAhead) runUrgent(ctx context.Context, s *agent.Session, parsed command.Command, line string) {
	ignore := func(agent.Event) {}
	var text string
	var err error
	if t.remote {
		var answer gateway.Answer
		request := gateway.Request{Address: t.request.Address, Message: agent.Message{Text: line}, Emit: ignore}
		answer, err = askGateway(ctx, t.rt.Config, t.presence, request, func() {})
		text = answer.Text()
	} else {
		text, err = parsed.Run(ctx, s, ignore)
	}
	if err != nil {
		t.view.interject(terminal.Red, "✗ ", err.Error())
		return
	}
	t.view.interject(terminal.Dim, "", text)
}

// send gives a line to the gateway, which treats it as the queue mode says. It reports false if the turn is over.
func (t *typeAhead) send(ctx context.Context, line string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ended {
		return false
	}
	request, done := t.request, make(chan gateway.Answer, 1)
	request.Message = agent.Message{Text: line, StaysOpen: true}
	t.sent = append(t.sent, done)
	go func() {
		answer, err := askGateway(ctx, t.rt.Config, t.presence, request, func() {})
		if err != nil && ctx.Err() == nil && !errors.Is(err, gateway.ErrStopped) {
			t.view.interject(terminal.Red, "✗ ", err.Error())
		}
		done <- answer
	}()
	return true
}
