package mcptest

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
)

// A Protected is an MCP server behind a fake authorization server, whose user always says yes. It checks the client,
// the redirect, PKCE, the resource and the scopes. It takes a code or a refresh token once, and a replay ends the grant.
type Protected struct {
	URL string // of the MCP server

	site, issuer string
	mu           sync.Mutex
	state        State
	clients      map[string]*oauthex.ClientRegistrationResponse
	secrets      map[string]*grant // by every code and token that was ever issued
}

// A State is what a test may change in a [Protected], or read.
type State struct {
	Legacy         bool   // The MCP server has no description, and is its own authorization server.
	NoHint         bool   // A refusal does not say where the description is.
	Resource       string // what the description calls the MCP server
	AuthMethod     string // the only way in which clients authenticate
	ClientDocument string // If set, it is the only client, and none can register.
	AnswerIssuer   string // what the browser's return gives as the issuer
	Scope          string // what the MCP server requires
	Down           bool   // The token endpoint is out of service.
	RefuseAll      bool   // The MCP server takes no token.

	Refreshes, Revocations int
	Tokens                 []string // all that the MCP server was shown
}

type grant struct {
	asked                 url.Values
	code, access, refresh string
}

// Protect serves an MCP handler to those who have signed in.
func Protect(t testing.TB, h http.Handler) *Protected {
	p := &Protected{clients: map[string]*oauthex.ClientRegistrationResponse{}, secrets: map[string]*grant{}}
	authority := http.NewServeMux()
	for pattern, serve := range map[string]http.HandlerFunc{
		"GET /.well-known/oauth-authorization-server": p.describe, "GET /.well-known/oauth-protected-resource/mcp": p.describeResource,
		"POST /register": p.register, "GET /authorize": p.authorize, "POST /token": p.token, "POST /revoke": p.revoke,
	} {
		authority.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) { p.With(func(*State) { serve(w, r) }) })
	}
	site := http.NewServeMux()
	site.Handle("/", authority)
	site.HandleFunc("/mcp", func(w http.ResponseWriter, r *http.Request) {
		if p.admit(w, r) {
			h.ServeHTTP(w, r)
		}
	})
	p.issuer, p.site = Serve(t, authority), Serve(t, site)
	p.URL = p.site + "/mcp"
	p.state = State{Resource: p.URL, AuthMethod: "none", Scope: "read"}
	return p
}

// With lets a function read or change the state.
func (p *Protected) With(use func(*State)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	use(&p.state)
}

// Expire ends every access token early, and if asked, every refresh token too.
func (p *Protected) Expire(forGood bool) {
	p.With(func(*State) {
		for _, g := range p.secrets {
			g.access = ""
			if forGood {
				g.refresh = ""
			}
		}
	})
}

// ForgetClients drops every registration.
func (p *Protected) ForgetClients() { p.With(func(*State) { clear(p.clients) }) }

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // The client reports what it misses.
}

func refuse(w http.ResponseWriter, code string) {
	reply(w, http.StatusBadRequest, map[string]string{"error": code})
}

func (p *Protected) admit(w http.ResponseWriter, r *http.Request) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	if token != "" {
		p.state.Tokens = append(p.state.Tokens, token)
	}
	status, code := http.StatusUnauthorized, "invalid_token"
	if g := p.secrets[token]; g != nil && g.access == token && !p.state.RefuseAll {
		if slices.Contains(strings.Fields(g.asked.Get("scope")), p.state.Scope) || p.state.Scope == "" {
			return true
		}
		status, code = http.StatusForbidden, "insufficient_scope"
	}
	if !p.state.Legacy && !p.state.NoHint {
		description := p.site + "/.well-known/oauth-protected-resource/mcp"
		w.Header().Set("WWW-Authenticate", fmt.Sprintf("Bearer error=%q, scope=%q, resource_metadata=%q", code, p.state.Scope, description))
	}
	w.WriteHeader(status)
	return false
}

func (p *Protected) describeResource(w http.ResponseWriter, r *http.Request) {
	if p.state.Legacy {
		http.NotFound(w, r)
		return
	}
	reply(w, http.StatusOK, oauthex.ProtectedResourceMetadata{
		Resource: p.state.Resource, AuthorizationServers: []string{p.issuer}, ScopesSupported: []string{"read", "openid"},
	})
}

func (p *Protected) describe(w http.ResponseWriter, r *http.Request) {
	self := "http://" + r.Host
	meta := oauthex.AuthServerMeta{
		Issuer: self, AuthorizationEndpoint: self + "/authorize", TokenEndpoint: self + "/token", RevocationEndpoint: self + "/revoke",
		CodeChallengeMethodsSupported: []string{"S256"}, TokenEndpointAuthMethodsSupported: []string{p.state.AuthMethod},
		AuthorizationResponseIssParameterSupported: true, ClientIDMetadataDocumentSupported: p.state.ClientDocument != "",
	}
	if p.state.ClientDocument == "" {
		meta.RegistrationEndpoint = self + "/register"
	}
	reply(w, http.StatusOK, meta)
}

func (p *Protected) register(w http.ResponseWriter, r *http.Request) {
	client := &oauthex.ClientRegistrationResponse{ClientID: rand.Text()}
	err := json.NewDecoder(r.Body).Decode(&client.ClientRegistrationMetadata)
	if err != nil || len(client.RedirectURIs) == 0 || client.TokenEndpointAuthMethod != p.state.AuthMethod {
		refuse(w, "invalid_client_metadata")
		return
	}
	if p.state.AuthMethod != "none" {
		client.ClientSecret = "secret+/" + rand.Text()
	}
	p.clients[client.ClientID] = client
	reply(w, http.StatusCreated, client)
}

func (p *Protected) authorize(w http.ResponseWriter, r *http.Request) {
	q := r.URL.Query()
	if document := p.state.ClientDocument; document != "" {
		p.clients[document] = &oauthex.ClientRegistrationResponse{ClientID: document}
		p.clients[document].RedirectURIs = []string{q.Get("redirect_uri")}
	}
	client := p.clients[q.Get("client_id")]
	switch {
	case client == nil || !slices.Contains(client.RedirectURIs, q.Get("redirect_uri")):
		refuse(w, "invalid_client")
	case q.Get("response_type") != "code" || q.Get("code_challenge_method") != "S256" || q.Has("scope") && q.Get("scope") == "":
		refuse(w, "invalid_request")
	case q.Get("resource") != p.state.Resource:
		refuse(w, "invalid_target")
	default:
		g := &grant{asked: q, code: rand.Text()}
		p.secrets[g.code] = g
		answer := url.Values{"code": {g.code}, "state": {q.Get("state")}, "iss": {cmp.Or(p.state.AnswerIssuer, "http://"+r.Host)}}
		http.Redirect(w, r, q.Get("redirect_uri")+"?"+answer.Encode(), http.StatusFound)
	}
}

// authenticate returns the id of a request's client, or "" if that is unknown or has not proved itself.
func (p *Protected) authenticate(r *http.Request) string {
	id, secret := r.PostFormValue("client_id"), r.PostFormValue("client_secret")
	if p.state.AuthMethod == "client_secret_basic" {
		id, secret, _ = r.BasicAuth()
		secret, _ = url.QueryUnescape(secret) // A malformed one is wrong.
	}
	if client := p.clients[id]; client == nil || client.ClientSecret != secret {
		return ""
	}
	return id
}

func (p *Protected) token(w http.ResponseWriter, r *http.Request) {
	client, refreshing := p.authenticate(r), r.PostFormValue("grant_type") == "refresh_token"
	g := p.secrets[cmp.Or(r.PostFormValue("code"), r.PostFormValue("refresh_token"))]
	switch {
	case p.state.Down:
		w.WriteHeader(http.StatusServiceUnavailable)
	case client == "":
		refuse(w, "invalid_client")
	case r.PostFormValue("resource") != p.state.Resource:
		refuse(w, "invalid_target")
	case g == nil || g.asked.Get("client_id") != client:
		refuse(w, "invalid_grant")
	case !g.allows(r.PostForm):
		*g = grant{asked: g.asked}
		refuse(w, "invalid_grant")
	default:
		if refreshing {
			p.state.Refreshes++
		}
		g.code, g.access, g.refresh = "", "access-"+rand.Text(), "refresh-"+rand.Text()
		p.secrets[g.access], p.secrets[g.refresh] = g, g
		reply(w, http.StatusOK, map[string]any{
			"access_token": g.access, "refresh_token": g.refresh, "token_type": "Bearer", "expires_in": 3600,
		})
	}
}

func (g *grant) allows(form url.Values) bool {
	if form.Get("grant_type") == "refresh_token" {
		return g.refresh != "" && form.Get("refresh_token") == g.refresh
	}
	proof := sha256.Sum256([]byte(form.Get("code_verifier")))
	return form.Get("grant_type") == "authorization_code" && g.code != "" && form.Get("code") == g.code &&
		form.Get("redirect_uri") == g.asked.Get("redirect_uri") && base64.RawURLEncoding.EncodeToString(proof[:]) == g.asked.Get("code_challenge")
}

func (p *Protected) revoke(w http.ResponseWriter, r *http.Request) {
	client, g := p.authenticate(r), p.secrets[r.PostFormValue("token")]
	switch {
	case client == "":
		refuse(w, "invalid_client")
	case g != nil && g.asked.Get("client_id") == client:
		*g = grant{asked: g.asked}
		p.state.Revocations++
	}
}
