package models

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/config/schema"
	"github.com/chela-agent/chela/internal/provider"
	"github.com/chela-agent/chela/llm"
)

func TestOllamasLastAnswerStandsWhileItIsDown(t *testing.T) {
	var cache detailsCache
	now, down := time.Unix(1, 0), errors.New("down")
	for i, step := range []struct {
		after  time.Duration
		answer int // zero for a failure
		want   int
	}{{0, 0, 0}, {0, 1, 0}, {failureLifetime, 2, 2}, {failureLifetime, 3, 2}, {detailsLifetime, 0, 2}, {failureLifetime, 4, 4}} {
		now = now.Add(step.after)
		got := cache.get(config.ModelRef{}, func() time.Time { return now }, func() (provider.OllamaDetails, error) {
			if step.answer == 0 {
				return provider.OllamaDetails{}, down
			}
			return provider.OllamaDetails{TrainedContext: step.answer}, nil
		})
		if got.TrainedContext != step.want {
			t.Errorf("step %d gave %d", i, got.TrainedContext)
		}
	}
}

func TestOnlyDescribeAsksAnOllama(t *testing.T) {
	c, agent := catalogWith(t, nil)
	asked, ref := 0, config.ModelRef{Provider: "ollama", ID: "qwen3"}
	c.ShowOllama = func(context.Context, llm.Model, provider.Endpoint) (provider.OllamaDetails, error) {
		asked++
		return provider.OllamaDetails{}, nil
	}
	c.Lookup(agent, ref)
	_, err := c.Pick(ref.String())
	if err = errors.Join(err, c.Check(agent, ref)); err != nil || asked != 0 {
		t.Errorf("the server was asked %d times; error: %v", asked, err)
	}
	c.Describe(agent, ref)
	if asked != 1 {
		t.Errorf("Describe asked %d times", asked)
	}
}

func TestAnOllamaThatIsAwayDelaysNoOtherModel(t *testing.T) {
	var cache detailsCache
	answer := func() (provider.OllamaDetails, error) { return provider.OllamaDetails{TrainedContext: 1}, nil }
	cache.get(config.ModelRef{ID: "away"}, time.Now, func() (provider.OllamaDetails, error) {
		if got := cache.get(config.ModelRef{ID: "here"}, time.Now, answer); got.TrainedContext != 1 {
			t.Errorf("got %+v", got)
		}
		return provider.OllamaDetails{}, errors.New("away")
	})
}

func TestDefaultThinking(t *testing.T) {
	for written, want := range map[schema.JSON]llm.Thinking{
		"": "", `"High"`: "high", "false": "off", "true": "low", `{"type":"disabled"}`: "off", `{"type":"adaptive"}`: "adaptive", "[1]": "",
	} {
		if got := (Model{Params: config.ModelParams{Thinking: written}}).DefaultThinking(); got != want {
			t.Errorf("%s gave %q", written, got)
		}
	}
}
