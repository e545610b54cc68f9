package gemini

import (
	"encoding/json"
	"strings"

	"github.com/chela-agent/chela/internal/provider/wire"
	"github.com/chela-agent/chela/llm"
)

type request struct {
	Tier         string     `json:"serviceTier,omitempty"`
	Continuation string     `json:"continuationToken,omitempty"`
	Config       generation `json:"generationConfig"`
	Tools        []tool     `json:"tools,omitempty"`
	System       *Content   `json:"systemInstruction,omitempty"`
	Contents     []Content  `json:"contents"`
}

type generation struct {
	MaxTokens   int      `json:"maxOutputTokens,omitempty"`
	Temperature *float64 `json:"temperature,omitempty"`
	Thinking    thinking `json:"thinkingConfig,omitzero"`
}

type thinking struct {
	Show   bool   `json:"includeThoughts,omitempty"`
	Budget *int   `json:"thinkingBudget,omitempty"`
	Level  string `json:"thinkingLevel,omitempty"`
}

type tool struct {
	Functions []function `json:"functionDeclarations"`
}

type function struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// The older field, parameters, takes only a subset of OpenAPI.
	Schema json.RawMessage `json:"parametersJsonSchema"`
}

func newRequest(t wire.Target, req llm.Request) *request {
	r := &request{
		Tier:     wire.Tier(req),
		Config:   generation{MaxTokens: t.MaxTokens(req), Temperature: t.Temperature(req), Thinking: think(t, req)},
		Contents: contents(t.History(req.Messages)),
	}
	if !wire.Blank(req.System) {
		r.System = &Content{Parts: []Part{{Text: req.System}}}
	}
	var functions []function
	for _, each := range t.Tools(req.Tools) {
		functions = append(functions, function(each))
	}
	if len(functions) > 0 {
		r.Tools = []tool{{functions}}
	}
	return r
}

// think returns the setting for a request's level. Gemini 2.5 takes a budget, and later models take a level.
func think(t wire.Target, req llm.Request) thinking {
	level := t.Level(req.Thinking)
	config := thinking{Show: req.ShowThinking && t.Model.Reasoning && level != llm.ThinkOff}
	switch {
	case level == "" || level == llm.ThinkAdaptive:
	case level == llm.ThinkOff || strings.Contains(t.Model.ID, "gemini-2"):
		config.Budget = new(budget(level))
	default:
		config.Level = strings.ToUpper(string(level))
	}
	return config
}

// budget has the figures that Google's own Chat Completions endpoint gives the levels.
func budget(level llm.Thinking) int {
	switch level {
	case llm.ThinkOff:
		return 0
	case llm.ThinkMinimal, llm.ThinkLow:
		return 1024
	case llm.ThinkMedium:
		return 8192
	}
	return 24576
}
