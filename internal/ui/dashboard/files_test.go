package dashboard

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestThePageIsSmall(t *testing.T) {
	names, _ := fs.Glob(files, "page/*")
	total := 0
	for _, name := range names {
		response := httptest.NewRecorder()
		Files().ServeHTTP(response, httptest.NewRequest("GET", "/"+strings.TrimSuffix(name, "page/index.html"), nil))
		total += response.Body.Len()
	}
	if t.Logf("%d files, %d bytes", len(names), total); total > 250_000 || total == 0 {
		t.Errorf("the page has %d bytes, want up to 250,000", total)
	}
}

func TestThePolicyNamesNoOtherSource(t *testing.T) {
	header := http.Header{}
	Protect(header)
	policy := header.Get("Content-Security-Policy")
	if !strings.HasPrefix(policy, "default-src 'none';") || strings.ContainsAny(strings.Replace(policy, "img-src 'self' blob:", "", 1), "*:.") || strings.Contains(policy, "unsafe") {
		t.Errorf("the policy is %q", policy)
	}
}
