// Day plays one scripted day through any agent runtime and prints its score as
// JSON. docs/performance.md has the method.
package main

import (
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
	api := flag.String("api", string(meter.Anthropic), fmt.Sprintf("wire format: %s or %s", meter.Anthropic, meter.OpenAI))
	flag.Uint64Var(&o.Seed, "seed", o.Seed, "seed of the workspace and the day")
	flag.IntVar(&o.Turns, "turns", o.Turns, "user messages in the day")
	flag.IntVar(&o.Skills, "skills", o.Skills, "skills in the workspace")
	flag.IntVar(&o.Memory, "memory", o.Memory, "characters in MEMORY.md")
	flag.StringVar(&o.Retention, "retention", "short", `cacheRetention in the config; "" leaves it unset`)
	flag.StringVar(&o.Keep, "keep", "", "new folder in which to keep the home directory and every request")
	flag.Parse()
	if flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	o.API = meter.API(*api)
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
