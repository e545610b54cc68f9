package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/chela-agent/chela/bench/internal/meter"
	"github.com/chela-agent/chela/internal/testutil/golden"
)

// invented returns a day whose time grows by 0.1 ms and whose size by 1 kB a turn.
func invented(turns, bill int) result {
	chela := meter.Report{
		Bill: bill, FirstRequest: 7400, TurnMillis: 16, PeakMB: 45, Shares: map[string]meter.Share{"skills_named": {Got: 9, Of: 9}},
	}
	for turn := 1; turn <= turns; turn++ {
		chela.Turns = append(chela.Turns, meter.Cost{Millis: 10 + float64(turn)/10, Bytes: 1000 * turn})
	}
	return result{chela, meter.Report{Bill: 1000, FirstRequest: 5000}}
}

// onTarget returns invented results that just meet every target.
func onTarget() *bench {
	b := newBench("chela", 1)
	for _, f := range b.formats() {
		f.spread, f.short = []result{invented(40, 950), invented(60, 808)}, invented(shortTurns, 1100)
		f.standard, f.long = new(invented(40, 0).chela), new(invented(lateTurn+neighbours, 0).chela)
	}
	b.unset = []result{invented(40, 990), invented(60, 808)}
	return b
}

func TestTable(t *testing.T) {
	got := onTarget().table()
	golden.Check(t, "table.md", got.String())
	if got.failed() {
		t.Error("the table failed")
	}
}

func TestOnlyTokenFiguresGate(t *testing.T) {
	for _, c := range []struct {
		measure string
		want    verdict
		spoil   func(*bench)
	}{
		{"client's, Anthropic", missed, func(b *bench) { b.anthropic.spread[0].chela.Bill += 4 }},
		{"client's, OpenAI", missed, func(b *bench) { b.openAI.spread[1].chela.Bill += 4 }},
		{"First request", missed, func(b *bench) { b.openAI.short.chela.FirstRequest++ }},
		{"rewrote", missed, func(b *bench) { b.unset[1].chela.Rewrites++ }},
		{"Shares", missed, func(b *bench) { b.openAI.long.Shares["skills_named"] = meter.Share{Got: 8, Of: 9} }},
		{"Cold", over, func(b *bench) { b.openAI.standard.TurnMillis++ }},
		{"memory", over, func(b *bench) { b.anthropic.long.PeakMB++ }},
		{"turn 40, OpenAI", over, func(b *bench) {
			for i := range b.openAI.long.Turns {
				b.openAI.long.Turns[i].Millis = float64(i * i)
			}
		}},
	} {
		b := onTarget()
		c.spoil(b)
		got := b.table()
		bad := slices.DeleteFunc(slices.Clone(got), func(r row) bool { return r.verdict == met || r.verdict == reported })
		if len(bad) != 1 || !strings.Contains(bad[0].measure, c.measure) || bad[0].verdict != c.want || got.failed() != (c.want == missed) {
			t.Errorf("%s: want %s, got\n%s", c.measure, c.want, bad)
		}
	}
}

func TestTheExampleIsHeldToChelasBillOnEveryDay(t *testing.T) {
	for measure, spoil := range map[string]func(*meter.Report){
		"":        func(*meter.Report) {},
		"bill":    func(r *meter.Report) { r.Bill++ },
		"rewrote": func(r *meter.Report) { r.Rewrites++ },
		"shares":  func(r *meter.Report) { r.Shares["skills_named"] = meter.Share{Got: 8, Of: 9} },
	} {
		b := onTarget()
		b.example = []meter.Report{invented(40, 500).chela, invented(60, 808).chela}
		spoil(&b.example[1])
		bad := slices.DeleteFunc(b.table(), func(r row) bool { return r.verdict != missed })
		if (len(bad) == 0) != (measure == "") || len(bad) > 1 || !strings.Contains(bad.String(), measure) {
			t.Errorf("%q: these rows missed:\n%s", measure, bad)
		}
	}
}

func TestWhatWasNotMeasuredIsLeftOut(t *testing.T) {
	b := onTarget()
	b.anthropic.standard.PeakMB = 0
	if got := b.table().String(); strings.Contains(got, " MB") || !strings.Contains(got, " ms") {
		t.Errorf("without GNU time:\n%s", got)
	}
	b.anthropic.standard, b.openAI.standard = nil, nil
	if got := b.table().String(); strings.Contains(got, " ms") {
		t.Errorf("with tokens only:\n%s", got)
	}
}

func TestASeedPicksTheSpread(t *testing.T) {
	one := spread(1)
	if !slices.Equal(one, spread(1)) {
		t.Error("one seed gave two spreads")
	}
	for _, day := range spread(2) {
		if day.Turns < leastTurns || slices.ContainsFunc(one, func(d meter.Day) bool { return d.Seed == day.Seed }) {
			t.Errorf("%+v is too short, or is in both spreads", day)
		}
	}
}
