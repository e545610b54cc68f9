package provider

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/chela-agent/chela/internal/provider/wire"
	"github.com/chela-agent/chela/internal/testutil/fakemodel"
	"github.com/chela-agent/chela/internal/testutil/golden"
	"github.com/chela-agent/chela/llm"
)

func TestCachingTerms(t *testing.T) {
	var got strings.Builder
	for line := range strings.Lines(`anthropic/claude-opus-5-5
anthropic/claude-opus-5-5 https://proxy.example
anthropic/claude-opus-5-5 https://api.anthropic.com sk-ant-oat01-plan
anthropic/claude-haiku-5-5
anthropic/claude-haiku-4-5
openrouter/anthropic/claude-sonnet-5
minimax/MiniMax-M3
minimax/MiniMax-M3 https://api.minimax.io/anthropic sk-cp-plan
synthetic/hf:model
openai/gpt-6-sol
openai/gpt-6-sol https://proxy.example/v1
openai/gpt-5.5
openai/gpt-5.4
openai/gpt-4o
google/gemini-3.1-pro
deepseek/deepseek-v4-pro
ollama/gpt-5.5
`) {
		words := append(strings.Fields(line), "", "")
		m, e := describe(words[0]), Endpoint{BaseURL: words[1], Auth: StaticKey{Token: words[2]}}
		target, err := target(m, e)
		if err != nil {
			t.Fatal(err)
		}
		c := newClient(target, nil).(Renewer)
		fmt.Fprintf(&got, "%s\t%+v\n\tstep %v, flex %t, renews %t, and with thinking %t\n",
			line, Caching(m, e), m.Step, offersFlex(target), c.Renews(llm.ThinkOff), c.Renews(llm.ThinkLow))
	}
	golden.Check(t, "caching.txt", got.String())
}

func mixedRequest() llm.Request {
	answer := llm.Message{Role: llm.Assistant, Text: "Answer", Breakpoint: true}
	return llm.Request{
		System: "Head", Messages: []llm.Message{user("One"), answer, user("Two"), answer, user("Three")},
		Cache: llm.Cache{TTL: llm.ShortTTL, StableTTL: llm.LongTTL},
	}
}

func TestMixedLifetimesMarkTheStablePrefixLong(t *testing.T) {
	marked := regexp.MustCompile(`"text":"(\w+)","cache_control":{"type":"ephemeral"(?:,"ttl":"(\w+)")?`)
	for _, ref := range []string{"anthropic/claude-opus-5", "openrouter/anthropic/claude-opus-5"} {
		s := start(t, say("Hi"))
		if _, err := asHosted(t, describe(ref), "", s).Stream(t.Context(), mixedRequest(), nil); err != nil {
			t.Fatal(err)
		}
		got := ""
		for _, mark := range marked.FindAllSubmatch(s.Requests()[0].Body, -1) {
			got += fmt.Sprintf("%s:%s ", mark[1], mark[2])
		}
		if got != "Head:1h Answer:1h Answer:1h Three: " {
			t.Errorf("%s has the marks %s", ref, got)
		}
	}
}

func TestARenewalAsksForNoOutput(t *testing.T) {
	for ref, want := range map[string]string{
		"anthropic/claude-opus-5-5": ` max_tokens=0 output_config={"effort":"low"}`,
		"openai/gpt-6-sol":          ` stream=true prompt_cache_options={"prewarm":true}`,
	} {
		s, req := start(t, fakemodel.Move{Usage: &fakemodel.Usage{Input: 3, CacheRead: 9000}}), mixedRequest()
		req.Renewal, req.Thinking = true, llm.ThinkLow
		answer, err := asHosted(t, describe(ref), "", s).Stream(t.Context(), req, nil)
		if err != nil || answer.Usage != (llm.Usage{Fresh: 3, CacheRead: 9000}) {
			t.Errorf("%s: %+v, %v", ref, answer, err)
		}
		if got := settings(t, s, "max_tokens", "stream", "output_config", "prompt_cache_options"); got != want {
			t.Errorf("%s was sent%s", ref, got)
		}
	}
}

func TestFlexFallsBackOnceForATurn(t *testing.T) {
	for ref, field := range map[string]string{"openai/gpt-5.5": "service_tier", "google/gemini-3.5-flash": "serviceTier"} {
		s := start(t, say("Cheap"), fakemodel.Move{Text: []string{"Lost"}, End: fakemodel.Cut}, say("Dear"), say("Dear"))
		c, req := asHosted(t, describe(ref), "", s), hello()
		req.Flex = true
		got := ""
		for range 3 {
			answer, err := c.Stream(t.Context(), req, func(d Delta) { got += d.Text })
			if err != nil {
				t.Fatal(err)
			}
			got += fmt.Sprintf(" %t%s; ", answer.Flex, settings(t, s, field))
		}
		if want := "Cheap true " + field + `="flex"; Dear false; Dear false; `; got != want {
			t.Errorf("%s: got %s", ref, got)
		}
	}
}

// slowFlex never answers on the flex tier.
type slowFlex struct{}

func (slowFlex) Stream(ctx context.Context, req llm.Request, _ func(Delta)) (llm.Response, error) {
	if req.Flex {
		<-ctx.Done()
	}
	return llm.Response{}, ctx.Err()
}

func TestSlowFlexLeavesTimeForTheUsualTier(t *testing.T) {
	target, err := target(describe("openai/gpt-5.5"), Endpoint{})
	if err != nil {
		t.Fatal(err)
	}
	for limit, want := range map[time.Duration]time.Duration{time.Hour: flexTimeout, time.Minute: 20 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), limit)
			defer cancel()
			began := time.Now()
			c := &client{target: target, adapter: func(wire.Target) Client { return slowFlex{} }, quirks: new(Quirks)}
			_, err := c.Stream(ctx, llm.Request{Flex: true}, nil)
			if err != nil || time.Since(began) != want {
				t.Errorf("with %v left: %v after %v", limit, err, time.Since(began))
			}
		})
	}
}

func TestAPlanGetsNoRenewals(t *testing.T) {
	for address, want := range map[string]bool{
		"https://api.kimi.com/coding":                               false,
		"https://coding-intl.dashscope.aliyuncs.com/apps/anthropic": false,
		"https://api.z.ai/api/anthropic":                            false,
		"https://token-plan-cn.xiaomimimo.com/anthropic":            false,
		"https://api.stepfun.com/step_plan":                         false,
		"https://opencode.ai/zen/go":                                false,
		"https://opencode.ai/zen":                                   true,
		"https://api.xiaomimimo.com/anthropic":                      true,
	} {
		target, err := target(describe("minimax/MiniMax-M3"), Endpoint{BaseURL: address, Auth: StaticKey{Token: "key"}})
		if err != nil {
			t.Fatal(err)
		}
		if got := newClient(target, nil).(Renewer).Renews(llm.ThinkOff); got != want {
			t.Errorf("%s: renews is %t", address, got)
		}
	}
}
