// Package dashboard is the gateway's page: its files, its routes, and the values that it shows.
// It only presents. The figures are the report package's, and the gateway's
// HTTP interface decides who may see them.
package dashboard

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/chela-agent/chela/internal/base/tokenizer"
)

//go:embed page
var files embed.FS

var script = sync.OnceValue(bundleScripts)

// warm begins the work that only a first visit needs, so that it is done while the browser is still busy.
func warm() {
	go script()
	go tokenizer.Count("a")
}

// Files serves the page at / and what it loads under /page/. The page names those files in a folder that stands for
// their version, so that a browser can keep them until the binary brings others.
func Files() http.Handler {
	// The system's table of types is slow to load, and on Windows can be wrong about scripts.
	types := map[string]string{".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
	versioned := sync.OnceValue(func() string { return "page/" + version() + "/" })
	generated := map[string]func() string{
		"index.html":      func() string { return strings.ReplaceAll(source("index.html"), `"page/`, `"`+versioned()) },
		"page/bundle.js":  script,
		"page/bundle.css": func() string { return source("base.css") + source("views.css") + source("chat.css") },
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := strings.TrimPrefix(r.URL.Path, "/")
		if name == "" {
			warm()
			name = "index.html"
		}
		if file, isCurrent := strings.CutPrefix(name, versioned()); isCurrent {
			name = "page/" + file
			w.Header().Set("Cache-Control", "max-age=31536000, immutable")
		}
		w.Header().Set("Content-Type", types[path.Ext(name)]+"; charset=utf-8")
		if content, ok := generated[name]; ok {
			http.ServeContent(w, r, name, time.Time{}, strings.NewReader(content()))
		} else {
			http.ServeFileFS(w, r, files, name)
		}
	})
}

// source returns the text of one of the page's files, or "" if there is none.
func source(name string) string {
	content, _ := files.ReadFile("page/" + name)
	return string(content)
}

// version returns a digest of the page's files.
func version() string {
	digest := sha256.New()
	names, _ := fs.Glob(files, "page/*") // Neither call can fail on embedded files.
	for _, name := range names {
		content, _ := files.ReadFile(name)
		fmt.Fprintf(digest, "%s %d %s", name, len(content), content)
	}
	return hex.EncodeToString(digest.Sum(nil)[:8])
}

// Protect sets the headers of every answer to the page. With them a browser loads
// nothing from elsewhere, turns no string into markup, and keeps no copy of the data.
func Protect(h http.Header) {
	h.Set("Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; "+
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'")
	h.Set("Referrer-Policy", "no-referrer")
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Cross-Origin-Resource-Policy", "same-origin")
	h.Set("Cache-Control", "no-store")
}
