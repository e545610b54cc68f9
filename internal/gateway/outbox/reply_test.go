package outbox

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/base/redact"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/adapter"
	"github.com/chela-agent/chela/internal/channel/builtin"
	"github.com/chela-agent/chela/internal/channel/channeltest"
	"github.com/chela-agent/chela/internal/channel/discord/discordtest"
	"github.com/chela-agent/chela/internal/channel/slack/slacktest"
	"github.com/chela-agent/chela/internal/channel/telegram/telegramtest"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/gateway/mailbox"
	"github.com/chela-agent/chela/internal/gateway/queue"
	"github.com/chela-agent/chela/internal/store/storetest"
)

const secret = "sk-0123456789abcdef"

// A screen is what a chat on a fake service shows.
type screen struct {
	posts      []string
	unfinished channeltest.Unfinished
	loud       int // how many previews notified their readers, where the service can avoid that
}

// A place is a chat on a fake service.
type place struct {
	chat channel.Chat
	keys string
	wait func(ctx context.Context, done func(screen) bool)
}

func onTelegram(chat channel.Chat, oldServer bool) func(*testing.T) place {
	return func(t *testing.T) place {
		s := telegramtest.New()
		t.Cleanup(s.Close)
		s.Set(func(r *telegramtest.Rules) { r.NoDrafts = oldServer })
		chat.Service = "telegram"
		return place{chat, fmt.Sprintf("apiRoot: %q, botToken: %q", s.APIRoot, telegramtest.Token), func(ctx context.Context, done func(screen) bool) {
			s.Wait(ctx, func(l telegramtest.Log) bool {
				seen := screen{unfinished: l.Unfinished}
				for _, p := range l.Posts {
					seen.posts = append(seen.posts, p.Text)
				}
				if len(l.Previews) > 0 && l.Previews[0].ID != "" && !l.Previews[0].Silent {
					seen.loud++
				}
				return done(seen)
			})
		}}
	}
}

func onDiscord(t *testing.T) place {
	s := discordtest.New()
	t.Cleanup(s.Close)
	s.Set(func(r *discordtest.Rules) { r.Burst = 20 })
	chat := channel.Chat{Service: "discord", Kind: channel.Room, ID: discordtest.General, Thread: discordtest.Thread}
	return place{chat, fmt.Sprintf("apiRoot: %q, token: %q", s.APIRoot, discordtest.Token), func(ctx context.Context, done func(screen) bool) {
		s.Wait(ctx, func(l discordtest.Log) bool {
			seen := screen{unfinished: l.Unfinished}
			for _, p := range l.Posts {
				seen.posts = append(seen.posts, p.Text)
			}
			if len(l.Previews) > 0 && !l.Previews[0].Silent {
				seen.loud++
			}
			return done(seen)
		})
	}}
}

func onSlack(inThread bool) func(*testing.T) place {
	return func(t *testing.T) place {
		s := slacktest.New()
		t.Cleanup(s.Close)
		s.Set(func(r *slacktest.Rules) { r.Burst = 20 })
		chat := channel.Chat{Service: "slack", Kind: channel.Direct, ID: slacktest.Ann}
		if inThread {
			chat.Thread = s.Say(slacktest.Message{Text: "Plans"})
		}
		keys := fmt.Sprintf("apiRoot: %q, botToken: %q, appToken: %q", s.APIRoot, slacktest.BotToken, slacktest.AppToken)
		return place{chat, keys, func(ctx context.Context, done func(screen) bool) {
			s.Wait(ctx, func(l slacktest.Log) bool {
				seen := screen{unfinished: l.Unfinished}
				for _, p := range l.Posts {
					if p.Thread == chat.Thread {
						seen.posts = append(seen.posts, p.Text)
					}
				}
				return done(seen)
			})
		}}
	}
}

// A replyRig has an outbox at work, with the real adapter of one place.
type replyRig struct {
	*testing.T
	place
	ctx     context.Context
	rt      *agent.Runtime
	channel channel.Channel
	replies *Replies
}

// everywhere runs a test in each kind of chat whose name has none of the words in except.
func everywhere(t *testing.T, keys string, test func(*replyRig), except ...string) {
	t.Parallel()
	ann := channel.Chat{Kind: channel.Direct, ID: telegramtest.Ann}
	for name, open := range map[string]func(*testing.T) place{
		"telegram draft": onTelegram(ann, false), "telegram old server": onTelegram(ann, true),
		"telegram topic": onTelegram(channel.Chat{Kind: channel.Group, ID: telegramtest.Forum, Thread: telegramtest.Topic}, false),
		"discord":        onDiscord, "slack direct": onSlack(false), "slack thread": onSlack(true),
	} {
		if !slices.ContainsFunc(except, func(word string) bool { return strings.Contains(name, word) }) {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(newReplyRig(t, open(t), keys))
			})
		}
	}
}

func newReplyRig(t *testing.T, p place, keys string) *replyRig {
	r, dir, log := &replyRig{T: t, place: p, ctx: channeltest.Context(t)}, t.TempDir(), slog.New(slog.NewTextHandler(t.Output(), nil))
	r.chat.Account = channel.DefaultAccount
	text := fmt.Sprintf("{gateway: {auth: {token: %q}}, channels: {%s: {%s, %s}}}", secret, p.chat.Service, p.keys, keys)
	r.must(os.WriteFile(filepath.Join(dir, "chela.json"), []byte(text), 0o600))
	cfg, err := config.Load(config.Host{Environ: []string{"CHELA_STATE_DIR=" + dir}, Home: dir, Channels: builtin.Services()})
	r.must(err)
	db := storetest.New(t).Open(t, dir)
	r.rt = &agent.Runtime{Config: cfg, Store: db, Mask: redact.New(cfg.Secrets.Values)}
	r.channel = channeltest.Only(t, channel.Accounts(cfg, log))

	jobs := queue.New(db)
	r.replies = &Replies{Writer: mailbox.NewWriter(jobs, time.Now), Channel: func(channel.Chat) channel.Channel { return r.channel }, Log: log}
	sender := &Sender{
		Store: db, Writer: r.replies.Writer, Channel: r.replies.Channel, Now: time.Now, Stats: new(DeliveryStats), Log: log,
		Borrow: func() (*agent.Runtime, func()) { return r.rt, func() {} },
	}
	workers := map[queue.Kind]queue.Worker{
		queue.Delivery: {Step: sender.Step, Concurrency: Concurrency},
		queue.Turn:     {Step: func(context.Context, string) error { return nil }, Concurrency: 1}, // PostgreSQL's queue needs one.
	}
	r.must(jobs.Start(context.WithoutCancel(r.ctx), queue.Options{Gateway: "test", Workers: workers, Log: log}))
	t.Cleanup(func() { r.must(jobs.Stop()) })
	return r
}

func (r *replyRig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *replyRig) begin(ticket int64) *Reply {
	reply, err := r.replies.Begin(r.ctx, Turn{
		Runtime: r.rt, Address: agent.Address{Key: "lane"}, Chat: r.chat, Ticket: ticket, ReplyTo: func(agent.Output, bool) string { return "" },
	})
	r.must(err)
	return reply
}

func (r *replyRig) write(reply *Reply, text string) { reply.Handle(r.ctx, agent.TextDelta{Text: text}) }

func outputs(texts ...string) (all []agent.Output) {
	for _, text := range texts {
		all = append(all, agent.Output{Text: text})
	}
	return all
}

func (r *replyRig) finish(reply *Reply, texts ...string) {
	reply.Handle(r.ctx, agent.MessageEnd{})
	w := r.replies.Writer.Begin()
	reply.Finish(w, outputs(texts...))
	r.must(w.Commit(r.ctx))
}

// crash stops a reply's stream, and leaves all else as it is.
func (r *replyRig) crash(reply *Reply) { reply.stream.End() }

// shows waits until the chat has these messages and then these previews, which are marked by a leading "~".
func (r *replyRig) shows(want ...string) {
	r.Helper()
	var got []string
	r.wait(r.ctx, func(s screen) bool {
		got = slices.Clone(s.posts)
		for _, text := range slices.Sorted(maps.Values(s.unfinished)) {
			got = append(got, "~"+strings.TrimSuffix(text, adapter.Cursor))
		}
		if s.loud > 0 {
			got = append(got, "(a preview notified)")
		}
		return slices.Equal(got, want)
	})
	if !slices.Equal(got, want) {
		r.Fatalf("the chat shows %q, want %q", got, want)
	}
}

func TestAReplyTakesThePlaceOfItsPreview(t *testing.T) {
	everywhere(t, "", func(r *replyRig) {
		reply := r.begin(1)
		r.write(reply, "On")
		r.shows("~On")
		r.write(reply, " it.")
		r.shows("~On it.")
		reply.Handle(r.ctx, agent.MessageEnd{})
		reply.Forward(r.ctx, outputs("On it."))
		r.shows("On it.")
		r.write(reply, "See [the list](https://e.exa")
		r.shows("On it.", "~See the list")
		r.finish(reply, "On it.", "Done.")
		r.shows("On it.", "Done.")
		if found, err := r.rt.Store.Memos().Recall(r.ctx, progressPrefix+"lane", new(progress)); found || err != nil {
			r.Errorf("the turn's progress is still stored: %v", err)
		}
	})
}

func TestALongReplyArrivesWholeAndInOrder(t *testing.T) {
	everywhere(t, "textChunkLimit: 20", func(r *replyRig) {
		reply := r.begin(1)
		r.write(reply, "A first paragraph.\n\nA second paragraph")
		r.shows("~A first paragraph.", "~A second paragraph")
		r.finish(reply, "A first paragraph.\n\nA second paragraph.\n\nA third.")
		r.shows("A first paragraph.", "A second paragraph.", "A third.")
	}, "draft")
}

func TestNoPartOfASecretIsShown(t *testing.T) {
	everywhere(t, "", func(r *replyRig) {
		reply := r.begin(1)
		r.write(reply, "Not "+secret+" but "+secret[:12])
		r.shows("~Not " + redact.Mask + " but")
		r.finish(reply, "It is "+secret)
		r.shows("It is " + redact.Mask)
	})
}

func TestARetractedMessageLeavesNothing(t *testing.T) {
	everywhere(t, "", func(r *replyRig) {
		reply := r.begin(1)
		r.write(reply, "From a model that fails")
		r.shows("~From a model that fails")
		reply.Handle(r.ctx, agent.MessageRestart{})
		r.shows()
		r.write(reply, "From another")
		r.shows("~From another")
		r.finish(reply, "From another.")
		r.shows("From another.")
	})
}

func TestEachWayOfEndingEarlyRemovesThePreview(t *testing.T) {
	for name, end := range map[string]func(*replyRig, *Reply){
		"stopped":   func(r *replyRig, reply *Reply) { r.finish(reply) },
		"suspended": func(r *replyRig, reply *Reply) { reply.Abandon(r.ctx) },
		"resumed":   func(r *replyRig, reply *Reply) { r.crash(reply); r.begin(1) },
		"never resumed": func(r *replyRig, reply *Reply) {
			r.crash(reply)
			r.must(DiscardAbandoned(r.ctx, r.rt.Store, r.replies.Writer))
		},
	} {
		t.Run(name, func(t *testing.T) {
			everywhere(t, "", func(r *replyRig) {
				reply := r.begin(1)
				r.write(reply, "Half")
				r.shows("~Half")
				end(r, reply)
				r.shows()
			}, "draft")
		})
	}
}

func TestAPreviewIsFoundAfterACrashThatLostItsID(t *testing.T) {
	everywhere(t, "", func(r *replyRig) {
		r.must(r.channel.Send(r.ctx, channel.Outbound{Chat: r.chat, Text: "Earlier."}))
		p := channel.Preview{Chat: r.chat}
		r.must(r.begin(1).ledger.Keep(r.ctx, []channel.Preview{p}))
		_, err := r.channel.(channel.Previewer).ShowPreview(r.ctx, p, "Half")
		r.must(err)
		r.shows("Earlier.", "~Half")
		r.begin(1)
		r.shows("Earlier.")
	}, "telegram")
}

func TestAReplyArrivesThoughItsPreviewWasDeleted(t *testing.T) {
	everywhere(t, "", func(r *replyRig) {
		reply := r.begin(1)
		r.write(reply, "Half")
		r.shows("~Half")
		r.must(r.channel.(channel.Previewer).RemovePreview(r.ctx, reply.stream.End().Previews[0]))
		r.finish(reply, "Whole.")
		r.shows("Whole.")
	}, "draft")
}

func TestAResumedTurnRepeatsNothingAndTheNextTurnMay(t *testing.T) {
	everywhere(t, "", func(r *replyRig) {
		r.begin(1).Forward(r.ctx, outputs("Tick.", "Tick."))
		reply := r.begin(1)
		reply.Forward(r.ctx, outputs("Tick.", "Tick.", "Tick."))
		r.finish(reply, "Tick.", "Tick.", "Tick.\n\nUsage: 1 in")
		r.shows("Tick.", "Tick.", "Tick.", "Usage: 1 in")
		r.begin(2).Forward(r.ctx, outputs("Tock."))
		r.finish(r.begin(3), "Tock.")
		r.shows("Tick.", "Tick.", "Tick.", "Usage: 1 in", "Tock.", "Tock.")
	}, "telegram", "slack")
}

func TestBlockModeShowsWholeParagraphs(t *testing.T) {
	everywhere(t, `streaming: {mode: "block"}`, func(r *replyRig) {
		reply := r.begin(1)
		r.write(reply, "One.\n\nTw")
		r.shows("~One.")
		r.finish(reply, "One.\n\nTwo.")
		r.shows("One.\n\nTwo.")
	}, "telegram", "slack")
}
