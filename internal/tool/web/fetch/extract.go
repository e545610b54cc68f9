package fetch

import (
	"fmt"
	"mime"
	"net/http"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"

	"github.com/chela-agent/chela/internal/tool/web/readable"
)

// extract makes HTML readable, and leaves any other text as it is.
func extract(body []byte, res *http.Response, plain bool) (string, error) {
	if coding := res.Header.Get("Content-Encoding"); coding != "" && coding != "identity" {
		return "", fmt.Errorf("the page is compressed as %.20q, which was not asked for", coding)
	}
	declared, sniffed := res.Header.Get("Content-Type"), http.DetectContentType(body)
	kind := mediaType(declared)
	if kind == "" {
		kind = mediaType(sniffed)
	}
	if !strings.HasPrefix(kind, "text/") && !strings.HasPrefix(sniffed, "text/") {
		return "", fmt.Errorf("the page is not text, but %.60s", kind)
	}
	isHTML := kind == "text/html" || kind == "application/xhtml+xml"
	text, err := decode(body, declared, isHTML)
	switch {
	case err != nil || !isHTML:
		return text, err
	case plain:
		return readable.Text(text), nil
	}
	return readable.Markdown(text, res.Request.URL), nil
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
