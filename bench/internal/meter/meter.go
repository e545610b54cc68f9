// Package meter plays a scripted day of conversation through any agent runtime
// and reports what a provider would bill for its input. It shares no code with
// chela, so that a change to chela cannot move the yardstick.
// docs/performance.md has the method.
package meter

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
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
	Turns  int // user messages
	Skills int
	Memory int // characters in MEMORY.md
}

// StandardDay has the sizes at which peers were measured.
func StandardDay(seed uint64) Day { return Day{Seed: seed, Turns: 40, Skills: 30, Memory: 6000} }

// Options say which day to play, and through what.
type Options struct {
	Day
	API API
	// Command runs one turn, in the scratch home, with MESSAGE and METER_NOW in
	// its environment. Empty plays the bare client.
	Command   []string
	Retention string // cacheRetention in the config; "" leaves it unset
	Config    string // more members for the config, each with its comma
	GNUTime   string // from [FindGNUTime]; "" leaves memory unmeasured
	Keep      string // a new folder in which to keep the home and every request
}

func (o Options) check() error {
	switch {
	case o.API != Anthropic && o.API != OpenAI:
		return fmt.Errorf("the wire format is %q, not %s or %s", o.API, Anthropic, OpenAI)
	case o.Turns < 1 || o.Skills < 0 || o.Memory < 0:
		return errors.New("a day needs at least one turn, and no size below zero")
	}
	return nil
}

// Play plays one day. Several may run at once, at the cost of their times.
func Play(ctx context.Context, o Options) (Report, error) {
	if err := o.check(); err != nil {
		return Report{}, err
	}
	s := newScript(o.Day)
	p := newProvider(o.API)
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
	server := httptest.NewServer(p)
	defer server.Close()
	if err := dir.populate(s, o, server.URL); err != nil {
		return Report{}, err
	}
	run := runner{command: o.Command, gnuTime: o.GNUTime, dir: dir, api: o.API, url: server.URL}
	played := make([]playedTurn, len(s.turns))
	for i, t := range s.turns {
		if err := dir.remember(t.remember); err != nil {
			return Report{}, err
		}
		p.begin(t)
		process, err := run.turn(ctx, t)
		if err != nil {
			return Report{}, fmt.Errorf("turn %d: %w", i+1, err)
		}
		played[i] = playedTurn{p.end(), process}
	}
	return score(s, played), nil
}
