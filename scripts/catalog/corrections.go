package main

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"

	"github.com/chela-agent/chela/internal/provider/catalog"
	"github.com/chela-agent/chela/llm"
)

// A correction is a fact in which a provider's own documents differ from the table, or go beyond it.
type correction struct {
	models string // a pattern for the whole of provider/id
	change func(*catalog.Entry)
	adds   bool // the changed entry is a new model, and the one that it was copied from stays
}

var corrections = []correction{
	// Google's introductory price ended on 2026-12-31.
	{models: `google/gemini-(3\.[678]-flash|flash-latest)`, change: price(llm.Price{Input: 1.5, Output: 7.5, CacheRead: 0.15})},

	// The table gives the whole window of these, of which 128,000 tokens are kept for the output.
	{models: `(openai|azure-openai-responses)/gpt-5\.[45](-pro)?(-20.*)?`, change: window(922_000)},
	{models: `minimax/MiniMax-M2\.[15].*`, change: window(204_800)},

	// Grok thinks at high effort unless it is told otherwise, and its other models reject any level.
	{models: `xai/grok-4\.[67](-latest)?`, change: levels("low", "medium", "high", "xhigh")},
	{models: `xai/grok-4\.5(-latest)?`, change: levels("low", "medium", "high")},
	{models: `xai/grok-4\.3(-latest)?`, change: levels("off", "low", "medium", "high")},
	{models: `(groq|cerebras|together)/(openai/)?gpt-oss-\d+b`, change: levels("low", "medium", "high")},

	// These are newer than the table, and have the limits and prices of the models that they follow.
	{models: `anthropic/claude-opus-5-5`, change: renamed("claude-opus-5-6"), adds: true},
	{models: `anthropic/claude-sonnet-5-5`, change: renamed("claude-sonnet-5-6"), adds: true},
}

func price(p llm.Price) func(*catalog.Entry) { return func(e *catalog.Entry) { e.Price = p } }

func window(tokens int) func(*catalog.Entry) { return func(e *catalog.Entry) { e.Window = tokens } }

func levels(all ...llm.Thinking) func(*catalog.Entry) {
	return func(e *catalog.Entry) { e.Levels = all }
}

func renamed(id string) func(*catalog.Entry) { return func(e *catalog.Entry) { e.ID = id } }

// correct applies the corrections. It fails for one that changes nothing, so that none outlives its cause.
func correct(entries []catalog.Entry, corrections []correction) ([]catalog.Entry, error) {
	for _, c := range corrections {
		pattern := regexp.MustCompile("^(" + c.models + ")$")
		needed := false
		for i, old := range entries {
			if !pattern.MatchString(old.Provider + "/" + old.ID) {
				continue
			}
			changed := old
			c.change(&changed)
			isListed := func(e catalog.Entry) bool { return e.Provider == changed.Provider && e.ID == changed.ID }
			switch {
			case c.adds && !slices.ContainsFunc(entries, isListed):
				entries, needed = append(entries, changed), true
			case !c.adds && !reflect.DeepEqual(changed, old):
				entries[i], needed = changed, true
			}
		}
		if !needed {
			return nil, fmt.Errorf("the correction for %s changes nothing in this table; remove it", c.models)
		}
	}
	return entries, nil
}
