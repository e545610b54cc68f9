package models

import (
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

func TestDefaultThinking(t *testing.T) {
	for written, want := range map[schema.JSON]llm.Thinking{
		"": "", `"High"`: "high", "false": "off", "true": "low", `{"type":"disabled"}`: "off", `{"type":"adaptive"}`: "adaptive", "[1]": "",
	} {
		if got := (Model{Params: config.ModelParams{Thinking: written}}).DefaultThinking(); got != want {
			t.Errorf("%s gave %q", written, got)
		}
	}
}
