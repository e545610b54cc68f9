package cli_test

import (
	"context"
	"fmt"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/chela-agent/chela/internal/channel/discord/discordtest"
	"github.com/chela-agent/chela/internal/channel/slack/slacktest"
	"github.com/chela-agent/chela/internal/channel/telegram/telegramtest"
)

// A buttonService is the part of a fake that has buttons.
type buttonService interface {
	// buttons returns what presses each button of the latest message that has any, by its label.
	buttons() map[string]func(bob bool)
	// edited returns the texts of the bot's edits, once there are n or ctx ends.
	edited(ctx context.Context, n int) []string
	// pressReplies returns what pressers were told, leaving out empty answers, once there are n or ctx ends.
	pressReplies(ctx context.Context, n int) []string
}

// press waits for a reply only if the script says "told", since not every service can show that there is none.
func (c *chatReader) press(ts *testscript.TestScript, w *words) {
	label := w.next()
	bob := label == "bob"
	if bob {
		label = w.next()
	}
	if shown := c.buttons(); len(shown) > 0 {
		c.pressers = shown
	}
	if c.pressers[label] == nil {
		ts.Fatalf("there is no button %q", label)
	}
	c.pressers[label](bob)
	if w.more() && w.next() == "told" {
		printNext(ts, &c.presses, c.pressReplies)
	}
}

func (c *chatReader) nextEdit(ts *testscript.TestScript) { printNext(ts, &c.edits, c.edited) }

func printNext(ts *testscript.TestScript, read *int, await func(context.Context, int) []string) {
	ctx, cancel := context.WithTimeout(context.Background(), waitLimit)
	defer cancel()
	texts := await(ctx, *read+1)
	if len(texts) == *read {
		ts.Fatalf("nothing more came")
	}
	fmt.Fprint(ts.Stdout(), line(texts[*read]))
	*read++
}

func nonEmpty(texts []string) (kept []string) {
	for _, text := range texts {
		if text != "" {
			kept = append(kept, text)
		}
	}
	return kept
}

func (s telegramService) buttons() map[string]func(bool) {
	pressers := map[string]func(bool){}
	for _, p := range s.Log().Posts {
		for _, b := range s.Keyboard(p.ID) {
			pressers[b.Label] = func(bob bool) { s.Press(when(bob, telegramtest.Bob), p.ID, b.Data) }
		}
	}
	return pressers
}

func (s telegramService) edited(ctx context.Context, n int) (texts []string) {
	for _, p := range s.Wait(ctx, func(l telegramtest.Log) bool { return len(l.Edits) >= n }).Edits {
		texts = append(texts, p.Text)
	}
	return texts
}

func (s telegramService) pressReplies(ctx context.Context, n int) []string {
	return nonEmpty(s.Wait(ctx, func(l telegramtest.Log) bool { return len(nonEmpty(l.PressReplies)) >= n }).PressReplies)
}

func (s discordService) buttons() map[string]func(bool) {
	pressers := map[string]func(bool){}
	id, buttons := s.LastButtons()
	for _, b := range buttons {
		pressers[b.Label] = func(bob bool) { s.Press(when(bob, discordtest.Bob), id, b.CustomID) }
	}
	return pressers
}

func (s discordService) edited(ctx context.Context, n int) (texts []string) {
	for _, p := range s.Wait(ctx, func(l discordtest.Log) bool { return len(l.Edits) >= n }).Edits {
		texts = append(texts, p.Text)
	}
	return texts
}

func (s discordService) pressReplies(ctx context.Context, n int) []string {
	return nonEmpty(s.Wait(ctx, func(l discordtest.Log) bool { return len(nonEmpty(l.PressReplies)) >= n }).PressReplies)
}

func (s *slackService) buttons() map[string]func(bool) {
	pressers := map[string]func(bool){}
	id, buttons := s.LastButtons()
	for _, b := range buttons {
		pressers[b.Label] = func(bob bool) { s.Press(when(bob, slacktest.Bob), id, b) }
	}
	return pressers
}

func (s *slackService) edited(ctx context.Context, n int) (texts []string) {
	for _, p := range s.Wait(ctx, func(l slacktest.Log) bool { return len(l.Edits) >= n }).Edits {
		texts = append(texts, p.Text)
	}
	return texts
}

func (s *slackService) pressReplies(ctx context.Context, n int) []string {
	return s.Wait(ctx, func(l slacktest.Log) bool { return len(l.PressReplies) >= n }).PressReplies
}
