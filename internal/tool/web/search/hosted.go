package search

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/provider/wire"
)

// A Hosted engine is a model that searches at its provider, who bills for each search on top of the tokens.
type Hosted struct {
	Server
	Provider Provider
	Model    string
}

// A Provider says how one provider's models search.
type Provider struct {
	Name string // as in models.providers
	// Model is a cheap one that can search.
	Model string

	base   string
	fee    float64 // in US dollars, for each search
	format format
}

// A format is a provider's form of a request to search, and of its reply.
type format interface {
	request(model, key, task string) (path string, header http.Header, body any)
	// read returns how many searches the model made, too.
	read(reply []byte) (found Found, searches int, err error)
}

// FindProvider returns the provider that OpenClaw's tools.web.search.provider knows by a name.
func FindProvider(name string) (Provider, bool) {
	switch name {
	case "anthropic":
		return Provider{"anthropic", "claude-haiku-5-5", "https://api.anthropic.com/v1", 0.01, anthropicFormat{}}, true
	case "openai":
		return Provider{"openai", "gpt-6-luna", "https://api.openai.com/v1", 0.01, responsesFormat{}}, true
	case "grok", "xai":
		return Provider{"xai", "grok-4.3", "https://api.x.ai/v1", 0.005, responsesFormat{}}, true
	case "gemini", "google":
		return Provider{"google", "gemini-flash-lite-latest", "https://generativelanguage.googleapis.com/v1beta", 0.014, geminiFormat{}}, true
	case "perplexity":
		return Provider{"perplexity", "sonar", "https://api.perplexity.ai", 0.005, chatFormat{}}, true
	case "openrouter":
		return Provider{"openrouter", "perplexity/sonar", "https://openrouter.ai/api/v1", 0.005, chatFormat{}}, true
	}
	return Provider{}, false
}

// Search implements [Engine].
func (h Hosted) Search(ctx context.Context, q Query) (Found, error) {
	path, header, content := h.Provider.format.request(h.Model, h.Key, taskOf(q))
	body, err := json.Marshal(content)
	if err != nil {
		return Found{}, err
	}
	header.Set("Content-Type", "application/json")
	h.BaseURL = h.versioned()
	status, body, err := h.call(ctx, request{engine: h.Provider.Name, base: h.Provider.base, path: path, header: header, body: body})
	if err != nil {
		return Found{}, err
	}
	if status != http.StatusOK {
		return Found{}, statusError(h.Provider.Name, status, wire.ParseFault(body).Error())
	}
	found, searches, err := h.Provider.format.read(body)
	found.Fee, found.Unapplied = float64(searches)*h.Provider.fee, q.unapplied("ui_lang")
	if err == nil && searches == 0 {
		err = errors.New("its model answered without searching")
	}
	if err != nil {
		return found, fmt.Errorf("the search at %s failed: %w", h.Provider.Name, err)
	}
	seen := map[string]bool{"": true}
	found.Results = slices.DeleteFunc(found.Results, func(r Result) bool {
		repeated := seen[r.URL]
		seen[r.URL] = true
		return repeated
	})
	return found, nil
}

// versioned returns a configured address so that it ends as the provider's usual one does.
func (h Hosted) versioned() string {
	address := strings.TrimSuffix(strings.TrimRight(h.BaseURL, "/"), "/openai")
	_, version, versioned := strings.Cut(h.Provider.base, "/v1")
	if address == "" || !versioned || strings.HasSuffix(address, "/v1"+version) {
		return address
	}
	return address + "/v1" + version
}

func taskOf(q Query) string {
	task := "Search the web for the query below, and report in a few sentences what you find. Use nothing that you did not find."
	if q.Country != "" {
		task += " Prefer sources from the country " + q.Country + "."
	}
	if q.Language != "" {
		task += " Prefer sources in the language " + q.Language + "."
	}
	if p := q.Period; p.Unit != "" {
		task += " Use only sources from the last " + p.Unit + "."
	} else if p.First != "" {
		task += " Use only sources from " + p.First + " to " + p.Last + "."
	}
	return task + "\n\n" + q.Text
}
