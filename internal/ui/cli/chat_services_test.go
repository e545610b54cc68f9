package cli_test

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/chela-agent/chela/internal/channel/discord/discordtest"
	"github.com/chela-agent/chela/internal/channel/slack/slacktest"
	"github.com/chela-agent/chela/internal/channel/telegram/telegramtest"
)

// when returns text if it applies, and else "", which is each fake's default.
func when(applies bool, text string) string {
	if applies {
		return text
	}
	return ""
}

func showPost(place, text, fileName, fileData string) string {
	return place + ": " + text + when(fileName != "", "file "+fileName+": "+fileData)
}

type telegramService struct{ *telegramtest.Server }

func newTelegram() chatService { return telegramService{telegramtest.New()} }

func (s telegramService) facts() (name, account, ann, bob string) {
	account = fmt.Sprintf(`apiRoot: %q, botToken: %q, groupAllowFrom: ["*"], groups: {%q: {}}`, s.APIRoot, telegramtest.Token, telegramtest.Forum)
	return "telegram", account, telegramtest.Ann, telegramtest.Bob
}

func (s telegramService) say(m chatMessage) string {
	said := telegramtest.Message{
		From: when(m.bob, telegramtest.Bob), Chat: when(m.group || m.thread, telegramtest.Forum), Topic: when(m.thread, telegramtest.Topic),
		Text: when(m.mention, "@"+telegramtest.BotName+" ") + m.text,
	}
	if m.image != "" {
		said.File = &telegramtest.File{Data: m.image}
	}
	if m.fileName != "" {
		said.File = &telegramtest.File{Name: m.fileName, Data: m.file}
	}
	return s.Say(said)
}

func (s telegramService) posts(ctx context.Context, n int) (shown []string) {
	places := map[string]string{telegramtest.Ann: "ann", telegramtest.Bob: "bob", telegramtest.Forum: "group", telegramtest.Topic: "thread"}
	for _, p := range s.Wait(ctx, func(l telegramtest.Log) bool { return len(l.Posts) >= n }).Posts {
		shown = append(shown, showPost(places[cmp.Or(p.Topic, p.Chat)], cmp.Or(p.HTML, p.Text), p.FileName, p.FileData))
	}
	return shown
}

func (s telegramService) throttle() {
	s.Set(func(r *telegramtest.Rules) { r.Burst, r.Window = 1, time.Second })
}

type discordService struct{ *discordtest.Server }

func newDiscord() chatService {
	s := discordtest.New()
	s.Set(func(r *discordtest.Rules) { r.Burst = 20 })
	return discordService{s}
}

func (s discordService) facts() (name, account, ann, bob string) {
	account = fmt.Sprintf(`apiRoot: %q, token: %q, guilds: {%q: {}}`, s.APIRoot, discordtest.Token, discordtest.Guild)
	return "discord", account, discordtest.Ann, discordtest.Bob
}

func (s discordService) say(m chatMessage) string {
	said := discordtest.Message{
		From: when(m.bob, discordtest.Bob), Channel: when(m.group, discordtest.General) + when(m.thread, discordtest.Thread),
		Text: when(m.mention, "<@"+discordtest.Bot+"> ") + m.text,
	}
	if m.image != "" {
		said.Files = []discordtest.File{{Name: "a.gif", Type: "image/gif", Data: m.image}}
	}
	if m.fileName != "" {
		said.Files = []discordtest.File{{Name: m.fileName, Data: m.file}}
	}
	return s.Say(said)
}

func (s discordService) posts(ctx context.Context, n int) (shown []string) {
	places := map[string]string{
		discordtest.DM(discordtest.Ann): "ann", discordtest.DM(discordtest.Bob): "bob", discordtest.General: "group", discordtest.Thread: "thread",
	}
	for _, p := range s.Wait(ctx, func(l discordtest.Log) bool { return len(l.Posts) >= n }).Posts {
		shown = append(shown, showPost(places[p.Channel], p.Text, p.FileName, p.FileData))
	}
	return shown
}

// throttle adds 429s, one for the sign of typing, since the bot keeps a limit that Discord announces.
func (s discordService) throttle() {
	s.Set(func(r *discordtest.Rules) { r.Burst, r.Window = 1, time.Second })
	s.RateLimit(time.Second)
	s.RateLimit(time.Second)
}

type slackService struct {
	*slacktest.Server
	thread string
}

func newSlack() chatService {
	s := slacktest.New()
	s.Set(func(r *slacktest.Rules) { r.Burst = 20 })
	return &slackService{Server: s}
}

func (s *slackService) facts() (name, account, ann, bob string) {
	account = fmt.Sprintf(`apiRoot: %q, botToken: %q, appToken: %q, channels: {"#general": {}}`, s.APIRoot, slacktest.BotToken, slacktest.AppToken)
	return "slack", account, slacktest.Ann, slacktest.Bob
}

func (s *slackService) say(m chatMessage) string {
	if m.thread && s.thread == "" {
		s.thread = s.Say(slacktest.Message{Channel: slacktest.General, Text: "Plans"})
	}
	said := slacktest.Message{
		From: when(m.bob, slacktest.Bob), Channel: when(m.group || m.thread, slacktest.General), Thread: when(m.thread, s.thread),
		Text: when(m.mention, "<@"+slacktest.Bot+"> ") + m.text,
	}
	if m.image != "" {
		said.Files = []slacktest.File{{Name: "a.gif", Type: "image/gif", Data: m.image}}
	}
	if m.fileName != "" {
		said.Files = []slacktest.File{{Name: m.fileName, Data: m.file}}
	}
	return s.Say(said)
}

func (s *slackService) posts(ctx context.Context, n int) (shown []string) {
	places := map[string]string{slacktest.DM(slacktest.Ann): "ann", slacktest.DM(slacktest.Bob): "bob", slacktest.General: "group"}
	for _, p := range s.Wait(ctx, func(l slacktest.Log) bool { return len(l.Posts) >= n }).Posts {
		shown = append(shown, showPost(cmp.Or(when(p.Thread != "", "thread"), places[p.Channel]), p.Text, p.FileName, p.FileData))
	}
	return shown
}

func (s *slackService) throttle() {
	s.Set(func(r *slacktest.Rules) { r.Burst, r.Window = 1, time.Second })
}
