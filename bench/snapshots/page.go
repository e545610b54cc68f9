package main

import (
	"bytes"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
)

// numberAttribute tells an element in both browsers.
const numberAttribute = "data-snapshots-number"

// A page is a saved one, without its scripts and all that it would load.
type page struct {
	name string
	html []byte
}

func readPage(file string) (*page, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	doc, err := html.Parse(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	for i, n := range slices.Collect(doc.Descendants()) {
		switch {
		case n.Type != html.ElementNode:
		case slices.Contains([]string{"script", "link", "meta", "base", "iframe", "object", "embed", "source", "track"}, n.Data):
			n.Parent.RemoveChild(n)
		default:
			n.Attr = slices.DeleteFunc(n.Attr, func(a html.Attribute) bool {
				return slices.Contains([]string{"src", "srcset", "poster", "background"}, a.Key)
			})
			n.Attr = append(n.Attr, html.Attribute{Key: numberAttribute, Val: strconv.Itoa(i)})
		}
	}
	var out bytes.Buffer
	err = html.Render(&out, doc)
	return &page{strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)), out.Bytes()}, err
}

func (p *page) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'") // for what its styles would load
	_, _ = w.Write(p.html)
}
