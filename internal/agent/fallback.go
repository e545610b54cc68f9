package agent

import (
	"context"
	"errors"
	"fmt"
)

// fallBack moves a turn that has begun to the next model, if there is one.
func (t *turn) fallBack(ctx context.Context, failure error) error {
	if !t.announceFallback(failure) {
		return failure
	}
	if err := t.nextModel(ctx); err != nil {
		return err
	}
	t.window().Rewind(t.before, t.draft)
	t.window().Sync(t.draft, t.now())
	return nil
}

func (t *turn) announceFallback(failure error) bool {
	if len(t.untried) > 0 {
		t.warn(fmt.Sprintf("%v; falling back to %s", failure, t.untried[0].Ref()))
		t.standIn = true
	}
	return len(t.untried) > 0
}

// nextModel takes the first untried model that can be called, and has room for the message.
func (t *turn) nextModel(ctx context.Context) error {
	for {
		m := t.untried[0]
		t.untried = t.untried[1:]
		if err := t.use(ctx, m); err == nil || errors.As(err, new(sourceError)) || !t.announceFallback(err) {
			return err
		}
	}
}

func (t *turn) use(ctx context.Context, m model) (err error) {
	if t.client, err = t.connect(m); err != nil {
		return err
	}
	if created, err := t.EnsureWorkspace(ctx); err != nil {
		return err
	} else if created {
		t.emit(Event{Progress, "created a workspace in " + t.Agent.Workspace})
	}
	t.reply.Model = m.Model
	if err := t.load(ctx, m); err != nil {
		return err
	}
	if len(t.message.Images) > 0 && !m.Images {
		t.warn(m.Ref() + ` is taken to read only text, so the image is left out; if it can see, give it input: ["text", "image"] in models.providers`)
	}
	return t.draft.Check(t.message.forModel())
}
