package oauth

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"
)

// The flow as a whole is tested in packages chatgpt and mcp, against fakes of real services.

func TestATokenIsNotSentInTheClear(t *testing.T) {
	for address, want := range map[string]bool{
		"https://auth.example/token": true, "http://127.0.0.1:1/token": true, "http://[::1]/token": true, "http://localhost/": true,
		"http://auth.example/token": false, "file:///token": false, "": false,
	} {
		if got := CheckAddress(address) == nil; got != want {
			t.Errorf("%q: %t", address, got)
		}
	}
}

func TestARefusalNeitherQuotesNorForwardsTheToken(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/" {
			t.Error("the redirect was followed")
		}
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(http.StatusTemporaryRedirect)
		_, _ = w.Write([]byte(`{"error": "moved", "error_description": "` + r.PostFormValue("refresh_token") + ` is unknown"}`))
	}))
	defer server.Close()
	err := Session{}.post(t.Context(), server.URL, url.Values{"refresh_token": {"the-token"}}, nil)
	if err == nil || err.Error() != "moved: [secret masked] is unknown" || IsTemporary(err) {
		t.Errorf("got %v", err)
	}
}

func TestTokensAreTakenInTheFormsThatServersGive(t *testing.T) {
	now := time.Date(2027, 1, 11, 7, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		status    int
		expiresIn string
		want      time.Time
	}{
		{http.StatusOK, `"3600"`, now.Add(time.Hour)},
		{http.StatusCreated, `3600`, now.Add(time.Hour)},
		{http.StatusOK, `9999999999`, now.Add(longestLife)},
		{http.StatusOK, `null`, time.Time{}},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(c.status)
			_, _ = w.Write([]byte(`{"access_token": "the-token", "expires_in": ` + c.expiresIn + `}`))
		}))
		s := Session{Server: Server{TokenURL: server.URL}}
		_, err := s.requestTokens(t.Context(), now, url.Values{})
		server.Close()
		if err != nil || !s.Usable(now) || !s.Tokens.Expires.Equal(c.want) {
			t.Errorf("status %d with expires_in %s gave %+v, %v", c.status, c.expiresIn, s.Tokens, err)
		}
	}
}

func TestAnAddressIsFoundAndMaskedAmongWords(t *testing.T) {
	const address = "http://127.0.0.1:8989/back?code=the-code&state=chela-sign-in-ABC"
	for _, text := range []string{
		address, "Here: " + address + ".", "<" + address + ">\nThanks", "`" + address + "`",
		"[127.0.0.1/back?code=the-code&state=chela-sign-in-…](" + address + ")",
	} {
		if got := FindAddress(text); got != address {
			t.Errorf("%q has the address %q", text, got)
		}
		if masked := new(Masker).Mask(text); strings.Contains(masked, "the-code") || FindAddress(masked) != "" {
			t.Errorf("%q is masked as %q", text, masked)
		}
	}
	if other := "https://shop.example/?code=SALE&state=NY chela-sign-in-"; FindAddress(other) != "" || maskAddresses(other) != other {
		t.Error("another address passes for a sign-in's")
	}
	if link := "https://auth.example/?code_challenge=x&response_type=code&state=chela-sign-in-ABC"; FindAddress(link) != "" {
		t.Error("a sign-in's link passes for its answer")
	}
}

func TestAnAddressThatIsCutOffIsStillFoundAndMasked(t *testing.T) {
	request := Request{Port: UsualPort, Path: UsualPath}
	pending, err := Prepare(Server{AuthorizeURL: "https://auth.example/"}, request)
	if err != nil || FindAddress(pending.URL) != "" || maskAddresses(pending.URL) != pending.URL {
		t.Fatalf("the link passes for an answer, or was not made: %v", err)
	}
	start := pending.Request.Redirect + "?"
	for _, whole := range []string{start + "code=the-code&state=" + pending.State, start + "state=" + pending.State + "&code=the-code"} {
		for end := len(start); end <= len(whole); end++ {
			text := "Here: " + whole[:end]
			if found, masked := FindAddress(text), maskAddresses(text); found != whole[:end] || strings.Contains(masked, "?") {
				t.Fatalf("%q has the address %q, and is masked as %q", text, found, masked)
			}
		}
	}
}

func FuzzWhatAServerOrAUserSends(f *testing.F) {
	for _, seed := range []string{"a.b.c", `{"error":{"code":1}}`, "127.0.0.1/?code=1&state=%zz", "?error=x", "?code=1&state=" + statePrefix} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_ = parseRefusal(http.StatusBadRequest, []byte(text)).Error()
		keys := keySet{Keys: []struct{ Kty, N, E string }{{"RSA", text, "AQAB"}}}
		if _, err := keys.open(text); err == nil {
			t.Error("it passes for an ID token")
		}
		if address := FindAddress(text); !strings.Contains(text, address) || address == "" && maskAddresses(text) != text {
			t.Errorf("the address is %q, and the masked text %q", address, maskAddresses(text))
		}
		a := Attempt{Pending: &Pending{State: "the-state"}}
		if a.Paste(text) == nil && !strings.Contains(text, "state") && !strings.Contains(text, "%") {
			t.Error("it passes for an answer")
		}
	})
}
