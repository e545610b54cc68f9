package cli_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

// ollama [MODEL...]
//
// starts a stand-in for Ollama's lists, and sets $OLLAMA_HOST to it. A model with "embed" in its name calls no tools.
// A script must run it before "chela onboard", which would otherwise ask this machine's own Ollama.
func init() {
	commands["ollama"] = func(ts *testscript.TestScript, _ bool, names []string) {
		routes := http.NewServeMux()
		routes.HandleFunc("GET /api/tags", func(w http.ResponseWriter, _ *http.Request) {
			models := []map[string]string{}
			for _, name := range names {
				models = append(models, map[string]string{"name": name, "model": name})
			}
			_ = json.NewEncoder(w).Encode(map[string]any{"models": models})
		})
		routes.HandleFunc("POST /api/show", func(w http.ResponseWriter, r *http.Request) {
			var asked struct{ Model string }
			switch err := json.NewDecoder(r.Body).Decode(&asked); {
			case err != nil || !slices.Contains(names, asked.Model):
				http.Error(w, `{"error":"model not found"}`, http.StatusNotFound)
			case strings.Contains(asked.Model, "embed"):
				_, _ = w.Write([]byte(`{"capabilities":["embedding"]}`))
			default:
				_, _ = w.Write([]byte(`{"capabilities":["completion","tools"]}`))
			}
		})
		server := httptest.NewServer(routes)
		ts.Defer(server.Close)
		ts.Setenv("OLLAMA_HOST", strings.TrimPrefix(server.URL, "http://"))
	}
}
