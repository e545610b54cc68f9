package models

import (
	"fmt"
	"testing"
	"time"

	"github.com/chela-agent/chela/internal/config"
)

func TestAnAgentsOwnParamsComeLast(t *testing.T) {
	c, agent := catalogWith(t, map[string]string{"chela.json": `{agents: {
		defaults: {models: {"lab/x": {params: {temperature: 1, maxTokens: 1, cacheRetention: "long"}}}},
		list: [{id: "main", params: {maxTokens: 3}, models: {"Lab/x": {params: {temperature: 2, maxTokens: 2}}}}],
	}}`})
	p := c.Describe(agent, config.ModelRef{Provider: "lab", ID: "x"}).Params
	if *p.Temperature != 2 || p.MaxTokens != 3 || p.CacheRetention != "long" {
		t.Errorf("the listed model has %+v", p)
	}
	p = c.Describe(agent, config.ModelRef{Provider: "lab", ID: "y"}).Params
	if p.Temperature != nil || p.MaxTokens != 3 {
		t.Errorf("another model has %+v", p)
	}
}

func TestRequestOptions(t *testing.T) {
	c, agent := catalogWith(t, map[string]string{"chela.json": `{models: {providers: {lab: {timeoutSeconds: 90, models: [
		{id: "routed", compat: {openRouterRouting: {zdr: true}}},
		{id: "streams", compat: {zaiToolStream: true}},
		{id: "whole", compat: {zaiToolStream: true}, params: {tool_stream: false}},
	]}}}}`})
	for id, want := range map[string]string{"routed": `[{"provider":{"zdr":true}}]`, "streams": `[{"tool_stream":true}]`, "whole": "[]"} {
		options := c.requestOptions(c.Describe(agent, config.ModelRef{Provider: "lab", ID: id}))
		if got := fmt.Sprintf("%s", options.Extra); got != want || options.IdleTimeout != 90*time.Second {
			t.Errorf("%s is sent %s, and may be silent for %v", id, got, options.IdleTimeout)
		}
	}
}
