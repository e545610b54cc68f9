package cli_test

// Scripts get this command too:
//
//	embeddings KEY
//	    Starts an embeddings service at $EMBEDDINGS_URL that requires the key, and the model "pets".
//	    It knows only whether a text is about a dog or puppy.

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() {
	commands["embeddings"] = func(ts *testscript.TestScript, _ bool, args []string) {
		mux := http.NewServeMux()
		mux.Handle("POST /v1/embeddings", petEmbeddings(args[0]))
		server := httptest.NewServer(mux)
		ts.Defer(server.Close)
		ts.Setenv("EMBEDDINGS_URL", server.URL+"/v1")
	}
}

func petEmbeddings(key string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			Model string
			Input []string
		}
		if r.Header.Get("Authorization") != "Bearer "+key {
			http.Error(w, `{"error":{"message":"wrong key"}}`, http.StatusUnauthorized)
			return
		}
		if json.NewDecoder(r.Body).Decode(&request) != nil || request.Model != "pets" {
			http.Error(w, `{"error":{"message":"no such model"}}`, http.StatusNotFound)
			return
		}
		var data []string
		for i, text := range request.Input {
			vector := "[0,1]"
			if strings.Contains(text, "dog") || strings.Contains(text, "puppy") {
				vector = "[1,0]"
			}
			data = append(data, fmt.Sprintf(`{"index":%d,"embedding":%s}`, i, vector))
		}
		fmt.Fprintf(w, `{"data":[%s]}`, strings.Join(data, ","))
	}
}
