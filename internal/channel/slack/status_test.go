package slack_test

import (
	"context"
	"slices"
	"testing"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/channeltest"
	fake "github.com/chela-agent/chela/internal/channel/slack/slacktest"
)

func TestAnAgentAppShowsItsWorkInTheThreadsSession(t *testing.T) {
	s, bot := start(t)
	s.Set(func(r *fake.Rules) { r.Agent = true })
	thread := channel.Chat{Kind: channel.Room, ID: fake.General, Thread: s.Say(fake.Message{Channel: fake.General, Text: "hi"})}
	turn, end := context.WithCancel(t.Context())
	check(t, bot.Typing(turn, thread))
	end()
	place := fake.General + "/" + thread.Thread + "/"
	got := s.Wait(channeltest.Context(t), func(l fake.Log) bool { return len(l.Statuses) >= 2 }).Statuses
	if want := []string{place + "processing", place + "active"}; !slices.Equal(got, want) {
		t.Errorf("statuses = %q, want %q", got, want)
	}
}
