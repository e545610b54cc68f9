package clawhub

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/base/whitespace"
)

const (
	maxArchiveBytes = 64 << 20 // The registry takes skills of up to 50 MiB.
	maxJSONBytes    = 8 << 20
	timeout         = 2 * time.Minute
)

var errNotFound = errors.New("answered 404")

func (c Client) endpoint(path string, query url.Values) string {
	return strings.TrimSuffix(c.URL+"/api/v1/"+path+"?"+query.Encode(), "?")
}

func (c Client) getJSON(ctx context.Context, path string, query url.Values, into any) error {
	body, err := c.get(ctx, c.endpoint(path, query), maxJSONBytes)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(body, into); err != nil {
		return fmt.Errorf("%s does not answer as ClawHub does: %w", c.URL, err)
	}
	return nil
}

func (c Client) get(ctx context.Context, address string, limit int) ([]byte, error) {
	registry, err := url.Parse(c.URL)
	if err != nil || registry.Host == "" || registry.User != nil {
		return nil, errors.New("CLAWHUB_URL must be an address such as " + defaultURL)
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	client := http.Client{Timeout: timeout, Transport: bearer{registry, c.token}}
	res, err := client.Do(req)
	if err != nil {
		return nil, fmt.Errorf("cannot reach %s: %w", req.URL.Host, errors.Unwrap(err))
	}
	defer res.Body.Close()
	body, err := io.ReadAll(io.LimitReader(res.Body, int64(limit)+1))
	switch {
	case res.StatusCode != http.StatusOK:
		return nil, failure(res, body)
	case err != nil:
		return nil, fmt.Errorf("the download broke off: %w", err)
	case len(body) > limit:
		return nil, fmt.Errorf("the download is over %d MiB", limit>>20)
	}
	return body, nil
}

// bearer gives the token to the registry's own origin and no other. A header on
// the request would follow a redirect to another port or a subdomain.
type bearer struct {
	registry *url.URL
	token    string
}

func (b bearer) RoundTrip(req *http.Request) (*http.Response, error) {
	if b.registry.Scheme == "https" && req.URL.Scheme != "https" {
		return nil, errors.New("it leads to an address without https")
	}
	if b.token != "" && req.URL.Scheme == b.registry.Scheme && req.URL.Host == b.registry.Host {
		req = req.Clone(req.Context())
		req.Header.Set("Authorization", "Bearer "+b.token)
	}
	return http.DefaultTransport.RoundTrip(req)
}

// failure returns the error for a refused request. The registry's errors are plain text, except for the list of a slug's publishers.
func failure(res *http.Response, body []byte) error {
	var ambiguous struct{ Matches []struct{ Ref string } }
	if json.Unmarshal(body, &ambiguous) == nil && len(ambiguous.Matches) > 0 {
		var refs []string
		for _, match := range ambiguous.Matches {
			refs = append(refs, match.Ref)
		}
		return fmt.Errorf("several publishers use this name; choose one of %.1000s", strings.Join(refs, ", "))
	}
	why := whitespace.Collapse(string(body[:min(len(body), 300)]))
	if strings.HasPrefix(why, "<") { // This is a proxy's HTML page.
		why = ""
	}
	why = cmp.Or(why, http.StatusText(res.StatusCode))
	if seconds := res.Header.Get("Retry-After"); seconds != "" {
		why += fmt.Sprintf("; try again in %.10s s", seconds)
	}
	if res.StatusCode == http.StatusNotFound {
		return fmt.Errorf("%s %w: %s", res.Request.URL.Host, errNotFound, why)
	}
	return fmt.Errorf("%s answered %d: %s", res.Request.URL.Host, res.StatusCode, why)
}
