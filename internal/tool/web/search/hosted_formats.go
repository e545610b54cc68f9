package search

import (
	"encoding/json"
	"errors"
	"net/http"

	"github.com/chela-agent/chela/internal/provider/gemini"
	"github.com/chela-agent/chela/llm"
)

// maxAnswerTokens leaves a model room to think before its few sentences.
const maxAnswerTokens = 2000

type message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

type hostedTool struct {
	Type    string `json:"type"`
	Name    string `json:"name,omitempty"`
	MaxUses int    `json:"max_uses,omitempty"`
}

// A page is a source, as most providers name one.
type page struct{ Title, URL string }

func (p page) result() Result { return Result{Title: p.Title, URL: p.URL} }

type usage struct {
	Input  int `json:"input_tokens"`
	Output int `json:"output_tokens"`
}

func bearer(key string) http.Header { return http.Header{"Authorization": {"Bearer " + key}} }

type anthropicFormat struct{}

func (anthropicFormat) request(model, key, task string) (string, http.Header, any) {
	return "/messages", http.Header{"X-Api-Key": {key}, "Anthropic-Version": {"2023-06-01"}}, struct {
		Model     string       `json:"model"`
		MaxTokens int          `json:"max_tokens"`
		Messages  []message    `json:"messages"`
		Tools     []hostedTool `json:"tools"`
	}{model, maxAnswerTokens, []message{{"user", task}}, []hostedTool{{"web_search_20250305", "web_search", 2}}}
}

func (anthropicFormat) read(body []byte) (found Found, searches int, err error) {
	var reply struct {
		Content []struct {
			Type, Text string
			Content    json.RawMessage
		}
		Usage usage
	}
	if err := json.Unmarshal(body, &reply); err != nil {
		return found, 0, err
	}
	found.Usage = llm.Usage{Fresh: reply.Usage.Input, Output: reply.Usage.Output}
	for _, block := range reply.Content {
		found.Answer += block.Text
		if block.Type != "web_search_tool_result" {
			continue
		}
		var pages []page
		if json.Unmarshal(block.Content, &pages) != nil { // It is an object that names a failure.
			err = errors.New(string(block.Content[:min(len(block.Content), 200)]))
			continue
		}
		searches, found.Answer = searches+1, "" // What the model said so far was only that it would search.
		for _, p := range pages {
			found.Results = append(found.Results, p.result())
		}
	}
	if searches > 0 {
		err = nil
	}
	return found, searches, err
}

type responsesFormat struct{}

func (responsesFormat) request(model, key, task string) (string, http.Header, any) {
	return "/responses", bearer(key), struct {
		Model     string       `json:"model"`
		MaxTokens int          `json:"max_output_tokens"`
		Input     []message    `json:"input"`
		Tools     []hostedTool `json:"tools"`
		Store     bool         `json:"store"`
	}{model, maxAnswerTokens, []message{{"user", task}}, []hostedTool{{Type: "web_search"}}, false}
}

func (responsesFormat) read(body []byte) (found Found, searches int, err error) {
	var reply struct {
		Output []struct {
			Type, Status string
			Content      []struct {
				Type, Text  string
				Annotations []page
			}
		}
		Usage usage
	}
	err = json.Unmarshal(body, &reply)
	found.Usage = llm.Usage{Fresh: reply.Usage.Input, Output: reply.Usage.Output}
	for _, item := range reply.Output {
		if item.Type == "web_search_call" && item.Status != "failed" {
			searches++
		}
		for _, part := range item.Content {
			if part.Type == "output_text" {
				found.Answer += part.Text
			}
			for _, p := range part.Annotations {
				found.Results = append(found.Results, p.result())
			}
		}
	}
	return found, searches, err
}

type geminiFormat struct{}

func (geminiFormat) request(model, key, task string) (string, http.Header, any) {
	type tool struct {
		Search struct{} `json:"googleSearch"`
	}
	return "/models/" + model + ":generateContent", http.Header{"X-Goog-Api-Key": {key}}, struct {
		Contents []gemini.Content `json:"contents"`
		Tools    [1]tool          `json:"tools"`
	}{Contents: []gemini.Content{{Parts: []gemini.Part{{Text: task}}}}}
}

func (geminiFormat) read(body []byte) (found Found, searches int, err error) {
	var reply struct {
		Candidates []struct {
			Content           gemini.Content
			GroundingMetadata struct {
				WebSearchQueries []string
				GroundingChunks  []struct{ Web struct{ Title, URI string } }
			}
		}
		UsageMetadata struct{ PromptTokenCount, CandidatesTokenCount, ThoughtsTokenCount int }
	}
	err = json.Unmarshal(body, &reply)
	used := reply.UsageMetadata
	found.Usage = llm.Usage{Fresh: used.PromptTokenCount, Output: used.CandidatesTokenCount + used.ThoughtsTokenCount}
	for _, candidate := range reply.Candidates {
		searches += len(candidate.GroundingMetadata.WebSearchQueries)
		for _, part := range candidate.Content.Parts {
			found.Answer += part.Text
		}
		for _, chunk := range candidate.GroundingMetadata.GroundingChunks {
			found.Results = append(found.Results, Result{Title: chunk.Web.Title, URL: chunk.Web.URI})
		}
	}
	return found, searches, err
}

// chatFormat is Chat Completions with a model that always searches, as Perplexity's do.
type chatFormat struct{}

func (chatFormat) request(model, key, task string) (string, http.Header, any) {
	return "/chat/completions", bearer(key), struct {
		Model     string    `json:"model"`
		MaxTokens int       `json:"max_tokens"`
		Messages  []message `json:"messages"`
	}{model, maxAnswerTokens, []message{{"user", task}}}
}

func (chatFormat) read(body []byte) (found Found, searches int, err error) {
	var reply struct {
		Choices []struct {
			Message struct {
				Content     string
				Annotations []struct {
					Page page `json:"url_citation"`
				}
			}
		}
		Pages []page `json:"search_results"`
		Usage struct {
			Input  int `json:"prompt_tokens"`
			Output int `json:"completion_tokens"`
		}
	}
	err = json.Unmarshal(body, &reply)
	found.Usage = llm.Usage{Fresh: reply.Usage.Input, Output: reply.Usage.Output}
	for _, choice := range reply.Choices {
		found.Answer += choice.Message.Content
		for _, annotation := range choice.Message.Annotations {
			reply.Pages = append(reply.Pages, annotation.Page)
		}
	}
	for _, p := range reply.Pages {
		found.Results = append(found.Results, p.result())
	}
	return found, min(len(found.Results), 1), err
}
