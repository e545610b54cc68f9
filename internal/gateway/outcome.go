package gateway

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/llm"
)

// Why a run has no answer, or only part of one, although nothing failed.
var (
	errStopped = errors.New("stopped")
	errSkipped = errors.New("skipped") // before the model was called
	errCut     = errors.New("the reply was cut off at the model's output limit")
	errRefused = errors.New("the model's provider refused to answer")
	errEmpty   = errors.New("the model gave an empty reply, twice")
)

// An outcome is how a run ended.
type outcome struct {
	Answer
	err     error
	private bool
	// last is the message with which a job or a heartbeat ended, which is all that is sent of it.
	last agent.Output
	// resumed counts the times that the run has been taken up again.
	resumed int
}

// fault returns why the run gave no whole answer, or nil.
func (o outcome) fault() error {
	switch {
	case o.err != nil:
		return o.err
	case o.Stop == llm.Cut:
		return errCut
	case o.Empty && o.Stop == llm.Refused:
		return errRefused
	case o.Empty:
		return errEmpty
	}
	return nil
}

// failed reports whether the run broke down, other than by what a person asked for or mistyped.
func (o outcome) failed() bool {
	return o.err != nil && !isMisuse(o.err) && !errors.Is(o.err, errStopped)
}

// modelIsDown reports whether the provider failed in a way that may pass by itself.
func (o outcome) modelIsDown() bool {
	failure, ok := errors.AsType[*llm.Error](o.err)
	return ok && (failure.Kind == llm.Transient || failure.Kind == llm.Unreachable)
}

// blocked returns why an unattended run cannot have done its work, whatever it says: no
// command that it tried was allowed, or no message delivered. Tried says that it tried either.
func (o outcome) blocked() (tried bool, err error) {
	for _, check := range []struct {
		tool, problem string
		worked        []store.Outcome
	}{
		{"exec", "every command was refused", []store.Outcome{store.Done, store.Failed}},
		{"message", "no message that it tried to send was delivered", []store.Outcome{store.Done, store.Pending}},
	} {
		calls := slices.DeleteFunc(slices.Clone(o.Tools), func(call store.AuditEvent) bool { return call.Tool != check.tool })
		if len(calls) == 0 {
			continue
		}
		tried = true
		if !slices.ContainsFunc(calls, func(call store.AuditEvent) bool { return slices.Contains(check.worked, call.Outcome) }) {
			cause, _, _ := strings.Cut(calls[0].Detail, ". ") // the rest is advice for the model
			return true, fmt.Errorf("%s (%.300s)", check.problem, cause)
		}
	}
	return tried, nil
}
