package speech

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/chela-agent/chela/internal/base/redact"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/provider"
	"github.com/chela-agent/chela/internal/provider/models"
	"github.com/chela-agent/chela/internal/provider/wire"
	"github.com/chela-agent/chela/llm"
)

// maxReplyBytes is room for hours of speech with the timing of each word.
const maxReplyBytes = 16 << 20

// A providerCall is a transcriber with its address and key.
type providerCall struct {
	service  service
	entry    config.Transcriber
	endpoint provider.Endpoint

	meter        Meter
	perMinute    float64
	costOfTokens func(llm.Usage) *float64
}

func (t Transcriber) providerEngine(entry config.Transcriber) engine {
	name := strings.ToLower(entry.Provider)
	s, _ := serviceNamed(name)
	entry.Model = cmp.Or(entry.Model, s.model)
	endpoint, err := t.endpoint(name, s, entry.SpeechOptions)
	call := providerCall{service: s, entry: entry, endpoint: endpoint, meter: t.Meter, perMinute: dollarsPerMinute(name, entry.Model)}
	call.costOfTokens = func(used llm.Usage) *float64 {
		return t.Models.Lookup(t.Agent, config.ModelRef{Provider: name, ID: entry.Model}).Cost(llm.Response{Usage: used})
	}
	return engine{name: cmp.Or(name, "tools.media"), options: entry.SpeechOptions, timeout: providerTimeout, fault: err, run: call.run}
}

// endpoint lays an entry's options over the provider's own settings.
func (t Transcriber) endpoint(name string, s service, options config.SpeechOptions) (provider.Endpoint, error) {
	cfg := t.Models.Config
	endpoint, err := t.Models.KeyedEndpoint(t.Agent, name, models.Overrides{BaseURL: options.BaseURL, Headers: options.Headers})
	if key := cfg.Env.Get(s.keyVariable); endpoint.Auth == nil && key != "" && err == nil {
		endpoint.Auth = provider.StaticKey{Token: key, Source: s.keyVariable}
	}
	switch {
	case err != nil || endpoint.BaseURL != "":
		return endpoint, err
	case s.baseURL == "":
		return endpoint, errors.New("chela knows no way to transcribe there; give the entry the baseUrl of an /audio/transcriptions server")
	case endpoint.Auth == nil:
		return endpoint, fmt.Errorf("it has no key; set %s in %s", s.keyVariable, cfg.Env.File())
	}
	endpoint.BaseURL = s.baseURL
	return endpoint, nil
}

func (c providerCall) run(ctx context.Context, r Recording) (string, error) {
	if err := c.meter.Admit(ctx); err != nil {
		return "", err
	}
	key, err := c.endpoint.Token(ctx)
	if err != nil {
		return "", err
	}
	req, err := c.request(ctx, r, key)
	if err != nil {
		return "", err
	}
	// A bare transport follows no redirect, so the recording goes only where the config says.
	res, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		return "", err
	}
	defer res.Body.Close()
	reply, err := io.ReadAll(io.LimitReader(res.Body, maxReplyBytes))
	if err != nil {
		return "", err
	}
	if res.StatusCode != http.StatusOK {
		mask := redact.New(func() []string { return strings.Fields(key) })
		return "", fmt.Errorf("HTTP %d: %.200s", res.StatusCode, mask(wire.ParseFault(reply).Error()))
	}
	text, err := c.service.format.read(reply)
	if cost := c.cost(reply, r, text); cost != nil { // A reply that is of no use is billed too.
		c.meter.Charge(ctx, *cost)
	}
	return text, err
}

func (c providerCall) request(ctx context.Context, r Recording, key string) (*http.Request, error) {
	address, err := url.Parse(strings.TrimSpace(c.endpoint.BaseURL))
	if err != nil || address.Host == "" {
		return nil, errors.New("its baseUrl is not a web address") // It is not quoted, as it may hold a password.
	}
	address.Path = strings.TrimRight(address.Path, "/")
	if address.Path == "" {
		address.Path = "/v1"
	}
	var body bytes.Buffer
	contentType, err := c.service.format.write(&body, address, c.entry, r)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, address.String(), &body)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", contentType)
	req.Header.Set("User-Agent", "chela")
	if key != "" {
		header, scheme, _ := strings.Cut(cmp.Or(c.service.auth, "Authorization: Bearer "), ": ")
		req.Header.Set(header, scheme+key)
	}
	for name, value := range c.endpoint.Headers {
		req.Header.Set(name, value)
	}
	return req, nil
}
