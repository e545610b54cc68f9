// Bench measures chela against its targets and prints a Markdown table. It exits
// with 1 if a token figure misses its target; time and memory never fail it.
// docs/performance.md has the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"

	"github.com/chela-agent/chela/bench/internal/fleet"
	"github.com/chela-agent/chela/bench/internal/meter"
)

type options struct {
	chela, example  string
	seed            uint64
	tokens, gateway bool // measure only that
	database        string
	nodes, months   int
	wide            bool
}

func main() {
	var o options
	flag.StringVar(&o.chela, "chela", "", "the binary to measure; by default it is built")
	flag.StringVar(&o.example, "example", "", "a build of examples/agent, to measure beside chela")
	flag.Uint64Var(&o.seed, "seed", 1, "picks the days and their sizes")
	flag.BoolVar(&o.tokens, "tokens", false, "measure only tokens")
	flag.BoolVar(&o.gateway, "gateway", false, "measure only the gateway")
	flag.StringVar(&o.database, "database", "", "the URL of an empty PostgreSQL database for the gateway, in place of SQLite")
	flag.IntVar(&o.nodes, "nodes", 1, "how many gateways share that database")
	flag.IntVar(&o.months, "months", 1, "how many months to play on each cache")
	flag.BoolVar(&o.wide, "wide", false, "also play them on OpenAI's longer caches, with other habits, and for 300 days")
	flag.Parse()
	if flag.NArg() > 0 || o.tokens && o.gateway || o.nodes < 1 || o.months < 0 {
		flag.Usage()
		os.Exit(2)
	}
	if err := run(o); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(o options) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if o.chela == "" {
		dir, err := os.MkdirTemp("", "bench")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		o.chela = filepath.Join(dir, "chela")
		if err := fleet.Build(ctx, o.chela); err != nil {
			return err
		}
	}
	o.chela, err = filepath.Abs(o.chela) // A turn runs in the scratch home.
	if err != nil {
		return err
	}
	var days, gateway table
	if !o.gateway {
		days, err = dayRows(ctx, o)
	}
	if !o.tokens && err == nil {
		gateway, err = gatewayRows(ctx, o.chela, o.seed, o.database, o.nodes)
	}
	if !o.tokens && err == nil {
		var preview row
		preview, err = previewRow(ctx, o.chela, o.seed, o.database)
		gateway = append(gateway, preview)
	}
	if err != nil {
		return err
	}
	fmt.Print(append(days, gateway...))
	if days.failed() {
		return errors.New("a token figure missed its target")
	}
	return nil
}

func dayRows(ctx context.Context, o options) (table, error) {
	b := newBench(o.chela, o.seed)
	if err := b.measureTokens(ctx); err != nil {
		return nil, err
	}
	if o.example != "" {
		if err := b.measureExample(ctx, o.example); err != nil {
			return nil, err
		}
	}
	if !o.tokens {
		gnuTime := meter.FindGNUTime(ctx)
		if gnuTime == "" {
			fmt.Fprintln(os.Stderr, "bench: GNU time is not installed, so memory is left out")
		}
		if err := b.measureSpeed(ctx, gnuTime); err != nil {
			return nil, err
		}
	}
	if o.months == 0 {
		return b.table(), nil
	}
	months := newMonthBench(o.chela, o.seed, o.months)
	if err := months.measure(ctx, o.wide); err != nil {
		return nil, err
	}
	return append(b.table(), months.table()...), nil
}
