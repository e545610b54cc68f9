package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/chela-agent/chela/internal/agent/reply"
	"github.com/chela-agent/chela/internal/base/seen"
	"github.com/chela-agent/chela/internal/base/tokens"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/prompt"
	"github.com/chela-agent/chela/window"
)

// Compact replaces the conversation so far by a summary, which attends to focus
// if that is given. It reports false if there was nothing to summarise.
func (s *Session) Compact(ctx context.Context, focus string, emit func(Event)) (compacted bool, err error) {
	t := &turn{Session: s, listener: emit}
	err = t.bounded(ctx, func(ctx context.Context) error {
		t.window().Sync(t.draft, t.now())
		compacted, err = t.compact(ctx, window.Requested, t.draft.Budget.Input(), focus)
		return err
	})
	return compacted, err
}

// compact lets the model save notes, and then summarises, in requests of at
// most limit tokens. If it fails, the conversation is as it was.
func (t *turn) compact(ctx context.Context, trigger window.Trigger, limit int, focus string) (bool, error) {
	w := t.window()
	compaction, worthwhile := w.PlanCompaction(limit, trigger)
	if !worthwhile {
		return false, nil
	}
	t.emit(Event{Progress, "compacting the conversation"})
	if err := t.saveNotes(ctx, limit); err != nil {
		t.warn(fmt.Sprintf("no notes were saved before compacting: %v", err))
	}
	summary, err := t.summarise(ctx, compaction, limit, focus)
	if err != nil {
		return false, fmt.Errorf("cannot compact the conversation: %w", err)
	}
	if err := t.load(ctx, t.model); err != nil { // the notes may have gone into an injected file
		return false, err
	}
	w.Compact(t.draft, compaction, summary)
	return true, t.Save(ctx)
}

// summarise folds the transcript into the earlier summary, a piece at a time.
func (t *turn) summarise(ctx context.Context, c window.Compaction, limit int, focus string) (string, error) {
	const leastPiece = 500
	summary, size := t.window().Head.Summary.Text, max(limit*3/4-c.SummaryTokens, leastPiece)
	for rest := c.Transcript; rest != ""; {
		piece := tokens.Prefix(rest, size)
		if end := strings.LastIndexByte(piece, '\n'); end > len(piece)/2 {
			piece = piece[:end+1]
		}
		answer, err := t.aside(ctx, store.Summary, window.SummaryRequest(summary, piece, focus, c.SummaryTokens))
		if failure, ok := errors.AsType[*llm.Error](err); ok && failure.Kind == llm.Overflow && size > leastPiece {
			size = min(size, tokens.Estimate(piece)) / 2
			continue
		} else if err != nil {
			return "", err
		}
		if summary = tokens.Prefix(reply.Parse(answer.Message.Text).Text, c.SummaryTokens); summary == "" || answer.Stop == llm.Refused {
			return "", errors.New("the model wrote no summary; try again, or start afresh with /new")
		}
		rest = rest[len(piece):]
	}
	return summary, nil
}

// saveNotes gives the model a few silent steps to write down what a summary may
// lose. Nobody is watching, so it can only read and add.
func (t *turn) saveNotes(ctx context.Context, limit int) error {
	const steps = 4
	if !t.Agent.Compaction.MemoryFlush || t.Audience.Shared || t.mode() == prompt.Minimal || !t.box.Has("write") || !t.site.WritesWorkspace() {
		return nil
	}
	instruction := cmp.Or(prompt.Escape(t.Agent.Compaction.FlushPrompt), "This conversation is about to be summarised. If it holds anything worth keeping "+
		"that is not written down yet, append it to memory/"+t.now().Format("2006-01-02")+".md with `write` now. Then reply with only NO_REPLY; the user will not see it.")
	request := t.window().Aside(instruction, limit)
	files := t.files.tools(t.Session, t.plan)
	files.Seen = new(seen.Set) // These steps leave no transcript, so what they show does not count later.
	box := tool.NewBox(t.policy, t.readTool(t.plan, files), tool.SaveNotes(files))
	for range steps {
		response, err := t.aside(ctx, store.Notes, request)
		answer := response.Message
		if err != nil || len(answer.Calls) == 0 {
			return err
		}
		request.Messages = append(request.Messages, answer)
		for _, call := range answer.Calls {
			result, event := t.callTool(ctx, box, call, t.model.ContextWindow/16/len(answer.Calls))
			if err := t.Store.Commit(ctx, t.Conversation, event); err != nil {
				return err
			}
			result.Text = prompt.Escape(result.Text)
			request.Messages = append(request.Messages, result)
		}
	}
	return nil
}

// aside makes a request that leaves no transcript, only a record of its cost.
func (t *turn) aside(ctx context.Context, purpose store.Purpose, request llm.Request) (llm.Response, error) {
	answer, call, err := t.send(ctx, purpose, request, window.Estimate(request))
	if err != nil {
		return answer, err
	}
	return answer, t.Store.Commit(ctx, t.Conversation, call)
}
