// Package meter plays scripted days of conversation through any agent runtime
// and reports what a provider would bill for its input. It shares no code with
// chela, so that a change to chela cannot move the yardstick.
// docs/performance.md has the method.
package meter

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"time"
)

// An API is a wire format, under its name in the config.
type API string

// The wire formats that the provider speaks.
const (
	Anthropic API = "anthropic-messages"
	OpenAI    API = "openai-completions"
)

// A Day determines a workspace and the conversation in it.
type Day struct {
	Seed   uint64
	Turns  int // user messages in a day
	Skills int
	Memory int // characters in MEMORY.md

	Days      int  // that the one conversation lasts; zero is one
	Irregular bool // Turns is only the mean, and the hours and pauses vary widely
	Still     bool // MEMORY.md does not grow
}

// StandardDay has the sizes at which peers were measured.
func StandardDay(seed uint64) Day { return Day{Seed: seed, Turns: 40, Skills: 30, Memory: 6000} }

// Options say which day to play, and through what.
type Options struct {
	Day
	API   API
	Cache Cache  // "" is the usual one for API
	Model string // its id in the config; "" is one that has Cache
	// Window is the model's context window; zero is 200,000.
	Window int
	// Command runs one turn, in the scratch home, with MESSAGE and METER_NOW in
	// its environment. Empty plays the bare client.
	Command []string
	// Tick does what is due between turns, and prints {"next": TIME}. It runs after each turn, and again at each time that it names.
	Tick        []string
	Retention   string // cacheRetention in the config; "" leaves it unset
	NoHeartbeat bool   // turns heartbeats off in the config, which makes a long run several times quicker
	Config      string // more members for the config, each with its comma
	GNUTime     string // from [FindGNUTime]; "" leaves memory unmeasured
	TLS         bool   // serves the provider over TLS, and names its root in SSL_CERT_FILE
	Keep        string // a new folder in which to keep the home and every request
}

func (o Options) check() error {
	switch {
	case o.API != Anthropic && o.API != OpenAI:
		return fmt.Errorf("the wire format is %q, not %s or %s", o.API, Anthropic, OpenAI)
	case o.Turns < 1 || o.Skills < 0 || o.Memory < 0 || o.Days < 0 || o.Window < 0:
		return errors.New("a day needs at least one turn, and no size below zero")
	case o.Days > 1 && o.Turns < leastDailyTurns:
		return fmt.Errorf("several days need at least %d turns each", leastDailyTurns)
	}
	return o.cache().check(o.API)
}

// Play plays one conversation. Several may run at once, at the cost of their times.
func Play(ctx context.Context, o Options) (Report, error) {
	if err := o.check(); err != nil {
		return Report{}, err
	}
	s := newScript(o.Day)
	p := newProvider(o.cache(), s.rules())
	if len(o.Command) == 0 {
		return playBare(s, p.biller), nil
	}
	dir, err := newScratch(o.Keep)
	if err != nil {
		return Report{}, err
	}
	if o.Keep != "" {
		p.keep = dir.keepRequest
	}
	report, err := playCommand(ctx, o, s, p, dir)
	if o.Keep == "" {
		err = errors.Join(err, dir.remove())
	}
	return report, err
}

func playCommand(ctx context.Context, o Options, s script, p *provider, dir scratch) (Report, error) {
	server := httptest.NewUnstartedServer(p)
	defer server.Close()
	if !o.TLS {
		server.Start()
	} else if err := startTLS(server, dir.rootsFile()); err != nil {
		return Report{}, err
	}
	if err := dir.populate(s, o, server.URL); err != nil {
		return Report{}, err
	}
	run := runner{command: o.Command, tickCommand: o.Tick, gnuTime: o.GNUTime, dir: dir, api: o.API, url: server.URL, tls: o.TLS}
	score := newScorer(s)
	for i, t := range s.turns {
		if i > 0 && len(o.Tick) > 0 {
			if err := playPause(ctx, run, p, s.turns[i-1].at, t.at); err != nil {
				return Report{}, fmt.Errorf("the tick before turn %d: %w", i+1, err)
			}
		}
		if err := dir.remember(t.remember); err != nil {
			return Report{}, err
		}
		p.begin(t)
		process, err := run.turn(ctx, t)
		if err != nil {
			return Report{}, fmt.Errorf("turn %d: %w", i+1, err)
		}
		score.add(playedTurn{p.end(), process})
	}
	return score.report(), nil
}

// playPause ticks at the start of a pause, and again at each time that a tick names before its end.
func playPause(ctx context.Context, run runner, p *provider, now, end time.Time) error {
	for now.Before(end) {
		p.setClock(now)
		next, err := run.tick(ctx, now)
		if err != nil || next.IsZero() {
			return err
		}
		now = now.Add(max(next.Sub(now).Round(time.Second), time.Second))
	}
	return nil
}
