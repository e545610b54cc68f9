package fetch

import (
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"

	"github.com/chela-agent/chela/internal/tool/web/readable"
)

// extract makes HTML readable, and leaves any other text as it is.
func extract(body []byte, res *http.Response, plain bool) (text string, needsScripts bool, err error) {
	if coding := res.Header.Get("Content-Encoding"); coding != "" && coding != "identity" {
		return "", false, fmt.Errorf("the page is compressed as %.20q, which was not asked for", coding)
	}
	declared, sniffed := res.Header.Get("Content-Type"), http.DetectContentType(body)
	kind := mediaType(declared)
	if kind == "" {
		kind = mediaType(sniffed)
	}
	if !strings.HasPrefix(kind, "text/") && !strings.HasPrefix(sniffed, "text/") {
		return "", false, fmt.Errorf("the page is not text, but %.60s", kind)
	}
	isHTML := kind == "text/html" || kind == "application/xhtml+xml"
	source, err := decode(body, declared, isHTML)
	if err != nil || !isHTML {
		return source, false, err
	}
	text = Readable(source, res.Request.URL, plain)
	return text, readable.NeedsScripts(source, text), nil
}

// Readable returns the main content of the HTML page at an address, as Markdown or, if plain, as bare text.
func Readable(html string, address *url.URL, plain bool) string {
	if plain {
		return readable.Text(html)
	}
	return readable.Markdown(html, address)
}

func mediaType(header string) string {
	kind, _, _ := mime.ParseMediaType(header)
	return kind
}

func decode(body []byte, contentType string, isHTML bool) (string, error) {
	encoding, name, certain := charset.DetermineEncoding(body, contentType)
	// That is the guess for any page whose first kilobyte is ASCII. In other text, a <meta> is only quoted.
	if !certain && (name == "windows-1252" || !isHTML) && utf8.Valid(body) {
		return string(body), nil
	}
	text, err := encoding.NewDecoder().Bytes(body)
	return strings.TrimPrefix(string(text), "\ufeff"), err
}
