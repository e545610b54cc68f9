package cli_test

// Each script has a web server at $WEB_URL. It serves the script's "site" folder, redirects /redirect?to=ADDRESS,
// and stands in for DuckDuckGo, and with the key $WEB_KEY, for Brave's Search API and a model that searches.
// It also transcribes any recording, which it finds 50 minutes long.

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

const braveKey = "BSA-key-of-the-fake"

func init() {
	setups = append(setups, func(env *testscript.Env) error {
		mux := http.NewServeMux()
		mux.Handle("/", http.FileServer(http.Dir(filepath.Join(env.WorkDir, "site"))))
		mux.HandleFunc("GET /res/v1/web/search", braveSearch)
		mux.HandleFunc("POST /html/", duckDuckGo)
		mux.HandleFunc("POST /v1/chat/completions", searchingModel)
		mux.Handle("/moved/", http.RedirectHandler("/res/v1/web/search?q=a", http.StatusFound))
		mux.HandleFunc("POST /v1/audio/transcriptions", func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, `{"text": "A long talk.", "usage": {"type": "duration", "seconds": 3000}}`)
		})
		mux.HandleFunc("/redirect", func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, r.FormValue("to"), http.StatusFound) })
		server := httptest.NewServer(mux)
		env.Defer(server.Close)
		env.Setenv("WEB_URL", server.URL)
		env.Setenv("WEB_KEY", braveKey)
		return nil
	})
	// "web TOOL JSON" has the model make one call, in which $WEB_URL is expanded, and puts the result on stdout.
	commands["web"] = plain(func(ts *testscript.TestScript, w *words) {
		tool, arguments := w.next(), strings.ReplaceAll(w.next(), "$WEB_URL", ts.Getenv("WEB_URL"))
		queueMove(ts, &words{ts, []string{"call", tool, arguments}})
		queueMove(ts, &words{ts, []string{"say", "Done."}})
		ts.Check(ts.Exec("chela", "agent", "--local", "-m", "Look it up"))
		sent(ts, &words{ts, []string{"result"}})
	})
}

func duckDuckGo(w http.ResponseWriter, r *http.Request) {
	if r.PostFormValue("q") != "fish" {
		w.WriteHeader(http.StatusAccepted)
		return
	}
	fmt.Fprint(w, `<div class="result"><a class="result__a" href="https://a.example/">Fish</a></div>`)
}

func searchingModel(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") != "Bearer "+braveKey {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	fmt.Fprint(w, `{"choices":[{"message":{"content":"Fish is hot.","annotations":[{"url_citation":{"url":"https://a.example/"}}]}}]}`)
}

func braveSearch(w http.ResponseWriter, r *http.Request) {
	q := r.URL.Query()
	count, _ := strconv.Atoi(q.Get("count"))
	valid := func(name, pattern string) bool {
		return !q.Has(name) || regexp.MustCompile("^("+pattern+")$").MatchString(q.Get(name))
	}
	reject := func(code, detail string) {
		w.WriteHeader(http.StatusUnprocessableEntity)
		fmt.Fprintf(w, `{"type":"ErrorResponse","error":{"status":422,"code":%q,"detail":%q}}`, code, detail)
	}
	switch {
	case r.Header.Get("X-Subscription-Token") != braveKey:
		reject("SUBSCRIPTION_TOKEN_INVALID", "No such token.")
	case q.Get("q") == "" || len(q.Get("q")) > 400 || len(strings.Fields(q.Get("q"))) > 50, count < 1 || count > 20,
		!valid("country", "ALL|DE|GB|US"), !valid("search_lang", "de|en|jp|nb|pt-br|zh-hans"), !valid("freshness", `p[dwmy]|[\d-]{10}to[\d-]{10}`):
		reject("VALIDATION", "Bad parameter.")
	case q.Get("q") == "nothing":
		fmt.Fprint(w, `{"type":"search"}`)
	default:
		fmt.Fprintf(w, `{"type":"search","web":{"results":[
			{"title":"Fish &amp; chips","url":"https://a.example/","description":"It&#x27;s <strong>hot</strong>.","age":"2 days ago"},
			{"title":"Your query","url":"https://b.example/","description":%q}]}}`, strings.ReplaceAll(r.URL.RawQuery, "&", " "))
	}
}
