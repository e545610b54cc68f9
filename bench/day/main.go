// Day plays scripted days through any agent runtime and prints their score as
// JSON. docs/performance.md has the method.
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/signal"

	"github.com/chela-agent/chela/bench/internal/meter"
)

func main() {
	o := meter.Options{Day: meter.StandardDay(1)}
	command := flag.String("run", "", `shell command that runs one turn for "$MESSAGE"; empty measures the bare client`)
	api := flag.String("api", "", fmt.Sprintf("wire format: %s or %s; empty follows -cache", meter.Anthropic, meter.OpenAI))
	cache := flag.String("cache", "", fmt.Sprintf("the simulated cache, one of %v; empty is the wire format's usual one", meter.Caches()))
	tick := flag.String("tick", "", `shell command that does what is due between turns, and prints {"next": TIME}`)
	flag.Uint64Var(&o.Seed, "seed", o.Seed, "seed of the workspace and the days")
	flag.IntVar(&o.Days, "days", 1, "days in the one conversation")
	flag.IntVar(&o.Turns, "turns", o.Turns, "user messages in a day")
	flag.BoolVar(&o.Irregular, "irregular", false, "vary the days' lengths, hours and pauses widely")
	flag.BoolVar(&o.Still, "still", false, "keep MEMORY.md from growing")
	flag.BoolVar(&o.NoHeartbeat, "no-heartbeat", false, "turn heartbeats off in the config")
	flag.BoolVar(&o.TLS, "tls", false, "serve the provider over TLS, and name its root in SSL_CERT_FILE")
	flag.StringVar(&o.Model, "model", "", "the model's id in the config; empty is one that has the cache")
	flag.IntVar(&o.Window, "window", 200_000, "the model's context window")
	flag.IntVar(&o.Skills, "skills", o.Skills, "skills in the workspace")
	flag.IntVar(&o.Memory, "memory", o.Memory, "characters in MEMORY.md")
	flag.StringVar(&o.Retention, "retention", "", "cacheRetention in the config; empty leaves it unset")
	flag.StringVar(&o.Keep, "keep", "", "new folder in which to keep the home directory and every request")
	flag.Parse()
	if flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	o.Cache = meter.Cache(*cache)
	o.API = cmp.Or(meter.API(*api), o.Cache.API())
	if *tick != "" {
		o.Tick = []string{"sh", "-c", *tick}
	}
	if *command != "" {
		o.Command = []string{"sh", "-c", *command}
	}
	if err := run(o); err != nil {
		fmt.Fprintln(os.Stderr, "day:", err)
		os.Exit(1)
	}
}

func run(o meter.Options) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	o.GNUTime = meter.FindGNUTime(ctx)
	if o.GNUTime == "" {
		fmt.Fprintln(os.Stderr, "day: GNU time is not installed, so memory is not measured")
	}
	report, err := meter.Play(ctx, o)
	if err != nil {
		return err
	}
	out := json.NewEncoder(os.Stdout)
	out.SetIndent("", "  ")
	return out.Encode(report)
}
