// Package chatgpttest is a fake of OpenAI's sign-in for open-source clients, and of the limits that its API sets on a
// plan's requests. It rejects what OpenAI's documents say that it rejects, and shares no code with the client.
package chatgpttest

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"sync"
)

// Email is that of the user, who agrees to whatever is asked unless the [Behaviour] says otherwise.
const Email = "ada@example.com"

const (
	resource  = "https://api.openai.com/v1"
	planScope = "chatgpt.tokens.use.direct"
)

// A Behaviour departs from a sign-in in which all goes well.
type Behaviour struct {
	Deny        bool                 // the user says no
	WithholdUse bool                 // the user signs in, but keeps the plan back unless asked for consent again
	Ineligible  bool                 // the account has no plan
	Down        bool                 // tokens can be neither had nor revoked
	LimitUsed   bool                 // the plan's allowance is spent
	Claims      func(map[string]any) // changes the ID token before it is signed
	Unsigned    bool                 // the ID token has another's signature
}

// Counts say what the server has done.
type Counts struct{ Registrations, Refreshes, Revocations int }

// A Server is the issuer at URL, and the API at URL/v1. It is safe for concurrent use.
type Server struct {
	*httptest.Server

	mu        sync.Mutex
	behaviour Behaviour
	counts    Counts
	codes     map[string]url.Values // the request that each answers
	client    string                // that holds the tokens
	access    string
	refresh   string
}

var signingKey = sync.OnceValue(func() *rsa.PrivateKey {
	key, _ := rsa.GenerateKey(rand.Reader, 2048) // It fails only for a size that is too small.
	return key
})

// Start returns a running server, which the caller must close. Requests for answers go on to the model service at modelURL.
func Start(modelURL, modelKey string) *Server {
	s := &Server{codes: map[string]url.Values{}}
	mux := http.NewServeMux()
	for pattern, handle := range map[string]http.HandlerFunc{
		"GET /.well-known/openid-configuration": s.describe, "GET /.well-known/jwks.json": s.keys,
		"GET /api/accounts/authorize": s.authorize, "POST /api/accounts/oauth/token": s.token,
		"POST /api/accounts/oauth/revoke": s.revoke, "GET /v1/models": s.models,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			s.mu.Lock()
			defer s.mu.Unlock()
			handle(w, r)
		})
	}
	mux.Handle("POST /v1/responses", s.responses(modelURL, modelKey))
	s.Server = httptest.NewServer(mux)
	return s
}

// Behave replaces the behaviour.
func (s *Server) Behave(b Behaviour) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.behaviour = b
}

// Counts returns those so far.
func (s *Server) Counts() Counts {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.counts
}

// Expire makes the access token invalid ahead of its time. With disconnect the refresh token goes too, as when the user
// removes the app in ChatGPT's settings.
func (s *Server) Expire(disconnect bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.access = ""
	if disconnect {
		s.refresh = ""
	}
}

// Visit opens a sign-in page as a browser on another machine would, and returns the address at which it ends.
func Visit(page string) (string, error) {
	req, err := http.NewRequest(http.MethodGet, page, nil)
	if err != nil {
		return "", err
	}
	res, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		return "", err
	}
	defer res.Body.Close()
	if res.StatusCode != http.StatusFound {
		return "", fmt.Errorf("%s is refused: %s", page, res.Status)
	}
	return res.Header.Get("Location"), nil
}

func (s *Server) describe(w http.ResponseWriter, _ *http.Request) {
	reply(w, http.StatusOK, map[string]string{
		"issuer": s.URL, "jwks_uri": s.URL + "/.well-known/jwks.json", "authorization_endpoint": s.URL + "/api/accounts/authorize",
		"token_endpoint": s.URL + "/api/accounts/oauth/token", "revocation_endpoint": s.URL + "/api/accounts/oauth/revoke",
	})
}

func (*Server) keys(w http.ResponseWriter, _ *http.Request) {
	keys := []map[string]string{{"kty": "EC"}, {"kty": "RSA", "n": encode(signingKey().N.Bytes()), "e": "AQAB"}}
	reply(w, http.StatusOK, map[string]any{"keys": keys})
}

func (s *Server) authorize(w http.ResponseWriter, r *http.Request) {
	q := r.URL.Query()
	registers := q.Get("client_id") == "dynamic_agent_client"
	for name, pattern := range map[string]string{
		"response_type": "code", "resource": resource, "code_challenge_method": "S256", "code_challenge": `[\w-]{43}`,
		"state": ".{16,}", "nonce": ".{16,}", "client_id": `dynamic_agent_client|oaiapp_\d+`,
		"redirect_uri": `http://127\.0\.0\.1:\d+/auth/callback`, "ext_agent_host_id": "urn:uuid:[0-9a-f-]{36}",
		"scope": "openid profile email offline_access resource.invoke " + planScope,
	} {
		if !regexp.MustCompile("^("+pattern+")$").MatchString(q.Get(name)) || registers != q.Has("agent_name_hint") {
			http.Error(w, "invalid_request", http.StatusBadRequest)
			return
		}
	}
	answer := url.Values{"state": {q.Get("state")}}
	if s.behaviour.Deny {
		answer.Set("error", "access_denied")
	} else {
		if registers {
			s.counts.Registrations++
			q.Set("client_id", fmt.Sprint("oaiapp_", s.counts.Registrations))
			answer.Set("client_id", q.Get("client_id"))
		}
		answer.Set("code", rand.Text())
		s.codes[answer.Get("code")] = q
	}
	http.Redirect(w, r, q.Get("redirect_uri")+"?"+answer.Encode(), http.StatusFound)
}

func (s *Server) token(w http.ResponseWriter, r *http.Request) {
	switch {
	case s.behaviour.Down:
		http.Error(w, "<html>Try later</html>", http.StatusServiceUnavailable)
	case r.PostFormValue("resource") != resource || r.PostFormValue("scope") != "":
		reply(w, http.StatusBadRequest, map[string]string{"error": "invalid_request"})
	case r.PostFormValue("grant_type") == "authorization_code":
		s.exchange(w, r.PostForm)
	case r.PostFormValue("client_id") != s.client || s.refresh == "" || r.PostFormValue("refresh_token") != s.refresh:
		s.access, s.refresh = "", "" // A token that is used twice ends the sign-in.
		apiError(w, http.StatusUnauthorized, "refresh_token_reused", r.PostFormValue("refresh_token")+" was used already")
	default:
		s.counts.Refreshes++
		reply(w, http.StatusOK, s.issue())
	}
}

func (s *Server) exchange(w http.ResponseWriter, form url.Values) {
	asked, known := s.codes[form.Get("code")]
	delete(s.codes, form.Get("code"))
	challenge := sha256.Sum256([]byte(form.Get("code_verifier")))
	if !known || s.behaviour.Ineligible || len(form.Get("code_verifier")) < 43 || encode(challenge[:]) != asked.Get("code_challenge") ||
		form.Get("client_id") != asked.Get("client_id") || form.Get("redirect_uri") != asked.Get("redirect_uri") {
		reply(w, http.StatusBadRequest, map[string]string{"error": "invalid_grant"})
		return
	}
	s.client = form.Get("client_id")
	tokens := s.issue()
	tokens["id_token"], tokens["scope"] = s.identity(asked.Get("nonce")), asked.Get("scope")
	if s.behaviour.WithholdUse && asked.Get("prompt") != "consent" {
		tokens["scope"] = strings.TrimSuffix(asked.Get("scope"), planScope)
	}
	reply(w, http.StatusOK, tokens)
}

func (s *Server) issue() map[string]any {
	s.access, s.refresh = "access-"+rand.Text(), "refresh-"+rand.Text()
	return map[string]any{"access_token": s.access, "refresh_token": s.refresh, "token_type": "Bearer", "expires_in": 3600}
}

func (s *Server) identity(nonce string) string {
	const farFuture = 1 << 33 // Tests have clocks of their own.
	claims := map[string]any{"iss": s.URL, "aud": []string{s.client}, "sub": "user-1", "email": Email, "nonce": nonce, "exp": farFuture}
	if s.behaviour.Claims != nil {
		s.behaviour.Claims(claims)
	}
	payload, _ := json.Marshal(claims)
	signed := encode([]byte(`{"alg":"RS256"}`)) + "." + encode(payload)
	digest := sha256.Sum256([]byte(signed))
	if s.behaviour.Unsigned {
		digest[0]++
	}
	signature, _ := rsa.SignPKCS1v15(nil, signingKey(), crypto.SHA256, digest[:])
	return signed + "." + encode(signature)
}

func (s *Server) revoke(w http.ResponseWriter, r *http.Request) {
	if s.behaviour.Down {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	s.counts.Revocations++
	if r.PostFormValue("client_id") == s.client && r.PostFormValue("token") == s.refresh {
		s.access, s.refresh = "", ""
	}
}

func encode(data []byte) string { return base64.RawURLEncoding.EncodeToString(data) }

func reply(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value)
}

func apiError(w http.ResponseWriter, status int, code, message string) {
	reply(w, status, map[string]any{"error": map[string]string{"code": code, "message": message}})
}
