package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/chela-agent/chela/internal/agent/reply"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/prompt"
	"github.com/chela-agent/chela/window"
)

// Compact replaces the conversation so far by a summary, which attends to focus
// if that is given. It reports false if there was nothing to summarise.
func (s *Session) Compact(ctx context.Context, focus string, emit func(Event)) (compacted bool, err error) {
	t := newTurn(s, Message{}, newEmitter(emit))
	err = t.run(ctx, func(ctx context.Context) error {
		draft := t.planner.plan.draft
		t.transcript.window().Sync(draft, s.now())
		compacted, err = t.compactor.compact(ctx, window.Requested, draft.Budget.Input(), focus)
		return err
	})
	return compacted, err
}

// A compactor replaces the earlier part of a conversation by a summary.
type compactor struct {
	planner    *planner
	requester  *requester
	tools      toolCaller
	transcript transcript
	events     *emitter
	// folding says that the requests are a fold's, and not a compaction's.
	folding bool
}

// compact lets the model save notes, and then summarises, in requests of at
// most limit tokens. If it fails, the conversation is as it was.
func (c compactor) compact(ctx context.Context, trigger window.Trigger, limit int, focus string) (bool, error) {
	w := c.transcript.window()
	compaction, worthwhile := w.PlanCompaction(limit, trigger)
	if !worthwhile {
		return false, nil
	}
	c.events.emit(Progress{"compacting the conversation"})
	if err := c.saveNotes(ctx, func(instruction string) llm.Request { return w.View().SideRequest(instruction, limit) }); err != nil {
		c.events.warn(fmt.Sprintf("no notes were saved before compacting: %v", err))
	}
	summary, err := c.summarise(ctx, compaction, focus)
	if err != nil {
		return false, fmt.Errorf("cannot compact the conversation: %w", err)
	}
	if err := c.planner.load(ctx, c.planner.plan.model); err != nil { // the notes may have gone into an injected file
		return false, err
	}
	w.Compact(c.planner.plan.draft, compaction, summary)
	return true, c.transcript.commit(ctx)
}

// summarise has the model write the summary that a compaction needs.
func (c compactor) summarise(ctx context.Context, planned window.Compaction, focus string) (string, error) {
	summary, err := planned.Summarize(focus, c.summaryRequests(ctx))
	if errors.Is(err, window.ErrNoSummary) {
		return "", fmt.Errorf("%w; try again, or start afresh with /new", err)
	}
	return summary, err
}

// summaryRequests returns the function through which the window asks for a summary.
func (c compactor) summaryRequests(ctx context.Context) window.SendFunc {
	return func(request llm.Request) (llm.Response, error) {
		answer, err := c.sideRequest(ctx, store.Summary, request)
		answer.Message.Text = reply.Parse(answer.Message.Text).Text
		return answer, err
	}
}

// saveNotes is the memory flush: it gives the model a few silent steps to write down what a summary may lose. Nobody is
// watching, so the model can only read and add.
func (c compactor) saveNotes(ctx context.Context, requestFor func(instruction string) llm.Request) error {
	const steps = 4
	p := c.planner.plan
	canWrite := p.tools.Has("write") && p.run.Env.WritesWorkspace()
	if !p.run.Agent.Compaction.MemoryFlush || p.run.Policy.Shared || promptMode(p.session) == prompt.Minimal || !canWrite {
		return nil
	}
	instruction := cmp.Or(prompt.Escape(p.run.Agent.Compaction.FlushPrompt),
		"This conversation is about to be summarised. If it holds anything worth keeping "+
			"that is not written down yet, append it to memory/"+p.run.Now().Format(time.DateOnly)+".md with `write` now. "+
			"Then reply with only NO_REPLY; the user will not see it.")
	request := requestFor(instruction)
	run := *p.run
	// These steps leave no transcript, so the files that they show must not count as seen by the turn.
	run.State = &tool.State{Journal: run.State.Journal}
	tools := tool.Gather(&run, p.session.Runtime.NoteTools)
	for range steps {
		response, err := c.sideRequest(ctx, store.Notes, request)
		answer := response.Message
		if err != nil || len(answer.Calls) == 0 {
			return err
		}
		request.Messages = append(request.Messages, answer)
		for _, call := range answer.Calls {
			result, event := c.tools.call(ctx, &run, tools, call, p.model.ContextWindow/16/len(answer.Calls))
			if err := c.transcript.commit(ctx, event); err != nil {
				return err
			}
			result.Text = prompt.Escape(result.Text)
			request.Messages = append(request.Messages, result)
		}
	}
	return nil
}

// sideRequest makes a request that leaves no transcript, only a record of its cost.
func (c compactor) sideRequest(ctx context.Context, purpose store.Purpose, request llm.Request) (llm.Response, error) {
	answer, call, err := c.requester.send(ctx, purpose, request, window.Estimate(request))
	if err != nil {
		return answer, err
	}
	call.OfFold = c.folding
	return answer, c.transcript.commit(ctx, call)
}
