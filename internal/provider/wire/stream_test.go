package wire

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/chela-agent/chela/internal/testutil/golden"
	"github.com/chela-agent/chela/llm"
)

// untilEnd is a format with two events: "end", and a fault.
type untilEnd struct{ done bool }

func (d *untilEnd) Whole() bool { return d.done }

func (d *untilEnd) Decode(data []byte) (bool, error) {
	if data[0] == '{' {
		return false, ParseFault(data)
	}
	d.done = string(data) == "end"
	return d.done, nil
}

// at returns a target with a secret in each place that can hold one.
func at(address string) Target {
	u, _ := url.Parse(address + "/v1/messages?token=secret-query")
	u.User = url.UserPassword("me", "secret-password")
	return Target{
		Model: llm.Model{Provider: "acme", ID: "big-1", API: llm.AnthropicMessages},
		URL:   u, Auth: StaticKey{Token: "secret-key", Source: "ACME_API_KEY"},
	}
}

type roundTrip func(*http.Request) (*http.Response, error)

func (f roundTrip) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// replying returns a client that answers from memory.
func replying(status int, header, body string) *http.Client {
	return &http.Client{Transport: roundTrip(func(*http.Request) (*http.Response, error) {
		res := &http.Response{StatusCode: status, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body))}
		if name, value, ok := strings.Cut(header, ": "); ok {
			res.Header.Set(name, value)
		}
		return res, nil
	})}
}

func outcome(err error) string {
	e, ok := errors.AsType[*llm.Error](err)
	if !ok {
		return fmt.Sprint(err)
	}
	kind := []string{"rejected", "transient", "unreachable", "denied", "overflow"}[e.Kind]
	kind += []string{"", " for its form", " for its content", " for its bytes"}[e.Blame]
	if e.RetryAfter != 0 {
		kind += " for " + e.RetryAfter.String()
	}
	return kind + ": " + e.Message
}

const eventStream = "Content-Type: text/event-stream"

var replies = []struct {
	name         string
	status       int
	header, body string
}{
	{"mislabelled stream without a last blank line", 200, "Content-Type: text/plain", ": waiting\r\n\r\ndata:\r\n\r\ndata: end"},
	{"cut stream", 200, eventStream, "data: text\n\n"},
	{"only comments", 200, eventStream, ": OPENROUTER PROCESSING\n\n"},
	{"web page", 200, "Content-Type: text/html", `<html>"error"</html>`},
	{"whole answer as JSON", 200, "Content-Type: application/json", `{"choices":[],"error":null,"usage":{}}`},
	{"error as a 200", 200, "Content-Type: application/json", `{"error":{"code":429,"message":"Slow down"}}`},
	{"overload in a stream", 200, eventStream, `data: {"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`},
	{"bad request in a stream", 200, eventStream, `data: {"type":"error","error":{"type":"invalid_request_error","message":"No."}}`},
	{"bad image in a stream", 200, eventStream, `data: {"type":"error","code":"image_too_large","message":"Too large."}`},
	{
		"overflow in a stream", 200, eventStream,
		`data: {"type":"error","code":"context_length_exceeded","message":"Your input exceeds the context window of this model."}`,
	},
	{"wrong key", 401, "", `{"error":{"message":"Incorrect API key provided: secr***key."}}`},
	{
		"wrong key at Google", 400, "",
		`[{"error":{"code":400,"message":"API key not valid. Please pass a valid API key.","status":"INVALID_ARGUMENT"}}]`,
	},
	{"echoed secrets and escapes", 403, "", `{"detail":"secret-key secret-query\nsecret-password \u001b[2J"}`},
	{"unknown model at Anthropic", 404, "", `{"type":"error","error":{"type":"not_found_error","message":"model: big-1"}}`},
	{"unknown model at OpenRouter", 400, "", `{"error":{"message":"big-1 is not a valid model ID","code":400}}`},
	{"wrong path", 404, "", "404 page not found"},
	{"no credit", 402, "", `{"error":"Payment needed"}`},
	{"no credit at Anthropic", 400, "", `{"error":{"message":"Your credit balance is too low to access the Anthropic API."}}`},
	{
		"spend limit", 429, "Retry-After: 9",
		`{"error":{"message":"Limit reached.","details":{"error_code":"enforced_spend_limit_reached"}}}`,
	},
	{"no quota", 429, "", `{"error":{"message":"You exceeded your current quota.","code":"insufficient_quota"}}`},
	{
		"rate limit at Google", 429, "",
		`[{"error":{"code":429,"message":"You exceeded your current quota.","details":[{},{"retryDelay":"34s"}]}}]`,
	},
	{"rate limit in seconds", 429, "Retry-After: 2", `{"error":{"message":"Reduce the length of the messages, or wait."}}`},
	{"rate limit in milliseconds", 429, "Retry-After-Ms: 250", ""},
	{"rate limit until a date", 503, "Retry-After: Sat, 01 Jan 2000 00:01:00 GMT", "<html>Busy</html>"},
	{"senseless wait", 529, "Retry-After: -5", `{"error":{"message":"Overloaded"}}`},
	{"timeout", 408, "", ""},
	{"told to retry", 400, "X-Should-Retry: true", "Again"},
	{"told not to retry", 500, "X-Should-Retry: false", "Never"},
	{"body too large", 413, "", ""},
	{
		"overflow at Gemini", 400, "",
		`[{"error":{"message":"The input token count (9) exceeds the maximum number of tokens allowed (8)."}}]`,
	},
	{
		"overflow at llama.cpp", 400, "",
		`{"error":{"code":400,"message":"request (9 tokens) exceeds the available context size (8 tokens)"}}`,
	},
	{"overflow at Ollama", 500, "", `{"error":"no user query found in messages"}`},
	{
		"overflow at Ollama's runner", 400, "",
		`{"error":{"message":"the prompt is longer than the context length currently available to the model"}}`,
	},
	{
		"overflow at Ollama on MLX", 500, "",
		`{"error":{"message":"input length (9 tokens) exceeds the model's maximum context length (8 tokens)"}}`,
	},
	{"overflow behind OpenRouter", 400, "", `{"error":{"message":"Provider returned error","metadata":{"raw":"prompt is too long"}}}`},
	{"overflow by code at Z.ai", 400, "", `{"error":{"code":"1261","message":"?"}}`},
	{"overflow in words at Z.ai", 400, "", `{"code":"1261","message":"Prompt exceeds max length"}`},
	{"overflow in escaped Chinese", 500, "", `{"error":{"message":"\u4e0a\u4e0b\u6587\u8fc7\u957f"}}`},
	{"overflow at Bedrock", 400, "", `{"message":"Input is too long for requested model."}`},
	{"retired model", 410, "", `{"detail":"It has reached its end of life."}`},
	{"contract's spend limit", 429, "", `{"error":{"message":"No more.","details":{"error_code":"contract_spend_limit_reached"}}}`},
	{
		"one request over the rate", 413, "Retry-After: 30",
		`{"error":{"message":"Request too large on tokens per minute (TPM): Limit 8000, Requested 9000, please reduce your message size"}}`,
	},
	{"the rate of tokens", 429, "", `{"error":{"message":"Rate limit reached on tokens per min (TPM): Limit 8000, Used 7000"}}`},
	{"filter at DeepSeek", 400, "", `{"error":{"message":"Content Exists Risk"}}`},
	{"filter at MiniMax", 500, "", `{"error":{"message":"input new_sensitive (1026)"}}`},
	{"filter at OpenRouter", 403, "", `{"error":{"message":"big-1 requires moderation. Your input was flagged."}}`},
	{"bad setting", 400, "", `{"error":{"message":"Unsupported parameter: 'top_k'."}}`},
	{"long complaint", 422, "", strings.Repeat("Très long. ", 100_000)},
}

func TestReplies(t *testing.T) {
	var got strings.Builder
	synctest.Test(t, func(t *testing.T) {
		for _, r := range replies {
			err := at("https://acme.example").stream(t.Context(), replying(r.status, r.header, r.body), nil, &untilEnd{})
			fmt.Fprintf(&got, "%s\n\t%s\n", r.name, outcome(err))
		}
	})
	golden.Check(t, "replies.txt", got.String())
}

func FuzzReply(f *testing.F) {
	for _, r := range replies[:len(replies)-1] {
		f.Add(uint16(r.status), r.body)
	}
	f.Fuzz(func(t *testing.T, status uint16, body string) {
		err := at("https://acme.example").stream(t.Context(), replying(int(status), "", body), nil, &untilEnd{})
		if _, classified := errors.AsType[*llm.Error](err); err != nil && !classified {
			t.Fatalf("unclassified: %v", err)
		}
		if text := outcome(err); strings.Contains(text, "secret-key") || strings.ContainsAny(text, "\n\x1b") {
			t.Fatalf("unfit to show: %q", text)
		}
	})
}

func TestSilence(t *testing.T) {
	// trickle sends a comment every four minutes for an hour, and then nothing.
	trickle := &http.Client{Transport: roundTrip(func(r *http.Request) (*http.Response, error) {
		body, w := io.Pipe()
		go func() {
			for range 15 {
				<-time.After(4 * time.Minute)
				fmt.Fprint(w, ": alive\n\n")
			}
			<-r.Context().Done()
			w.CloseWithError(r.Context().Err())
		}()
		return &http.Response{StatusCode: http.StatusOK, Body: body}, nil
	})}
	for address, minutes := range map[string]int{"https://acme.example": 5, "http://localhost:8080": 30, "http://192.168.1.9": 30} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			got := outcome(at(address).stream(t.Context(), trickle, nil, &untilEnd{}))
			want := fmt.Sprintf("transient: acme at %s/v1/messages sent nothing for %d minutes; try again", address, minutes)
			if waited := time.Since(start) - time.Hour; got != want || waited != time.Duration(minutes)*time.Minute {
				t.Errorf("after %v: %s", waited, got)
			}
		})
	}
	synctest.Test(t, func(t *testing.T) {
		impatient := at("http://localhost:8080")
		impatient.IdleTimeout = 10 * time.Minute
		got := outcome(impatient.stream(t.Context(), trickle, nil, &untilEnd{}))
		if !strings.HasSuffix(got, "sent nothing for 10m0s; models.providers.acme.timeoutSeconds allows more") {
			t.Error(got)
		}
	})
}

func answering() *httptest.Server {
	s := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); string(body) == "\"hello\"\n" {
			fmt.Fprint(w, "data: end\n\n")
		}
	}))
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	return s
}

func TestConnectionFailures(t *testing.T) {
	plain, secure, gone := answering(), answering(), answering()
	plain.Start()
	defer plain.Close()
	secure.StartTLS()
	defer secure.Close()
	gone.Start()
	gone.Close()
	goneURL, _ := url.Parse(gone.URL)
	noRoots := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: x509.NewCertPool()}}

	for _, c := range []struct {
		address    string
		transport  *http.Transport
		start, fix string
	}{
		{gone.URL, noRoots, "cannot reach acme at " + gone.URL, "models.providers.acme.baseUrl"},
		{secure.URL, noRoots, "the certificate of acme at " + secure.URL, "SSL_CERT_FILE"},
		{strings.Replace(plain.URL, "http", "https", 1), noRoots, "acme at https", "write http://"},
		{plain.URL, &http.Transport{Proxy: http.ProxyURL(goneURL)}, "cannot reach the proxy", "HTTPS_PROXY"},
	} {
		got := outcome(at(c.address).stream(t.Context(), &http.Client{Transport: c.transport}, "hello", &untilEnd{}))
		if !strings.HasPrefix(got, "unreachable: "+c.start) || !strings.Contains(got, c.fix) || strings.Contains(got, "secret") {
			t.Errorf("want %q and %q, got %s", c.start, c.fix, got)
		}
	}
}

func TestRedirectStaysOnItsServer(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter,
		*http.Request) {
		t.Error("the request reached another server")
	}))
	defer other.Close()
	mux := http.NewServeMux()
	mux.Handle("/away/", http.RedirectHandler(other.URL+"/v1?token=secret-query", http.StatusTemporaryRedirect))
	mux.Handle("/moved/", http.RedirectHandler("/here", http.StatusPermanentRedirect))
	mux.HandleFunc("POST /here", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "data: end\n\n") })
	s := httptest.NewServer(mux)
	defer s.Close()

	if err := at(s.URL+"/moved").Stream(t.Context(), nil, &untilEnd{}); err != nil {
		t.Error(err)
	}
	if got := outcome(at(s.URL+"/away").Stream(t.Context(), nil, &untilEnd{})); !strings.Contains(got, "redirects to "+other.URL+"/v1;") {
		t.Error(got)
	}
}
