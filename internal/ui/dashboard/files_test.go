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

func TestABrowserKeepsOnlyTheFilesOfThisVersion(t *testing.T) {
	get := func(path string) *httptest.ResponseRecorder {
		response := httptest.NewRecorder()
		Protect(response.Header())
		Files().ServeHTTP(response, httptest.NewRequest("GET", path, nil))
		return response
	}
	script := "page/" + version() + "/bundle.js"
	if html := get("/").Body.String(); !strings.Contains(html, `src="`+script) || strings.Contains(html, `"page/bundle.css`) {
		t.Errorf("the page is\n%s", html)
	}
	for path, want := range map[string]bool{"/" + script: true, "/": false, "/page/app.js": false, "/page/0123/app.js": false} {
		if policy := get(path).Header().Get("Cache-Control"); strings.Contains(policy, "immutable") != want {
			t.Errorf("%s has the policy %q", path, policy)
		}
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
