package hooks

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
)

// local stands for the channel and the sender of the command line.
const local = "cli"

// A dispatch takes one event to its listeners.
type dispatch struct {
	*Set
	ctx    context.Context
	chat   Chat
	engine *engine // serves every module; nil until one needs it
	Outcome
}

// An Outcome is what came of an event whose hooks can fail without harm.
type Outcome struct {
	Messages []string // for the user
	Warnings []string // for the owner
}

// Reset fires command:new or command:reset, as action says, for a conversation
// that has given way to the one with the id next.
func (s *Set) Reset(ctx context.Context, action string, ended Chat, next string) Outcome {
	d := &dispatch{Set: s, ctx: ctx, chat: ended}
	e := d.newCommandEvent("command:"+action, next)
	e.Context.PreviousSessionEntry = &sessionEntry{SessionID: ended.SessionID}
	d.notify(e)
	return d.Outcome
}

// Stopped fires command:stop, and returns warnings.
func (s *Set) Stopped(ctx context.Context, chat Chat) []string {
	d := &dispatch{Set: s, ctx: ctx, chat: chat}
	d.notify(d.newCommandEvent(commandStop, chat.SessionID))
	return d.Outcome.Warnings
}

// Started fires gateway:startup, and returns warnings.
func (s *Set) Started(ctx context.Context, chat Chat) []string {
	d := &dispatch{Set: s, ctx: ctx, chat: chat}
	d.notify(d.newEvent(gatewayStartup))
	return d.Outcome.Warnings
}

// Received fires message:received, and returns warnings.
func (s *Set) Received(ctx context.Context, chat Chat, text string) []string {
	d := &dispatch{Set: s, ctx: ctx, chat: chat}
	e := d.newMessageEvent(messageReceived, text)
	e.Context.From = cmp.Or(chat.Sender, local)
	d.notify(e)
	return d.Outcome.Warnings
}

// Sent fires message:sent, and returns warnings.
func (s *Set) Sent(ctx context.Context, chat Chat, text string) []string {
	d := &dispatch{Set: s, ctx: ctx, chat: chat}
	e := d.newMessageEvent(messageSent, text)
	e.Context.To, e.Context.Success = e.Context.ConversationID, true
	d.notify(e)
	return d.Outcome.Warnings
}

// newCommandEvent takes the id that the conversation has after the command.
func (d *dispatch) newCommandEvent(name, sessionID string) *event {
	e := d.newEvent(name)
	e.Context.SessionEntry = &sessionEntry{SessionID: sessionID}
	e.Context.CommandSource, e.Context.SenderID = cmp.Or(d.chat.Key.Channel, local), cmp.Or(d.chat.Sender, local)
	return e
}

func (d *dispatch) newMessageEvent(name, text string) *event {
	e := d.newEvent(name)
	e.Context.Content = &text
	e.Context.ChannelID, e.Context.ConversationID = cmp.Or(d.chat.Key.Channel, local), cmp.Or(d.chat.Key.Peer, local)
	return e
}

// notify calls every listener, whatever became of those before it.
func (d *dispatch) notify(e *event) {
	for _, h := range d.listeners(e.Type + ":" + e.Action) {
		if _, err := d.call(h, e); err != nil {
			d.warnf("hook %s failed on %s:%s: %v", h.Name, e.Type, e.Action, err)
		}
	}
	d.Messages = e.Messages
	d.end(func() {
		previous := e.Context.PreviousSessionEntry
		if previous != nil && previous.SessionFile != "" {
			_ = os.Remove(previous.SessionFile) // A hook may have moved it.
		}
	})
}

// call lets a hook change e, and returns what it printed.
func (d *dispatch) call(h *Hook, e *event) (output string, err error) {
	switch {
	case h.Broken:
		return "", h.fault
	case h.builtin != nil:
		return "", h.builtin(d, e)
	}
	if err := d.complete(e); err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeoutCause(d.ctx, h.timeout,
		fmt.Errorf("it ran out of time after %v; hooks.internal.entries.%s.timeoutSeconds allows more", h.timeout, h.key))
	defer cancel()
	run := d.runProgram
	if isModule(h.handler) {
		run = d.runModule
	}
	data, output, err := run(ctx, h, e)
	if err != nil {
		return output, explain(ctx, h, err)
	}
	return output, d.apply(h, data, e)
}

// explain returns the likeliest cause of a handler's failure: the end of its time, the encoding of its file, or err itself.
func explain(ctx context.Context, h *Hook, err error) error {
	if cause := context.Cause(ctx); cause != nil {
		return cause
	}
	if fault := encodingFault(h.handler); fault != nil {
		return fault
	}
	return err
}

// complete adds the parts of an event that only a child process needs.
func (d *dispatch) complete(e *event) (err error) {
	if e.Context.Config == nil {
		e.Context.Config = d.Config.Secrets.RedactedConfig()
	}
	previous := e.Context.PreviousSessionEntry
	if previous != nil && previous.SessionFile == "" {
		previous.SessionFile, err = writeTranscript(d.chat)
	}
	return err
}

// apply brings a hook's result into e. An empty result changes nothing.
func (d *dispatch) apply(h *Hook, data []byte, e *event) error {
	if len(data) == 0 {
		return nil
	}
	var a hookResult
	err := json.Unmarshal(data, &a)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("its answer has a JSON %s for %s", wrong.Value, cmp.Or(wrong.Field, "the event"))
	}
	if err != nil {
		return fmt.Errorf("its output is not JSON: %w", err)
	}
	if a.Messages != nil {
		e.Messages = a.Messages
	}
	if e.Context.BootstrapFiles == nil {
		return nil
	}
	if a.Context.BootstrapFiles == nil {
		return errors.New("it left no list in context.bootstrapFiles")
	}
	e.Context.BootstrapFiles = d.validEntries(h, a.Context.BootstrapFiles)
	return nil
}

// end lets the engine finish what hooks left running, and then cleans up.
func (d *dispatch) end(cleanUp func()) {
	if d.engine == nil {
		cleanUp()
		return
	}
	d.Children.stop(d.engine.child, cleanUp)
}

func (d *dispatch) warnf(format string, args ...any) {
	d.Outcome.Warnings = append(d.Outcome.Warnings, d.Mask(fmt.Sprintf(format, args...)))
}
