// Package dashboard is the gateway's page: its files, its routes, and the values that it shows.
// It only presents. The figures are the report package's, and the gateway's
// HTTP interface decides who may see them.
package dashboard

import (
	"embed"
	"net/http"
	"path"
	"strings"

	"github.com/chela-agent/chela/internal/base/tokenizer"
)

//go:embed page
var files embed.FS

// Files serves the page at / and what it loads under /page/.
func Files() http.Handler {
	// The system's table of types is slow to load, and on Windows can be wrong about scripts.
	types := map[string]string{".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := strings.TrimPrefix(r.URL.Path, "/")
		if name == "" {
			name = "page/index.html"
			go tokenizer.Count("a") // The tokenizer loads while the browser loads the scripts.
		}
		w.Header().Set("Content-Type", types[path.Ext(name)]+"; charset=utf-8")
		http.ServeFileFS(w, r, files, name)
	})
}

// Protect sets the headers of every answer to the page. With them a browser loads
// nothing from elsewhere, turns no string into markup, and keeps no copy.
func Protect(h http.Header) {
	h.Set("Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "+
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'")
	h.Set("Referrer-Policy", "no-referrer")
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Cross-Origin-Resource-Policy", "same-origin")
	h.Set("Cache-Control", "no-store")
}
