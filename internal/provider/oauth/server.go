// Package oauth signs a user in to a service as a native app: by the authorization code flow with PKCE
// (RFC 7636), and a redirect to this machine (RFC 8252) or a pasted link. It keeps the tokens in a file, and refreshes
// them for any number of processes. It knows no service in particular.
package oauth

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/base/redact"
)

const (
	requestTimeout = 30 * time.Second
	maxReplyBytes  = 4 << 20
)

// A Server is an authorization server, as it describes itself (RFC 8414).
type Server struct {
	Issuer        string `json:"issuer"`
	AuthorizeURL  string `json:"authorization_endpoint"`
	TokenURL      string `json:"token_endpoint"`
	RevocationURL string `json:"revocation_endpoint,omitempty"`
	KeysURL       string `json:"jwks_uri,omitempty"`
}

// Discover fetches an OpenID issuer's description of itself.
func Discover(ctx context.Context, issuer string) (Server, error) {
	var s Server
	if err := Get(ctx, issuer+"/.well-known/openid-configuration", "", &s); err != nil {
		return s, err
	}
	if s.Issuer != issuer {
		return s, fmt.Errorf("%s describes another issuer, %.80q", issuer, s.Issuer)
	}
	return s, CheckAddress(s.AuthorizeURL) // The others are checked when they are called.
}

// An Error is a server's refusal.
type Error struct {
	Status      int    // zero if it came in a redirect
	Code        string // such as "invalid_grant"
	Description string
}

func (e *Error) Error() string {
	code := cmp.Or(e.Code, fmt.Sprint("HTTP ", e.Status))
	if e.Description == "" {
		return code
	}
	return fmt.Sprintf("%s: %.300s", code, e.Description)
}

// IsTemporary reports whether what failed may work if it is tried again unchanged.
func IsTemporary(err error) bool {
	if refusal, refused := errors.AsType[*Error](err); refused {
		return refusal.Status >= http.StatusInternalServerError || refusal.Status == http.StatusTooManyRequests
	}
	_, unreached := errors.AsType[*url.Error](err)
	return unreached || errors.Is(err, context.DeadlineExceeded)
}

// Get fetches JSON, with an access token unless that is "".
func Get(ctx context.Context, address, token string, reply any) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	return send(req, reply, token)
}

// post sends a form in the name of the session's client. The reply may be nil.
func (s Session) post(ctx context.Context, address string, form url.Values, reply any) error {
	form.Set("client_id", s.ClientID)
	if s.Secret.Value != "" && !s.Secret.InHeader {
		form.Set("client_secret", s.Secret.Value)
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, address, strings.NewReader(form.Encode()))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if s.Secret.Value != "" && s.Secret.InHeader {
		req.SetBasicAuth(url.QueryEscape(s.ClientID), url.QueryEscape(s.Secret.Value)) // See RFC 6749, section 2.3.1.
	}
	return send(req, reply, cmp.Or(form.Get("refresh_token"), form.Get("token"), form.Get("code")))
}

// send follows no redirect, which would carry the secret elsewhere, and keeps the secret out of a refusal that quotes it.
func send(req *http.Request, reply any, secret string) error {
	if err := CheckAddress(req.URL.String()); err != nil {
		return err
	}
	req.Header.Set("Accept", "application/json")
	req.Header.Set("User-Agent", "chela")
	noRedirects := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	client := http.Client{Timeout: requestTimeout, CheckRedirect: noRedirects}
	res, err := client.Do(req)
	if err != nil {
		return err
	}
	defer res.Body.Close()
	body, err := io.ReadAll(io.LimitReader(res.Body, maxReplyBytes))
	switch {
	case err != nil:
		return &url.Error{Op: req.Method, URL: req.URL.Redacted(), Err: err}
	case res.StatusCode < http.StatusOK || res.StatusCode >= http.StatusMultipleChoices:
		refusal := parseRefusal(res.StatusCode, body)
		if secret != "" {
			refusal.Description = strings.ReplaceAll(refusal.Description, secret, redact.Mask)
		}
		return refusal
	case reply != nil && json.Unmarshal(body, reply) != nil:
		return fmt.Errorf("%s did not answer with the JSON that was expected", req.URL.Redacted())
	}
	return nil
}

// parseRefusal reads the standard form of an error, and the one in which it is an object with a code and a message.
func parseRefusal(status int, body []byte) *Error {
	var standard struct {
		Error       string
		Description string `json:"error_description"`
	}
	var nested struct {
		Error struct{ Code, Message string }
	}
	// What has another form is left empty, and the status remains.
	_, _ = json.Unmarshal(body, &standard), json.Unmarshal(body, &nested)
	return &Error{
		Status: status, Code: cmp.Or(standard.Error, nested.Error.Code),
		Description: cmp.Or(standard.Description, nested.Error.Message),
	}
}

// CheckAddress refuses an address at which a token would cross a network in the clear.
func CheckAddress(address string) error {
	u, err := url.Parse(address)
	if err != nil {
		return err
	}
	ip, _ := netip.ParseAddr(u.Hostname()) // The zero address is no loopback.
	if u.Scheme == "https" || u.Scheme == "http" && (ip.IsLoopback() || u.Hostname() == "localhost") {
		return nil
	}
	return fmt.Errorf("%.80q is no https address", u.Redacted())
}
