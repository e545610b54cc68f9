package memory

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/chela-agent/chela/internal/provider"
)

// topics is an embeddings service with a dimension for each topic. It answers in reverse order, as the format allows.
type topics struct {
	received []string
	// fault, if set, answers every request after the first few.
	fault http.HandlerFunc
	few   int
}

func (s *topics) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if s.few--; s.fault != nil && s.few < 0 {
		s.fault(w, r)
		return
	}
	var request struct {
		Model string
		Input []string
	}
	if json.NewDecoder(r.Body).Decode(&request) != nil || request.Model == "" || len(request.Input) == 0 ||
		slices.Contains(request.Input, "") {
		http.Error(w, "malformed", http.StatusBadRequest)
		return
	}
	s.received = append(s.received, request.Input...)
	var data []string
	for i, text := range slices.Backward(request.Input) {
		data = append(data, fmt.Sprintf(`{"index":%d,"embedding":[%d,%d,%d]}`, i,
			strings.Count(text, "dog")+strings.Count(text, "puppy"), strings.Count(text, "car"), strings.Count(text, "tax")))
	}
	fmt.Fprintf(w, `{"data":[%s]}`, strings.Join(data, ","))
}

func (r *rig) embedWith(s *topics) *topics {
	server := httptest.NewServer(s)
	r.t.Cleanup(server.Close)
	client, err := provider.OpenEmbeddings("", provider.Endpoint{BaseURL: server.URL})
	r.must(err)
	r.Embedder = &Embedder{Server: client, Model: "topics", Mask: strings.NewReplacer("hunter2", "***").Replace}
	return s
}

func TestMeaningAndWordsAreFused(t *testing.T) {
	r := newRig(t, map[string]string{"memory/a.md": "A puppy!", "memory/b.md": "The car, XJ42.", "memory/c.md": "Fed the dog."})
	r.expect("dog", "memory/c.md#L1")
	r.embedWith(&topics{})
	r.expect("dog", "memory/c.md#L1", "memory/a.md#L1")
	r.expect("xj42", "memory/b.md#L1")
	r.expect("tax")
}

func TestAPassageIsSentOnceAndMasked(t *testing.T) {
	r := newRig(t, map[string]string{"memory/a.md": "## Dog\npuppy\n## Key\nhunter2"})
	service := r.embedWith(&topics{})
	sends := func(want ...string) {
		t.Helper()
		service.received = nil
		if r.find("dog"); !slices.Equal(service.received, want) {
			t.Errorf("sent %q, want %q", service.received, want)
		}
	}
	sends("dog", "## Key\n***", "## Dog\npuppy")
	sends("dog")
	r.write("memory/a.md", "## Car\nred\n## Dog\npuppy")
	sends("dog", "## Car\nred")
	r.Embedder.Model = "another"
	sends("dog", "## Dog\npuppy", "## Car\nred")
}

func TestKeywordsOutliveTheEmbeddingsServer(t *testing.T) {
	reply := func(status int, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(status)
			_, _ = io.WriteString(w, body)
		}
	}
	for cause, service := range map[string]*topics{
		"HTTP 401: bad key ***":           {fault: reply(401, `{"error":{"message":"bad key hunter2"}}`)},
		"HTTP 307":                        {fault: reply(307, "")},
		"HTTP 429":                        {fault: reply(429, ""), few: 1},
		"the reply is not one embedding":  {fault: reply(200, "<html>")},
		"its embeddings differ in length": {fault: reply(200, `{"data":[{"embedding":[1]}]}`), few: 1},
	} {
		r := newRig(t, map[string]string{"MEMORY.md": "dog"})
		unused := *service
		r.embedWith(service)
		found := r.find("dog")
		if len(found.Results) != 1 || len(found.Warnings) != 1 || !strings.Contains(found.Warnings[0], "failed: "+cause) {
			t.Errorf("%s: got %v", cause, found)
		}
		r.embedWith(&unused)
		if _, err := r.Update(t.Context()); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: Update gave %v", cause, err)
		}
	}
}

func TestUpdateEmbedsWhatASearchLeaves(t *testing.T) {
	const passages = 2*mostEmbedded + 1
	var note strings.Builder
	for i := range passages - 1 {
		fmt.Fprintf(&note, "## %d\ncar\n", i)
	}
	r := newRig(t, map[string]string{"MEMORY.md": "puppy\n" + note.String()})
	r.embedWith(&topics{})
	if found := r.find("dog"); len(found.Results) > 0 || len(found.Warnings) != 1 {
		t.Errorf("before: %v", found)
	}
	if got, err := r.Update(t.Context()); err != nil || got.Files != 1 || got.Passages != passages || !got.Embedded {
		t.Errorf("got %v, %v", got, err)
	}
	r.expect("dog", "MEMORY.md#L1")
}
