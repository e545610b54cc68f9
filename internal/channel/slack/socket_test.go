package slack_test

import (
	"context"
	"testing"
	"time"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/channeltest"
	fake "github.com/chela-agent/chela/internal/channel/slack/slacktest"
)

func TestARefreshLosesNothingThatComesOnTheOldSocket(t *testing.T) {
	s, bot := start(t)
	s.Set(func(r *fake.Rules) { r.Retry = time.Hour })
	l := channeltest.Listen(t, bot).Ready()
	s.Warn()
	s.Say(fake.Message{Text: "in between"})
	wantTexts(t, l, "in between")
	s.Wait(channeltest.Context(t), func(l fake.Log) bool { return l.Connections == 2 })
	s.Say(fake.Message{Text: "after"})
	wantTexts(t, l, "after") // The first would have come again had its socket been closed.
	wantAllAcknowledged(t, s)
}

func TestOnlyWhatHoldsNothingIsAcknowledgedBeforeItsTurn(t *testing.T) {
	s, bot := start(t)
	ctx, cancel := context.WithCancel(channeltest.Context(t))
	stored, ended := make(chan struct{}), make(chan error)
	go func() {
		ended <- bot.Listen(ctx, func(error) {}, func(context.Context, channel.Inbound) error {
			<-stored
			return nil
		})
	}()
	s.Say(fake.Message{Text: "slow to store"})
	s.Say(fake.Message{From: fake.Bot, Channel: fake.General, Text: "the bot's own"})
	s.Slash("/openclaw")
	if log := s.Wait(ctx, func(l fake.Log) bool { return len(l.Hints) > 0 }); log.Unacknowledged != 1 {
		t.Errorf("%d events are not acknowledged, want the message alone", log.Unacknowledged)
	}
	close(stored)
	wantAllAcknowledged(t, s)
	cancel()
	if err := <-ended; err != nil {
		t.Error(err)
	}
}

func TestStrikesAreMarkdown(t *testing.T) {
	s, bot := start(t)
	l := channeltest.Listen(t, bot).Ready()
	for text, want := range map[string]string{
		"pay ~500~ 50, ~to Bob~.":     "pay ~~500~~ 50, ~~to Bob~~.",
		"~5 to ~10 in ~/a and ~/b":    "~5 to ~10 in ~/a and ~/b",
		"`~a~` ```\n~b~\n``` a~b~c":   "`~a~` ```\n~b~\n``` a~b~c",
		"~~as it is~~ <http://a/~b~>": "~~as it is~~ http://a/~b~",
	} {
		s.Say(fake.Message{Text: text})
		wantTexts(t, l, want)
	}
}
