package search

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// serve answers every request alike, and keeps the last one as "METHOD path?query key body".
func serve(t *testing.T, status int, reply string) (Server, *string) {
	t.Helper()
	var last string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		key := r.Header.Get("Authorization") + r.Header.Get("X-Api-Key") + r.Header.Get("X-Goog-Api-Key")
		last = fmt.Sprintf("%s %s %s %s", r.Method, r.URL, key, body)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, reply)
	}))
	t.Cleanup(server.Close)
	return Server{BaseURL: server.URL, Key: "k"}, &last
}

func outcome(found Found, err error) string {
	if err != nil {
		return "error: " + err.Error()
	}
	return fmt.Sprint(found.Answer, found.Results)
}

const duckPage = `<div class="result result--ad"><a class="result__a" href="https://duckduckgo.com/y.js?ad=1">Buy</a></div>
<div class="result web-result"><h2><a class="result__a" href="//duckduckgo.com/l/?uddg=https%3A%2F%2Fa.example%2F%3Fx%3D1&amp;rut=9">Fish &amp;
chips</a></h2><a class="result__snippet">It is <b>hot</b>.</a></div>
<div class="result web-result"><a class="result__a" href="javascript:go()">Odd</a></div>
<div class="result web-result"><a class="result__a" href="https://b.example/">B</a></div>`

func TestDuckDuckGo(t *testing.T) {
	for _, c := range []struct {
		status     int
		page, want string
	}{
		{200, duckPage, "[{Fish & chips https://a.example/?x=1 It is hot. } {B https://b.example/  }]"},
		{200, `<div class="result result--no-result"><div class="no-results">No results.</div></div>`, "[]"},
		{200, `<form id="challenge-form"></form>`, "error: DuckDuckGo refused"},
		{202, ``, "error: DuckDuckGo refused"},
		{200, `<main>A new design</main>`, "error: DuckDuckGo's page has a form that chela cannot read"},
		{302, ``, "error: DuckDuckGo answered with status 302"},
	} {
		server, _ := serve(t, c.status, c.page)
		if got := outcome(DuckDuckGo{Server: server}.Search(t.Context(), Query{Text: "fish"})); !strings.HasPrefix(got, c.want) {
			t.Errorf("%d %s gives %q", c.status, c.page, got)
		}
	}
}

func TestDuckDuckGoTakesFiltersAndNoBang(t *testing.T) {
	server, last := serve(t, http.StatusOK, duckPage)
	found, err := DuckDuckGo{Server: server}.Search(t.Context(), Query{Text: "!g css", Country: "GB", Language: "fr", Period: Period{Unit: "week"}})
	if err != nil || *last != "POST /html/  b=&df=w&kl=uk-en&q=g+css" || fmt.Sprint(found.Unapplied) != "[search_lang]" {
		t.Errorf("%q leaves %v unapplied: %v", *last, found.Unapplied, err)
	}
}

func TestSearXNG(t *testing.T) {
	for _, c := range []struct {
		status      int
		reply, want string
	}{
		{200, `{"results":[{"title":"A","url":"https://a.example/","content":"1<2","publishedDate":"2027-01-01T00:00:00"}]}`, "[{A https://a.example/ 1<2 2027-01-01}]"},
		{200, `{"results":[],"unresponsive_engines":[]}`, "[]"},
		{200, `{"results":[],"unresponsive_engines":[["brave","CAPTCHA"]]}`, "error: the engines behind SearXNG failed"},
		{200, `<html>Sign in</html>`, "error: the server at SearXNG's baseUrl did not answer"},
		{403, ``, "error: SearXNG answered with status 403: its settings.yml must list json"},
	} {
		server, _ := serve(t, c.status, c.reply)
		if got := outcome(SearXNG{Server: server}.Search(t.Context(), Query{Text: "fish"})); !strings.HasPrefix(got, c.want) {
			t.Errorf("%d %s gives %q", c.status, c.reply, got)
		}
	}
}

func TestHosted(t *testing.T) {
	const found = "Hot.[{A https://a.example/  }]"
	for _, c := range []struct{ provider, request, reply, want string }{
		{
			"anthropic", "POST /v1/messages k ", `{"content":[{"type":"text","text":"I will look."},
			{"type":"web_search_tool_result","content":[{"title":"A","url":"https://a.example/"}]},{"type":"text","text":"Hot."}]}`, found,
		},
		{
			"anthropic", "POST /v1/messages k ", `{"content":[{"type":"web_search_tool_result","content":{"error_code":"too_many_requests"}}]}`,
			`error: the search at anthropic failed: {"error_code":"too_many_requests"}`,
		},
		{
			"openai", "POST /v1/responses Bearer k ", `{"output":[{"type":"web_search_call"},{"content":[{"type":"output_text","text":"Hot.",
			"annotations":[{"title":"A","url":"https://a.example/"},{"title":"A","url":"https://a.example/"}]}]}]}`, found,
		},
		{
			"grok", "POST /v1/responses Bearer k ", `{"output":[{"content":[{"type":"output_text","text":"I recall that it is hot."}]}]}`,
			"error: the search at xai failed: its model answered without searching",
		},
		{
			"gemini", "POST /v1beta/models/m:generateContent k ", `{"candidates":[{"content":{"parts":[{"text":"Hot."}]},
			"groundingMetadata":{"webSearchQueries":["fish"],"groundingChunks":[{"web":{"title":"A","uri":"https://a.example/"}}]}}]}`, found,
		},
		{
			"perplexity", "POST /chat/completions Bearer k ",
			`{"choices":[{"message":{"content":"Hot."}}],"search_results":[{"title":"A","url":"https://a.example/"}]}`, found,
		},
	} {
		server, last := serve(t, http.StatusOK, c.reply)
		provider, _ := FindProvider(c.provider)
		got := outcome(Hosted{server, provider, "m"}.Search(t.Context(), Query{Text: "fish"}))
		if got != c.want || !strings.HasPrefix(*last, c.request) || !strings.Contains(*last, `\n\nfish"`) {
			t.Errorf("%s\ngives %q, want %q", *last, got, c.want)
		}
	}
}

func FuzzDuckPage(f *testing.F) {
	f.Add(duckPage)
	f.Fuzz(func(t *testing.T, page string) {
		results, _ := readDuckPage([]byte(page))
		for _, r := range results {
			if !strings.HasPrefix(r.URL, "http") {
				t.Errorf("%q is no web address", r.URL)
			}
		}
	})
}

func FuzzPeriod(f *testing.F) {
	for _, seed := range []string{"Week", "pd", "2026-01-01to2026-01-31"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		p, err := ParsePeriod(text)
		if err == nil && (p.First > p.Last || p.Unit != "" && p.First != "" || text != "" && p == Period{}) {
			t.Errorf("%q gave %+v", text, p)
		}
	})
}

// FuzzHostedReply checks that no reply of a provider's crashes its reader, and that one which is not JSON is an error.
func FuzzHostedReply(f *testing.F) {
	f.Add(`{"content": [{"type": "web_search_tool_result", "content": [{}]}], "usage": {"server_tool_use": {"web_search_requests": 1}}}`)
	f.Add(`{"output": [{"type": "web_search_call"}], "choices": [{"message": {}}], "candidates": [{"groundingMetadata": {}}]}`)
	f.Fuzz(func(t *testing.T, reply string) {
		for _, format := range []format{anthropicFormat{}, responsesFormat{}, geminiFormat{}, chatFormat{}} {
			if found, _, err := format.read([]byte(reply)); err == nil && !json.Valid([]byte(reply)) {
				t.Errorf("%T read %+v", format, found)
			}
		}
	})
}
