package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/chela-agent/chela/internal/provider/catalog"
	"github.com/chela-agent/chela/llm"
)

// providers gives chela's name for each of LiteLLM's providers that is built in.
var providers = map[string]string{
	"anthropic": "anthropic", "openai": "openai", "gemini": "google", "deepseek": "deepseek", "xai": "xai", "moonshot": "moonshot",
	"zai": "zai", "minimax": "minimax", "mistral": "mistral", "groq": "groq", "cerebras": "cerebras", "together_ai": "together",
	"openrouter": "openrouter", "vercel_ai_gateway": "vercel-ai-gateway", "azure": "azure-openai-responses",
	"bedrock": "amazon-bedrock", "bedrock_converse": "amazon-bedrock", "bedrock_mantle": "amazon-bedrock-mantle",
}

// A listing is one model in LiteLLM's table.
type listing struct {
	Provider     string   `json:"litellm_provider"`
	Mode         string   `json:"mode"`
	Window       float64  `json:"max_input_tokens"`
	Output       float64  `json:"max_output_tokens"`
	Tools        bool     `json:"supports_function_calling"`
	Images       bool     `json:"supports_vision"`
	Thinks       bool     `json:"supports_reasoning"`
	Levels       []string `json:"reasoning_effort_levels"`
	CacheMinimum float64  `json:"prompt_cache_min_tokens"`
	Retires      string   `json:"deprecation_date"`
	Successor    string   `json:"successor_model"`

	// costs has the members that are numbers. The names of prices are made of parts, such as the size at which they begin.
	costs map[string]float64
}

// convert returns the entries for the models in LiteLLM's table that chela can use.
func convert(data []byte) ([]catalog.Entry, error) {
	var table map[string]json.RawMessage
	if err := json.Unmarshal(data, &table); err != nil {
		return nil, err
	}
	byRef := map[string]catalog.Entry{}
	// Some models are listed both with and without their provider's prefix, and the order settles which counts.
	for _, key := range slices.Sorted(maps.Keys(table)) {
		var l listing
		err := json.Unmarshal(table[key], &l)
		id, usable := l.id(key)
		if !usable {
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", key, err)
		}
		_ = json.Unmarshal(table[key], &l.costs) // The members that are no numbers are skipped.
		e := l.entry(id)
		byRef[e.Provider+"/"+strings.ToLower(id)] = e
	}
	var entries []catalog.Entry
	for _, e := range byRef {
		e.Successor = liveSuccessor(byRef, e)
		entries = append(entries, e)
	}
	return entries, nil
}

// id returns the provider's own id for a listing, and whether it is one of a model that can hold a conversation and call tools.
func (l listing) id(key string) (id string, usable bool) {
	id = l.withoutPrefix(key)
	provider := providers[l.Provider]
	// What stands before a slash at Azure and Bedrock is a region or a kind of contract, which no request names.
	isVariant := (l.Provider == "azure" || strings.HasPrefix(l.Provider, "bedrock")) && strings.Contains(id, "/")
	isFineTuned := strings.HasPrefix(id, "ft:")
	converses := l.Mode == "chat" || l.Mode == "responses"
	return id, provider != "" && converses && l.Tools && l.Window > 0 && !isVariant && !isFineTuned
}

func (l listing) withoutPrefix(key string) string { return strings.TrimPrefix(key, l.Provider+"/") }

func (l listing) entry(id string) catalog.Entry {
	e := catalog.Entry{
		Provider: providers[l.Provider], ID: id, Window: int(l.Window), Output: int(l.Output), Images: l.Images, Thinks: l.Thinks,
		Flex: l.costs["input_cost_per_token_flex"] > 0, Price: l.price(""), Step: l.step(), CacheMinimum: int(l.CacheMinimum),
		Retires: l.Retires, Successor: l.withoutPrefix(l.Successor),
	}
	if e.Output >= e.Window { // It has no limit of its own, and must share the window with the input.
		e.Output = e.Window / 4
	}
	for _, level := range l.Levels {
		e.Levels = append(e.Levels, llm.Thinking(strings.Replace(level, "none", string(llm.ThinkOff), 1)))
	}
	longWrite := cmp.Or(l.costs["cache_creation_input_token_cost_above_1hr"], l.costs["cache_creation_input_token_cost_above_12hr"])
	if e.Price.Input > 0 {
		e.LongWrite = math.Round(100*perMillion(longWrite)/e.Price.Input) / 100
	}
	return e
}

// price returns the prices whose names end in a suffix.
func (l listing) price(suffix string) llm.Price {
	cost := func(name string) float64 { return perMillion(l.costs[name+suffix]) }
	return llm.Price{
		Input: cost("input_cost_per_token"), Output: cost("output_cost_per_token"),
		CacheRead: cost("cache_read_input_token_cost"), CacheWrite: cost("cache_creation_input_token_cost"),
	}
}

var stepName = regexp.MustCompile(`^input_cost_per_token(_above_(\d+)k_tokens)$`)

// step returns the first price step that a request can reach. Where the table gives it no cache prices, they rise with the input's.
func (l listing) step() (step llm.PriceStep) {
	for name := range l.costs {
		match := stepName.FindStringSubmatch(name)
		if match == nil {
			continue
		}
		thousands, _ := strconv.Atoi(match[2]) // It is all digits.
		above := thousands * 1000
		if above < int(l.Window) && (step.Above == 0 || above < step.Above) {
			step = llm.PriceStep{Above: above, Price: l.price(match[1])}
		}
	}
	base, high := l.price(""), &step.Price
	if base.Input == 0 || high.Input == 0 {
		return llm.PriceStep{}
	}
	high.CacheRead = cmp.Or(high.CacheRead, rounded(base.CacheRead*high.Input/base.Input))
	high.CacheWrite = cmp.Or(high.CacheWrite, rounded(base.CacheWrite*high.Input/base.Input))
	return step
}

func perMillion(cost float64) float64 { return rounded(cost * 1e6) }

// rounded removes the noise of binary fractions.
func rounded(dollars float64) float64 { return math.Round(dollars*1e6) / 1e6 }

// liveSuccessor follows a retiring model's successors to the first that is not retiring too. It returns "" if there is none.
func liveSuccessor(byRef map[string]catalog.Entry, e catalog.Entry) string {
	if e.Retires == "" {
		return ""
	}
	for range len(byRef) { // The bound ends a cycle.
		next, listed := byRef[e.Provider+"/"+strings.ToLower(e.Successor)]
		if !listed || next.Retires == "" {
			return next.ID
		}
		e = next
	}
	return ""
}
