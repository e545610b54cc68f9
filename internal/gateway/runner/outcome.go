package runner

import (
	"errors"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/gateway/notice"
	"github.com/chela-agent/chela/internal/guard/approval"
	"github.com/chela-agent/chela/llm"
)

// These errors say why a run has no answer, or only part of one, although nothing broke.
var (
	ErrStopped = errors.New("stopped")
	ErrSkipped = errors.New("skipped") // The model was not called.
	ErrEmpty   = errors.New("the model gave only empty replies")
	errCut     = errors.New("the reply was cut off at the model's output limit")
)

// An Outcome is how a run ended.
type Outcome struct {
	Answer
	Err error
	// Last is the message with which a job or a heartbeat ended, which is all that is sent of it.
	Last agent.Output
	// Resumed counts the times that the run has been resumed.
	Resumed int

	conversation int64 // It is the id of the stored conversation.
	private      bool  // Only an owner can read the reply.
	misuse       bool  // Err is about a command that was mistyped.
}

// Fault returns why the run gave no whole answer, or nil.
func (o Outcome) Fault() error {
	switch {
	case o.Err != nil:
		return o.Err
	case o.Stop == llm.Cut:
		return errCut
	case o.Stop == llm.Refused:
		return errors.New(o.DescribeRefusal())
	case o.Empty:
		return ErrEmpty
	}
	return nil
}

// failed reports whether the run broke down, other than by what a person asked for or mistyped.
func (o Outcome) failed() bool {
	return o.Err != nil && !o.misuse && !errors.Is(o.Err, ErrStopped) && !o.Paused()
}

// Paused reports whether the run has stopped to wait for an owner's answer, after which it goes on.
func (o Outcome) Paused() bool { return errors.Is(o.Err, approval.ErrWaiting) }

// RetryPause returns how long a run that nobody waits for is to wait for another try, given the first such pause.
// It is zero unless the provider failed in a way that may be temporary, and after two retries.
func (o Outcome) RetryPause(first time.Duration) time.Duration {
	const maxRetries = 2
	failure, ok := errors.AsType[*llm.Error](o.Err)
	modelIsDown := ok && (failure.Kind == llm.Transient || failure.Kind == llm.Unreachable)
	if !modelIsDown || o.Resumed >= maxRetries {
		return 0
	}
	return first * time.Duration(1+2*o.Resumed)
}

// Explain words an error for a chat. Unless the chat may know the cause, which can name paths and servers, it learns only of the failure.
func Explain(rt *agent.Runtime, err error, mayKnowCause bool) string {
	if !mayKnowCause {
		return "⚠️ I could not answer that."
	}
	return notice.Warning(rt.Mask(err.Error()))
}
