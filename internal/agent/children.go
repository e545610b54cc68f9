package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/base/panics"
	"github.com/chela-agent/chela/internal/guard/approval"
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/window"
)

// children are the child runs that a turn has started in other conversations: a sub-agent's,
// or the answer to sessions_send. The turn does not end before it has reported them all. A sub-agent
// that a gateway runs in the background is not among them.
type children struct {
	parent *Session
	events *emitter
	reply  *Reply

	unreported []*child
}

type child struct {
	key, label string
	cancel     context.CancelFunc
	done       chan struct{} // closed once reply and err are set
	reply      Reply
	err        error
}

// start runs a message in other, which the caller must then leave alone. Of the child's events, only warnings are passed on.
func (c *children) start(ctx context.Context, other *Session, m Message, finished func()) *child {
	ctx, cancel := context.WithCancel(ctx)
	run := &child{key: other.Conversation.Key, label: other.Conversation.Settings.Label, cancel: cancel, done: make(chan struct{})}
	c.unreported = append(c.unreported, run)
	parentKey := c.parent.Conversation.Key
	go func() {
		defer close(run.done)
		defer finished()
		defer cancel()
		run.err = panics.Catch(func() (err error) {
			run.reply, err = c.runTurn(ctx, parentKey, other, m)
			return err
		})
	}()
	return run
}

// runTurn locks the child's conversation, and answers the message there.
func (c *children) runTurn(ctx context.Context, parentKey string, other *Session, m Message) (Reply, error) {
	unlock, err := lockFor(ctx, other.Runtime.Store, parentKey, other.Conversation.Key)
	if err != nil {
		return Reply{}, err
	}
	defer unlock()
	if err := other.load(ctx, other.Conversation.SessionID); err != nil { // It may have changed during the wait.
		return Reply{}, err
	}
	return other.Turn(ctx, m, func(event Event) {
		if warning, ok := event.(Warning); ok {
			c.events.warn(warning.Text)
		}
	})
}

func (run *child) running() bool {
	select {
	case <-run.done:
		return false
	default:
		return true
	}
}

// collect waits for a child, takes it off the list, and returns its outcome for the model.
func (c *children) collect(run *child) string {
	<-run.done
	c.unreported = slices.DeleteFunc(c.unreported, func(other *child) bool { return other == run })
	c.reply.Usage = c.reply.Usage.Add(run.reply.Usage)
	c.reply.Calls = append(c.reply.Calls, run.reply.Calls...)

	name := childName(run.key, run.label)
	if run.err != nil && !errors.Is(run.err, approval.ErrWaiting) {
		c.events.warn(fmt.Sprintf("%s failed: %v", name, run.err))
	}
	return c.parent.Runtime.Mask(describeOutcome(name, run.reply, run.err))
}

// answer is collect for a command that waits. It gets the child's last message alone, or else an error.
func (c *children) answer(run *child) (tool.Result, error) {
	outcome := c.collect(run)
	if run.err != nil || run.reply.Stop == llm.Refused || run.reply.Stop == llm.Cut {
		return tool.Relay("", run.reply.Outside), errors.New(outcome)
	}
	var last Output
	if n := len(run.reply.Outputs); n > 0 {
		last = run.reply.Outputs[n-1]
	}
	return tool.Relay(last.Text, run.reply.Outside), nil
}

func childName(key, label string) string {
	if label == "" {
		return key
	}
	return fmt.Sprintf("%s (%q)", key, label)
}

// describeOutcome tells a parent's model how a child run has ended.
func describeOutcome(name string, reply Reply, err error) string {
	last := "(no reply)"
	if n := len(reply.Outputs); n > 0 {
		last = reply.Outputs[n-1].Text
	}
	switch {
	case errors.Is(err, approval.ErrWaiting):
		return name + pausedChild
	case err != nil:
		cause, _, _ := strings.Cut(err.Error(), "\n") // A stack is for the log.
		return fmt.Sprintf("%s failed: %s\nIts last words: %s", name, cause, last)
	case reply.Stop == llm.Refused:
		return name + " failed: " + reply.DescribeRefusal()
	case reply.Stop == llm.Cut:
		return name + " was cut off at the model's output limit, after:\n" + last
	}
	return name + " answered:\n" + last
}

// pending reports whether any child run is still to be collected.
func (c *children) pending() bool { return len(c.unreported) > 0 }

// running counts the child runs that have not ended, in the conversation with a key or, for "", in any.
func (c *children) running(key string) (count int) {
	for _, run := range c.unreported {
		if run.running() && (key == "" || key == run.key) {
			count++
		}
	}
	return count
}

// collectAll waits for every child run, and returns their outcomes in about maxTokens tokens in all, with their marks.
func (c *children) collectAll(ctx context.Context, maxTokens int) (_ string, mark *window.Outside) {
	if c.running("") > 0 && ctx.Err() == nil {
		c.events.emit(Progress{"waiting for sub-agents"})
	}
	maxTokens /= len(c.unreported)
	var outcomes []string
	for c.pending() {
		run := c.unreported[0]
		outcomes = append(outcomes, tool.ClipOutcome(c.collect(run), maxTokens))
		mark = tool.MergeMarks(mark, run.reply.Outside)
	}
	return strings.Join(outcomes, "\n\n"), mark
}

// cancelAll stops the child runs, and reports whether any is still to be collected.
func (c *children) cancelAll() bool {
	for _, run := range c.unreported {
		run.cancel()
		<-run.done
	}
	return c.pending()
}
