package fetch

import (
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/guard/address"
	"github.com/chela-agent/chela/internal/guard/policy"
)

// never has [Get] follow every redirect.
func never(string) bool { return false }

// serve starts a server on loopback, and returns settings that allow its address alone.
func serve(t *testing.T, handle http.HandlerFunc) (Settings, string) {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	settings := Settings{WebFetch: config.DefaultWebFetch()}
	settings.Guard.Allowed = []string{"127.0.0.1"}
	return settings, server.URL
}

func isRefusal(err error) bool {
	_, refused := errors.AsType[policy.Refusal](err)
	return refused
}

func TestBodies(t *testing.T) {
	ascii := strings.Repeat("a", 2000)
	for _, c := range []struct{ kind, body, want string }{
		{"text/html", "<p>a <b>b</b>", "a **b**"},
		{"", "<!DOCTYPE html><p>sniffed", "sniffed"},
		{"text/html; charset=ISO-8859-1", "caf\xe9", "café"},
		{"text/html", "<meta charset=shift_jis>\x93\xfa\x96\x7b", "日本"},
		{"text/html", "caf\xe9 noir", "café noir"},
		{"text/plain", "\xff\xfeh\x00i\x00", "hi"},
		{"text/plain", "\ufeff<b>as  it is</b>\n", "<b>as  it is</b>\n"},
		{"application/json", `{"` + ascii + `": "é"}`, `{"` + ascii + `": "é"}`},
		{"text/markdown", "`<meta charset=gbk>` 日本", "`<meta charset=gbk>` 日本"},
		{"application/octet-stream", "#!/bin/sh\n", "#!/bin/sh\n"},
		{"application/pdf", "\x00\x01", "error: the page is not text, but application/pdf"},
		{"", "\x89PNG\r\n\x1a\n", "error: the page is not text, but image/png"},
	} {
		settings, address := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header()["Content-Type"] = []string{c.kind}
			fmt.Fprint(w, c.body)
		})
		page, err := Get(t.Context(), settings, address, false, never)
		if err != nil {
			page.Text = "error: " + err.Error()
		}
		if page.Text != c.want {
			t.Errorf("%s %.30q gives %.60q, want %.60q", c.kind, c.body, page.Text, c.want)
		}
	}
}

func TestAQueryIsSentAsABrowserSendsIt(t *testing.T) {
	settings, address := serve(t, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.RequestURI) })
	page, err := Get(t.Context(), settings, address+`/a b?q="São Paulo"&done=a%20b+c`, false, never)
	if want := "/a%20b?q=%22S%C3%A3o%20Paulo%22&done=a%20b+c"; err != nil || page.Text != want {
		t.Errorf("got %q, %v; want %q", page.Text, err, want)
	}
}

func TestAnEndlessCompressedBodyIsCut(t *testing.T) {
	settings, address := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		w.Header().Set("Content-Type", "text/plain")
		for z, err := gzip.NewWriter(w), error(nil); err == nil; err = z.Flush() {
			fmt.Fprint(z, strings.Repeat("a", 1024)+strings.Repeat("日", 1000))
		}
	})
	settings.MaxBytes = 1024 + 7
	page, err := Get(t.Context(), settings, address, false, never)
	if err != nil || !page.Cut || page.Text != strings.Repeat("a", 1024)+"日日" {
		t.Errorf("got %+v, %v", page, err)
	}
}

func TestAPrivateAddressIsNeverReached(t *testing.T) {
	var reached atomic.Bool
	_, inner := serve(t, func(http.ResponseWriter, *http.Request) { reached.Store(true) })
	byName, mapped := strings.Replace(inner, "127.0.0.1", "localhost", 1), strings.Replace(inner, "127.0.0.1", "[::ffff:127.0.0.1]", 1)
	for _, address := range []string{inner, byName, mapped} {
		if _, err := Get(t.Context(), Settings{WebFetch: config.DefaultWebFetch()}, address, false, never); !isRefusal(err) {
			t.Errorf("%s: %v", address, err)
		}
	}
	settings, outer := serve(t, http.RedirectHandler(byName, http.StatusFound).ServeHTTP)
	if _, err := Get(t.Context(), settings, outer, false, never); !isRefusal(err) || !strings.HasPrefix(err.Error(), "localhost is refused") {
		t.Errorf("after a redirect: %v", err)
	}
	if reached.Load() {
		t.Error("the server was reached")
	}
}

func TestAProxyIsNoWayRound(t *testing.T) {
	_, target := serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "direct") })
	settings, proxy := serve(t, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "proxied "+r.RequestURI) })
	if settings.client(nil).Transport.(guarded).proxy != nil {
		t.Error("the proxy variables are honoured by default")
	}
	through := func(g address.Guard) (string, error) {
		client := http.Client{Transport: guarded{guard: g, proxy: func(*http.Request) (*url.URL, error) { return url.Parse(proxy) }}}
		res, err := client.Get(target)
		if err != nil {
			return "", err
		}
		defer res.Body.Close()
		body, err := io.ReadAll(res.Body)
		return string(body), err
	}
	if got, err := through(address.Guard{}); !isRefusal(err) {
		t.Errorf("got %q, %v", got, err)
	}
	if got, err := through(address.Guard(settings.Guard)); got != "proxied "+target+"/" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestFailures(t *testing.T) {
	settings, address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/loop":
			http.Redirect(w, r, "/loop", http.StatusFound)
		case "/file":
			http.Redirect(w, r, "file:///notes.txt", http.StatusFound)
		case "/short":
			w.Header().Set("Content-Length", "100")
		case "/stall":
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		}
	})
	settings.TimeoutSeconds = 1
	for address, want := range map[string]string{
		address + "/loop":   "the page redirects more than 5 times",
		address + "/file":   `unsupported protocol scheme "file"`,
		address + "/short":  "the page broke off",
		address + "/stall":  "the page took over 1s",
		"file:///notes.txt": "the url must be a whole address",
		"http://":           "the url must be a whole address",
	} {
		if _, err := Get(t.Context(), settings, address, false, never); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", address, err, want)
		}
	}
}
