package onboard

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

// ollamaTimeout bounds the whole search, since most people have no Ollama.
const ollamaTimeout = 2 * time.Second

// ollamaURL reads OLLAMA_HOST as Ollama does: each part has a default, and a scheme brings its own port.
func ollamaURL(variable string) string {
	text, port := strings.Trim(variable, "\"' "), ""
	if !strings.Contains(text, "://") {
		text, port = "http://"+text, "11434"
	}
	u, err := url.Parse(text)
	if err != nil {
		return text // It fails when it is used.
	}
	host := u.Hostname()
	if host == "" || net.ParseIP(host).IsUnspecified() { // The server listens there, but it is no address to call.
		host = "127.0.0.1"
	}
	port = cmp.Or(u.Port(), port)
	if port != "" {
		u.Host = net.JoinHostPort(host, port)
	}
	return strings.TrimSuffix(u.String(), "/")
}

// ollamaModels lists the server's models that can call tools, as every turn offers some.
func ollamaModels(ctx context.Context, base string) (names []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, ollamaTimeout)
	defer cancel()
	var tags struct{ Models []struct{ Name string } }
	if err := callOllama(ctx, http.MethodGet, base+"/api/tags", nil, &tags); err != nil {
		return nil, err
	}
	for _, model := range tags.Models {
		var shown struct{ Capabilities []string }
		body, _ := json.Marshal(map[string]string{"model": model.Name})
		err := callOllama(ctx, http.MethodPost, base+"/api/show", body, &shown)
		if err != nil || shown.Capabilities == nil || slices.Contains(shown.Capabilities, "tools") { // An old server lists no capabilities.
			names = append(names, model.Name)
		}
	}
	return names, nil
}

func callOllama(ctx context.Context, method, address string, body []byte, answer any) error {
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return errors.New(response.Status)
	}
	return json.NewDecoder(io.LimitReader(response.Body, 16<<20)).Decode(answer)
}
