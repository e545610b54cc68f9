package browser

import (
	"context"
	"errors"
	"fmt"

	"github.com/chela-agent/chela/internal/base/tokens"
	"github.com/chela-agent/chela/internal/guard/approval"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/internal/tool/browser/driver"
)

const errNoScripts policy.Refusal = "fn is refused by browser.evaluateEnabled; use snapshot, text and the other kinds"

// A stepRunner does the steps of one call, each once the guard has let it pass.
type stepRunner struct {
	guard         actGuard
	report        *report
	allowsScripts bool
	// batchSize is how many steps the call's batch has. Their results share the report.
	batchSize int

	// scriptActed says that the model's script did more than read.
	scriptActed bool
}

func (r *stepRunner) do(ctx context.Context, p page, s step) error {
	switch {
	case !r.allowsScripts && (s.Kind == "evaluate" || s.Fn != ""):
		return errNoScripts
	case s.Kind == "wait":
		return wait(ctx, p, s)
	case s.Kind == "evaluate":
		return r.evaluate(ctx, p, s)
	}
	if err := r.guard.confirmStep(ctx, p, s); err != nil {
		return err
	}
	return p.act(ctx, func(ctx context.Context) error { return worker{p.Tab}.do(ctx, s) })
}

// askAhead asks for all that is known to need the owner's yes before any step is done, since a run that waits for the answer makes
// the whole call again. It fails only if the run is to wait.
func (r *stepRunner) askAhead(ctx context.Context, p page, steps []step) error {
	for _, s := range steps {
		if err := r.guard.confirmStep(ctx, p, s); errors.Is(err, approval.ErrWaiting) {
			return err
		}
	}
	return nil
}

// doAll does steps in turn, until a dialog opens or the tab closes, and returns their failures.
func (r *stepRunner) doAll(ctx context.Context, p page, steps []step, stopOnError bool) error {
	var failures []error
	for i, s := range steps {
		err := r.do(ctx, p, s)
		if err == nil {
			continue
		}
		if _, interrupted := errors.AsType[*driver.Dialog](err); interrupted || errors.Is(err, driver.ErrTabClosed) {
			r.report.note("The batch ended at step %d of %d.", i+1, len(steps))
			break
		}
		if i > 0 && errors.Is(err, approval.ErrWaiting) { // Making the call again would repeat the steps that are done.
			err = errors.New("it needs the owner's yes; make it a call of its own")
		}
		failures = append(failures, fmt.Errorf("step %d of %d failed: %w", i+1, len(steps), err))
		if stopOnError {
			r.report.note("The steps before that one were done, and none after it.")
			break
		}
	}
	return errors.Join(failures...)
}

// evaluate runs the model's script. One that only reads is harmless, and any other is put to the guard.
func (r *stepRunner) evaluate(ctx context.Context, p page, s step) error {
	e, err := p.elementOrDocument(ctx, s)
	if err != nil {
		return err
	}
	var value string
	run := func(readOnly bool) error {
		return p.act(ctx, func(ctx context.Context) (err error) {
			value, err = e.Evaluate(ctx, s.Fn, readOnly)
			return err
		})
	}
	err = run(true)
	if errors.Is(err, driver.ErrSideEffect) {
		if err := r.guard.confirmScript(ctx, p, e.Site(), s.Fn); err != nil {
			return err
		}
		r.scriptActed = true
		err = run(false)
	}
	if err != nil {
		return err
	}
	value = tool.Clip(value, r.report.maxTokens/(2+2*r.batchSize))
	r.report.maxTokens -= tokens.Estimate(value)
	r.report.quote(e.Site(), "result: "+value)
	return nil
}
