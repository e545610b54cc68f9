package preview_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/chela-agent/chela/internal/base/timespan"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/gateway/preview"
)

// A service plays a chat service and the ledger, in a bubble of fake time. It splits text at "¶".
type service struct {
	channel.Channel
	*testing.T
	began           time.Time
	pacer           preview.Pacer
	drafts, needsID bool

	mu      sync.Mutex
	calls   []string // each with its time
	kept    []string // the ids at each call of Keep
	faults  []error
	owed    bool
	latency time.Duration
	lastID  int
}

func run(t *testing.T, test func(*service)) {
	synctest.Test(t, func(t *testing.T) { test(&service{T: t, began: time.Now()}) })
}

func (s *service) start(chat, text string) *preview.Stream {
	stream := preview.Start(s.Context(), preview.Options{
		Channel: s, Chat: channel.Chat{ID: chat}, Visible: func(text string) string { return text },
		Ledger: s, Pacer: &s.pacer, Log: slog.New(slog.DiscardHandler),
	})
	stream.Show(text)
	return stream
}

func (s *service) pass(d time.Duration) {
	timespan.Wait(s.Context(), d)
	synctest.Wait()
}

func (s *service) set(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

func (s *service) want(calls ...string) {
	s.Helper()
	if !slices.Equal(s.calls, calls) {
		s.Errorf("calls = %q\nwant    %q", s.calls, calls)
	}
}

func (s *service) request(ctx context.Context, call string) (err error) {
	s.set(func() {
		s.calls = append(s.calls, fmt.Sprint(time.Since(s.began), " ", call))
		if len(s.faults) > 0 {
			err, s.faults = s.faults[0], s.faults[1:]
		}
	})
	if s.latency > 0 && !timespan.Wait(ctx, s.latency) {
		return &channel.Error{Message: "cancelled"}
	}
	return err
}

func (s *service) Split(markdown string) []string {
	return strings.FieldsFunc(markdown, func(r rune) bool { return r == '¶' })
}

func (s *service) PreviewLimits(channel.Chat) channel.PreviewLimits {
	return channel.PreviewLimits{Chat: time.Second, Account: time.Second / 2, NeedsID: s.needsID}
}

func (s *service) ShowPreview(ctx context.Context, p channel.Preview, markdown string) (id string, err error) {
	if p.ID != "" {
		return p.ID, s.request(ctx, "edit "+p.ID+": "+markdown)
	}
	s.set(func() {
		s.lastID++
		id = strconv.Itoa(s.lastID)
	})
	return id, s.request(ctx, "post: "+markdown)
}

func (s *service) RemovePreview(context.Context, channel.Preview) error {
	return errors.New("that is the outbox's work")
}

func (s *service) DraftLife(channel.Chat) time.Duration {
	if s.drafts {
		return 30 * time.Second
	}
	return 0
}

func (s *service) ShowDraft(ctx context.Context, _ channel.Chat, _ int, markdown string) error {
	return s.request(ctx, "draft: "+markdown)
}

func (s *service) MayShow(context.Context) (free bool, _ error) {
	s.set(func() { free = !s.owed })
	return free, nil
}

func (s *service) Keep(_ context.Context, previews []channel.Preview) error {
	s.set(func() { s.kept = append(s.kept, ids(previews)) })
	return nil
}

func ids(previews []channel.Preview) (list string) {
	for _, p := range previews {
		list += "#" + p.ID
	}
	return list
}

func TestAMessageThatArrivesAtOnceHasNoPreview(t *testing.T) {
	run(t, func(s *service) {
		stream := s.start("a", "Hello.")
		s.pass(10 * time.Millisecond)
		stream.Hold()
		s.pass(time.Minute)
		if left := stream.End(); len(left.Previews)+len(s.kept) > 0 {
			s.Errorf("it left %v, and stored %q", left, s.kept)
		}
		s.want()
	})
}

func TestAPreviewStartsAtOnceAndThenKeepsItsPace(t *testing.T) {
	run(t, func(s *service) {
		stream := s.start("a", "**0")
		for n := 1; n <= 25; n++ {
			s.pass(100 * time.Millisecond)
			stream.Show(fmt.Sprint("**", n))
		}
		s.pass(time.Minute)
		s.want("30ms post: **0**", "430ms edit 1: **4**", "1.03s edit 1: **10**", "2.03s edit 1: **20**", "3.03s edit 1: **25**")
		if left := stream.End(); ids(left.Previews) != "#1" || left.Unsettled || !slices.Equal(s.kept, []string{"#", "#1"}) {
			s.Errorf("it left %v, and stored %q", left, s.kept)
		}
	})
}

func TestAPreviewThatACrashCouldLoseHasNoTextUntilItsIDIsStored(t *testing.T) {
	run(t, func(s *service) {
		s.needsID = true
		stream := s.start("a", "Half")
		s.pass(time.Second)
		stream.End()
		s.want("30ms post: …", "30ms edit 1: Half")
	})
}

func TestChatsShareTheirAccountsLimit(t *testing.T) {
	run(t, func(s *service) {
		var streams []*preview.Stream
		for chat := range 10 {
			streams = append(streams, s.start(strconv.Itoa(chat), "x"))
		}
		s.pass(50 * time.Millisecond)
		if len(s.calls) != 10 {
			s.Errorf("some chats wait for their first text: %q", s.calls)
		}
		for n := range 600 {
			for _, stream := range streams {
				stream.Show(strconv.Itoa(n))
			}
			s.pass(100 * time.Millisecond)
		}
		for _, stream := range streams {
			stream.End()
		}
		if n := len(s.calls); n < 110 || n > 125 {
			s.Errorf("%d requests in a minute, want about 120", n)
		}
	})
}

func TestALongMessageGoesOnInFurtherPreviewsButInOneDraft(t *testing.T) {
	for drafts, want := range map[bool][]string{
		false: {"30ms post: one", "1.03s edit 1: one more", "1.43s post: two"},
		true:  {"30ms draft: one", "1.03s draft: two"},
	} {
		run(t, func(s *service) {
			s.drafts = drafts
			stream := s.start("a", "one")
			s.pass(time.Second)
			stream.Show("one more¶two")
			s.pass(5 * time.Second)
			stream.End()
			s.want(want...)
		})
	}
}

func TestAPreviewWaitsForWhatTheChatIsOwed(t *testing.T) {
	run(t, func(s *service) {
		s.owed = true
		stream := s.start("a", "Next")
		s.pass(90 * time.Millisecond)
		s.set(func() { s.owed = false })
		s.pass(time.Second)
		stream.End()
		s.want("100ms post: Next")
	})
}

func TestADraftIsRenewedAndIsBlankedWhenRetracted(t *testing.T) {
	run(t, func(s *service) {
		s.drafts = true
		stream := s.start("a", "Writing")
		s.pass(30 * time.Second)
		if left := stream.Retract(s.Context()); len(left.Previews)+len(s.kept) > 0 {
			s.Errorf("it left %v, and stored %q", left, s.kept)
		}
		s.want("30ms draft: Writing", "20.06s draft: Writing", "30s draft: ")
	})
}

func TestFailures(t *testing.T) {
	limited, refused, lost := &channel.Error{RetryAfter: 7 * time.Second}, &channel.Error{Permanent: true}, &channel.Error{}
	for name, c := range map[string]struct {
		drafts    bool
		faults    []error
		calls     []string
		left      string
		unsettled bool
	}{
		"a rate limit is waited out":     {faults: []error{limited}, calls: []string{"30ms post: a", "8.03s post: ab"}, left: "#2"},
		"a refused post ends it":         {faults: []error{refused}, calls: []string{"30ms post: a"}},
		"a lost post is never repeated":  {faults: []error{lost}, calls: []string{"30ms post: a"}, left: "#"},
		"a refused edit ends it":         {faults: []error{nil, refused}, calls: []string{"30ms post: a", "1.03s edit 1: ab"}, left: "#1"},
		"a refused draft becomes a post": {drafts: true, faults: []error{refused}, calls: []string{"30ms draft: a", "30ms post: a", "1.03s edit 1: ab"}, left: "#1"},
		"a lost edit is tried again": {
			faults: []error{nil, lost, lost, lost}, left: "#1", unsettled: true,
			calls: []string{"30ms post: a", "1.03s edit 1: ab", "1.43s edit 1: ab", "2.03s edit 1: ab"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, func(s *service) {
				s.drafts, s.faults = c.drafts, c.faults
				stream := s.start("a", "a")
				s.pass(time.Second)
				stream.Show("ab")
				s.pass(15 * time.Second)
				if left := stream.End(); ids(left.Previews) != c.left || left.Unsettled != c.unsettled {
					s.Errorf("it left %+v", left)
				}
				s.want(c.calls...)
			})
		})
	}
}

func TestTheEndWaitsForARequestButNotForLong(t *testing.T) {
	for latency, want := range map[time.Duration]string{time.Second: "1.03s #1", time.Hour: "3.1s #"} {
		run(t, func(s *service) {
			s.latency = latency
			stream := s.start("a", "a")
			s.pass(100 * time.Millisecond)
			left := stream.End()
			if got := fmt.Sprint(time.Since(s.began), " ", ids(left.Previews)); got != want {
				s.Errorf("the end came at %s, want %s", got, want)
			}
		})
	}
}

func TestAServiceWithoutPreviewsHasNoStream(t *testing.T) {
	stream := preview.Start(t.Context(), preview.Options{Channel: struct{ channel.Channel }{}})
	stream.Show("a")
	stream.Hold()
	if left := stream.End(); stream != nil || left.Previews != nil {
		t.Errorf("stream = %v, and it left %v", stream, left)
	}
}
