package main

import (
	"strings"
	"testing"

	"github.com/chela-agent/chela/internal/provider/catalog"
	"github.com/chela-agent/chela/internal/testutil/golden"
)

// table is invented, in LiteLLM's form.
var table = strings.ReplaceAll(`{
	"sample_spec": {"max_input_tokens": "a description", "litellm_provider": "one of many"},
	"gemini/stepped": {"litellm_provider": "gemini", USABLE, "max_output_tokens": 900000, "supports_vision": true,
		"input_cost_per_token": 1.1e-6, "output_cost_per_token": 4e-6, "cache_read_input_token_cost": 1e-7,
		"input_cost_per_token_flex": 1e-7, "prompt_cache_min_tokens": 4096.0,
		"input_cost_per_token_above_200k_tokens": 2.2e-6, "output_cost_per_token_above_200k_tokens": 6e-6},
	"oldest": {"litellm_provider": "anthropic", USABLE, "deprecation_date": "2026-01-01", "successor_model": "older"},
	"older": {"litellm_provider": "anthropic", USABLE, "deprecation_date": "2027-01-01", "successor_model": "new"},
	"circular": {"litellm_provider": "anthropic", USABLE, "deprecation_date": "2027-01-01", "successor_model": "circular"},
	"new": {"litellm_provider": "anthropic", USABLE, "input_cost_per_token": 3e-6, "cache_creation_input_token_cost_above_1hr": 6e-6,
		"supports_reasoning": true, "reasoning_effort_levels": ["none", "high"]},
	"azure/eu/regional": {"litellm_provider": "azure", USABLE},
	"elsewhere/model": {"litellm_provider": "elsewhere", USABLE},
	"toolless": {"litellm_provider": "openai", "mode": "chat", "max_input_tokens": 8000}
}`, "USABLE", `"mode": "chat", "supports_function_calling": true, "max_input_tokens": 900000`)

func TestConvertAndCorrect(t *testing.T) {
	entries, err := convert([]byte(table))
	if err != nil {
		t.Fatal(err)
	}
	needed := []correction{
		{models: "anthropic/old.*", change: window(5000)},
		{models: "anthropic/new", change: renamed("newer"), adds: true},
	}
	entries, err = correct(entries, needed)
	if err != nil {
		t.Fatal(err)
	}
	golden.Check(t, "models.txt", catalog.Format("a test", entries))

	for _, outdated := range needed {
		if _, err := correct(entries, []correction{outdated}); err == nil {
			t.Errorf("the correction for %s is accepted a second time", outdated.models)
		}
	}
}
