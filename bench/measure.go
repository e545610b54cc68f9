package main

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"sync"

	"github.com/chela-agent/chela/bench/internal/meter"
)

const (
	spreadDays = 8
	leastTurns = 40 // of a day in the spread
	shortTurns = 10
	// The long day compares two turns, each as the median of itself and its neighbours.
	earlyTurn, lateTurn, neighbours = 40, 400, 6
)

// A result is one day as chela and the bare client played it.
type result struct{ chela, bare meter.Report }

// A format holds the results in one wire format.
type format struct {
	name   string
	api    meter.API
	spread []result
	short  result
	// Only where speed was measured.
	standard, long *meter.Report
}

// A bench plays the days of one seed through chela and holds the results.
type bench struct {
	command           []string
	seed              uint64
	anthropic, openAI format
	unset             []result       // the spread again on Anthropic, with no cacheRetention
	example           []meter.Report // those days through examples/agent, if it was measured
}

func turnCommand(chela string) []string {
	return []string{"sh", "-c", `CHELA_NOW=$METER_NOW "$0" agent --local --session-id day --message "$MESSAGE"`, chela}
}

func newBench(chela string, seed uint64) *bench {
	return &bench{
		command:   turnCommand(chela),
		seed:      seed,
		anthropic: format{name: "Anthropic", api: meter.Anthropic},
		openAI:    format{name: "OpenAI", api: meter.OpenAI},
	}
}

func (b *bench) formats() []*format { return []*format{&b.anthropic, &b.openAI} }

// spread draws days round the standard sizes. Longer days favour chela, so every other one has the least length.
func spread(seed uint64) []meter.Day {
	random := rand.New(rand.NewPCG(seed, 1))
	between := func(low, high int) int { return low + random.IntN(high-low+1) }
	days := make([]meter.Day, spreadDays)
	for i := range days {
		days[i] = meter.Day{Seed: random.Uint64N(1e6), Turns: leastTurns, Skills: between(5, 55), Memory: between(1000, 11_000)}
		if i%2 == 1 {
			days[i].Turns = between(leastTurns+1, 2*leastTurns)
		}
	}
	return days
}

func (b *bench) options(day meter.Day, api meter.API) meter.Options {
	return meter.Options{Day: day, API: api, Command: b.command, Retention: "short"}
}

func (b *bench) measureTokens(ctx context.Context) (err error) {
	short := meter.StandardDay(b.seed)
	short.Turns = shortTurns
	for _, f := range b.formats() {
		f.short, err = compare(ctx, b.options(short, f.api))
		if err != nil {
			return err
		}
		f.spread, err = b.playSpread(ctx, f.api, "short")
		if err != nil {
			return err
		}
	}
	b.unset, err = b.playSpread(ctx, meter.Anthropic, "")
	return err
}

// playSpread plays the days of the spread through chela and the bare client.
func (b *bench) playSpread(ctx context.Context, api meter.API, retention string) ([]result, error) {
	return eachDay(spread(b.seed), func(day meter.Day) (result, error) {
		o := b.options(day, api)
		o.Retention = retention
		return compare(ctx, o)
	})
}

// eachDay plays days side by side, so their times are of no use.
func eachDay[T any](days []meter.Day, play func(meter.Day) (T, error)) ([]T, error) {
	results, errs := make([]T, len(days)), make([]error, len(days))
	var playing sync.WaitGroup
	for i, day := range days {
		playing.Go(func() { results[i], errs[i] = play(day) })
	}
	playing.Wait()
	return results, cmp.Or(errs...)
}

func (b *bench) measureSpeed(ctx context.Context, gnuTime string) error {
	for _, f := range b.formats() {
		o := b.options(meter.StandardDay(b.seed), f.api)
		o.GNUTime, o.TLS = gnuTime, runtime.GOOS == "linux" // Elsewhere Go does not read SSL_CERT_FILE.
		standard, err := play(ctx, o)
		if err != nil {
			return err
		}
		o.Turns = lateTurn + neighbours
		long, err := play(ctx, o)
		if err != nil {
			return err
		}
		f.standard, f.long = &standard, &long
	}
	return nil
}

func compare(ctx context.Context, o meter.Options) (r result, err error) {
	r.chela, err = play(ctx, o)
	if err != nil {
		return result{}, err
	}
	o.Command = nil
	r.bare, err = play(ctx, o)
	return r, err
}

// play names a day that fails by the flags with which bench/day repeats it.
func play(ctx context.Context, o meter.Options) (meter.Report, error) {
	report, err := meter.Play(ctx, o)
	if err != nil {
		return report, fmt.Errorf(
			"the day -api %s -cache %q -seed %d -days %d -turns %d -irregular=%t -still=%t -skills %d -memory %d -retention %q: %w",
			o.API, o.Cache, o.Seed, o.Days, o.Turns, o.Irregular, o.Still, o.Skills, o.Memory, o.Retention, err)
	}
	return report, nil
}
