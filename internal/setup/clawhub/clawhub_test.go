package clawhub

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func serve(t *testing.T, handle http.HandlerFunc) Client {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return New(func(name string) string {
		return map[string]string{"CLAWHUB_URL": server.URL + "/", "CLAWHUB_TOKEN": "clh_1"}[name]
	})
}

func TestTheTokenStaysWithTheRegistry(t *testing.T) {
	elsewhere := serve(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "registry: %s; elsewhere: %s", r.FormValue("saw"), r.Header.Get("Authorization"))
	})
	client := serve(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, elsewhere.URL+"?saw="+strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), http.StatusFound)
	})
	archive, err := client.Download(t.Context(), Ref{Slug: "tides"}, "1.0.0")
	if got := string(archive.Zip); got != "registry: clh_1; elsewhere: " {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestFailures(t *testing.T) {
	for want, handle := range map[string]http.HandlerFunc{
		"answered 429: Rate limit exceeded; try again in 34 s": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "34")
			http.Error(w, "Rate limit exceeded", http.StatusTooManyRequests)
		},
		"answered 502: Bad Gateway":       func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "<html>", http.StatusBadGateway) },
		"does not answer as ClawHub does": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>Sign in") },
		"the download broke off":          func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "9") },
		"the download is over 8 MiB":      func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, strings.Repeat(" ", maxJSONBytes+1)) },
	} {
		if _, err := serve(t, handle).Search(t.Context(), "tides", 1); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
