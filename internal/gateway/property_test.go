package gateway_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/gateway/cron"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/testutil/property"
	"github.com/chela-agent/chela/llm"
)

// A world is a household whose model and chat service answer by themselves, each item as its fate says.
type world struct {
	*household
	mu    sync.Mutex
	items map[string]*item // by the token that is in all text about it
	sent  []channel.Outbound
	// hiccups is how many more sends fail for the moment, and blocked a chat that takes nothing.
	hiccups int
	blocked string
}

// An item is a message or a job that the gateway has accepted.
type item struct {
	chat string
	job  string // its id, for a job
	fate string // what the model does with it
	// failed says that a turn with it in the last message got no answer.
	failed bool
}

var token = regexp.MustCompile(`item\d+\.`)

// openTokens returns those of the latest message, and of any that it steers and that still have no answer.
func openTokens(messages []llm.Message) (tokens []string) {
	for _, m := range slices.Backward(messages) {
		if m.Role == llm.Assistant && len(m.Calls) == 0 && tokens != nil {
			break
		}
		if m.Role != llm.User || strings.Contains(m.Text, "<chela:retry>") {
			continue
		}
		tokens = append(tokens, token.FindAllString(m.Text, -1)...)
		if !strings.Contains(m.Text, "while you were at work") {
			break
		}
	}
	return tokens
}

// answer plays the model. A reply has the tokens of all that it answers, and so has an error.
func (w *world) answer(q question) {
	w.mu.Lock()
	defer w.mu.Unlock()
	tokens := openTokens(q.Messages)
	text, fate := "re "+strings.Join(tokens, " "), w.items[tokens[0]].fate
	switch {
	case fate == "answers":
		q.say(text)
	case fate == "answers at length":
		q.say("First.|" + text + "|poison")
	case fate == "is refused":
		q.say(text + " poison")
	case fate == "uses the tool" && q.Messages[len(q.Messages)-1].Role == llm.User:
		q.call("message", `{"action":"send","message":"`+text+`"}`)
	case fate == "uses the tool" && strings.HasPrefix(q.last(), "Sent."):
		q.say("NO_REPLY")
	case fate == "uses the tool":
		q.say(text)
	default:
		for _, token := range tokens {
			w.items[token].failed = true
		}
		q.answer <- map[string]move{"is down": modelDown, "panics": {panics: true}, "is blank": {}}[fate]
	}
}

func (w *world) beforeSend(_ context.Context, out channel.Outbound) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case w.hiccups > 0:
		w.hiccups--
		return &channel.Error{Message: "hiccup", Permanent: w.hiccups%2 == 0, Unauthorized: w.hiccups%2 == 0, RetryAfter: time.Millisecond}
	case out.Chat.ID == w.blocked || strings.Contains(out.Text, "poison"):
		return &channel.Error{Message: "refused", Permanent: true}
	}
	w.sent = append(w.sent, out)
	return nil
}

func (w *world) change(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
}

func (w *world) newItem(random *rand.Rand, chat int) (string, *item) {
	fates := []string{"answers", "answers", "answers at length", "is refused", "uses the tool", "is down", "panics", "is blank"}
	name, it := fmt.Sprintf("item%d.", len(w.items)), &item{chat: strconv.Itoa(chat), fate: fates[random.IntN(len(fates))]}
	w.change(func() { w.items[name] = it })
	return name, it
}

func (w *world) step(random *rand.Rand) {
	chat := []int{1, 2, -5}[random.IntN(3)]
	switch random.IntN(8) {
	case 0, 1, 2:
		name, _ := w.newItem(random, chat)
		w.send(chat, max(chat, 1), "@bot "+name)
	case 3:
		patch := cron.Patch{Name: "Job", Schedule: cron.Schedule{At: "1m"}}
		if random.IntN(2) == 0 {
			chat = 1
		}
		name, it := w.newItem(random, chat)
		if patch.Payload.Text = name; chat != 1 {
			patch.Payload, patch.Delivery = cron.Payload{Message: name}, cron.Delivery{Channel: "telegram", To: it.chat}
		}
		job, err := w.jobs().Add(w.Context(), patch)
		w.must(err)
		w.change(func() { it.job = job.ID })
	case 4:
		w.pass(time.Duration(random.IntN(120)) * time.Second)
	case 5:
		w.change(func() { w.hiccups = random.IntN(5) })
	case 6:
		w.change(func() { w.blocked = []string{"", strconv.Itoa(chat)}[random.IntN(2)] })
	case 7:
		w.stop()
		w.start()
	}
}

// drain waits until nothing is owed.
func (w *world) drain() {
	for late := time.After(time.Minute); ; {
		turns, deliveries, err := w.gateway.Runtime.Store.Mailboxes().Owed(w.Context())
		if w.must(err); len(turns)+len(deliveries) == 0 {
			return
		}
		select {
		case <-late:
			w.Fatalf("still owed: %v %v", turns, deliveries)
		case <-time.After(time.Millisecond):
		}
	}
}

// check requires each item to have been delivered or reported, and no job to be "ok" otherwise.
func (w *world) check() {
	problems, err := w.gateway.Runtime.Store.Notices().Problems(w.Context(), time.Time{})
	w.must(err)
	got := func(chat, text string) bool {
		return slices.ContainsFunc(w.sent, func(out channel.Outbound) bool {
			return out.Chat.ID == chat && strings.Contains(out.Text, text)
		})
	}
	// A report counts if the owner's chat has got it, with its quote or without.
	reported := func(parts ...string) bool {
		return slices.ContainsFunc(problems, func(n store.Notice) bool {
			lacks := func(part string) bool { return !strings.Contains(n.String(), part) }
			return !slices.ContainsFunc(parts, lacks) && got("1", n.Text)
		})
	}
	for name, it := range w.items {
		delivered := got(it.chat, name)
		chatWasTold := it.job == "" && (got(it.chat, "⚠️") || reported("chat "+it.chat+":", "\n\n⚠️"))
		givenUp := got(it.chat, "given up") || reported("given up")
		if !delivered && !reported(name) && (!chatWasTold || !it.failed && !givenUp) {
			w.Errorf("%s %+v was neither delivered nor reported", name, *it)
		}
		if it.job == "" {
			continue
		}
		if runs := w.statuses(it.job); len(runs) != 1 || runs[0] == cron.Sending || runs[0] == cron.OK && !delivered {
			w.Errorf("%s %+v has the runs %v; delivered: %v", name, *it, runs, delivered)
		}
	}
}

// Whatever the model and the service do, and wherever the gateway is restarted, all that was accepted is delivered or reported.
func TestEverythingAcceptedIsDeliveredOrReported(t *testing.T) {
	for seed := range property.Seeds(12) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			w := &world{household: newHousehold(t, ""), items: map[string]*item{}}
			w.chat.before.Store(new(w.beforeSend))
			go func() {
				for {
					select {
					case q := <-w.requests:
						w.answer(q)
					case <-w.chat.sent:
					case <-t.Context().Done():
						return
					}
				}
			}()
			random := rand.New(rand.NewPCG(seed, 0))
			for range 40 {
				w.step(random)
				if random.IntN(4) == 0 {
					w.drain()
				}
			}
			w.pass(time.Hour)
			w.drain()
			w.change(func() { w.hiccups, w.blocked = 0, "" })
			w.send(1, 1, "/whoami")
			w.drain()
			w.stop()
			w.start()
			w.change(w.check)
		})
	}
}
