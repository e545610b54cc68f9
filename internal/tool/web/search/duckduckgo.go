package search

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/html"

	"github.com/chela-agent/chela/internal/base/whitespace"
)

// duckRegions are DuckDuckGo's codes. A country's usual language comes first.
const duckRegions = "ar-es at-de au-en be-nl be-fr bg-bg br-pt ca-en ca-fr ch-de ch-fr cl-es cn-zh co-es cz-cs de-de dk-da ee-et es-es " +
	"fi-fi fr-fr gr-el hk-tzh hr-hr hu-hu id-en ie-en il-en in-en it-it jp-jp kr-kr lt-lt lv-lv mx-es my-en nl-nl no-no nz-en pe-es " +
	"ph-en pk-en pl-pl pt-pt ro-ro ru-ru se-sv sg-en sk-sk th-en tr-tr tw-tzh ua-uk uk-en us-en us-es vn-en za-en"

const otherEngines = "Try later, or fetch a page whose address you know. The owner can choose another engine (`chela docs web`)"

var (
	errDuckBlocked = errors.New("DuckDuckGo refused the search, which it takes for a robot's; " +
		"this says nothing of results. " + otherEngines)
	errDuckUnreadable = errors.New("DuckDuckGo's page has a form that chela cannot read; this says nothing of results. " + otherEngines)

	// bang matches the sign by which a word sends the whole search to another site.
	bang = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(^|\s)[!\\]+(\S)`) })
)

// DuckDuckGo is that engine's page for browsers without scripts. It needs no key, and blocks an address that asks too often.
type DuckDuckGo struct {
	Server
	Region     string // such as de-de, unless a query names a country
	SafeSearch string // strict, moderate or off
}

// Search implements [Engine].
func (d DuckDuckGo) Search(ctx context.Context, q Query) (Found, error) {
	region, unapplied := duckRegion(q)
	form := url.Values{"q": {bang().ReplaceAllString(q.Text, "$1$2")}, "b": {""}, "kl": {cmp.Or(region, d.Region, "wt-wt")}}
	if p := q.Period; p.Unit != "" {
		form.Set("df", p.Unit[:1])
	} else if p.First != "" {
		form.Set("df", p.First+".."+p.Last)
	}
	if level := map[string]string{"strict": "1", "off": "-2"}[d.SafeSearch]; level != "" {
		form.Set("kp", level)
	}
	const base = "https://html.duckduckgo.com"
	status, body, err := d.call(ctx, request{
		engine: "DuckDuckGo", base: base, path: "/html/", body: []byte(form.Encode()),
		header: http.Header{"Content-Type": {"application/x-www-form-urlencoded"}, "Referer": {base + "/"}},
	})
	switch {
	case err != nil:
		return Found{}, err
	case slices.Contains([]int{http.StatusAccepted, http.StatusForbidden, http.StatusTeapot, http.StatusTooManyRequests}, status):
		return Found{}, errDuckBlocked
	case status != http.StatusOK:
		return Found{}, statusError("DuckDuckGo", status, "")
	}
	results, err := readDuckPage(body)
	return Found{Results: results, Unapplied: unapplied}, err
}

// duckRegion returns the region nearest to a query's country and language, and the filters that it does not stand for.
func duckRegion(q Query) (region string, unapplied []string) {
	country := strings.Replace(strings.ToLower(q.Country), "gb", "uk", 1)
	regions, exact := strings.Fields(duckRegions), country+"-"+strings.ToLower(q.Language)
	if slices.Contains(regions, exact) {
		return exact, q.unapplied("ui_lang")
	}
	if i := slices.IndexFunc(regions, func(r string) bool { return r == country || strings.HasPrefix(r, country+"-") }); i >= 0 {
		return regions[i], q.unapplied("search_lang", "ui_lang")
	}
	return "", q.unapplied("country", "search_lang", "ui_lang")
}

// readDuckPage returns the results, without the advertisements. It returns none only if the page says that there are none.
func readDuckPage(page []byte) (results []Result, err error) {
	root, err := html.Parse(bytes.NewReader(page))
	if err != nil {
		return nil, errDuckUnreadable
	}
	err = errDuckUnreadable
	for n := range root.Descendants() {
		switch {
		case attribute(n, "id") == "challenge-form" || hasClass(n, "anomaly-modal__modal"):
			return nil, errDuckBlocked
		case hasClass(n, "no-results") || hasClass(n, "result--no-result"):
			err = nil
		case hasClass(n, "result") && !hasClass(n, "result--ad"):
			if r := readDuckResult(n); r.URL != "" {
				results, err = append(results, r), nil
			}
		}
	}
	return results, err
}

func readDuckResult(result *html.Node) (r Result) {
	for n := range result.Descendants() {
		switch {
		case hasClass(n, "result__a"):
			r.Title, r.URL = textOf(n), targetOf(attribute(n, "href"))
		case hasClass(n, "result__snippet"):
			r.Snippet = textOf(n)
		}
	}
	return r
}

// targetOf returns the web address that a link leads to, which may be by way of DuckDuckGo's redirect, or "".
func targetOf(link string) string {
	u, err := url.Parse(link)
	if err == nil && u.Path == "/l/" && u.Query().Has("uddg") {
		u, err = url.Parse(u.Query().Get("uddg"))
	}
	if err != nil || u.Scheme != "http" && u.Scheme != "https" {
		return ""
	}
	return u.String()
}

func attribute(n *html.Node, name string) string {
	if i := slices.IndexFunc(n.Attr, func(a html.Attribute) bool { return a.Key == name }); i >= 0 {
		return n.Attr[i].Val
	}
	return ""
}

func hasClass(n *html.Node, class string) bool {
	return slices.Contains(strings.Fields(attribute(n, "class")), class)
}

func textOf(n *html.Node) string {
	var text strings.Builder
	for inner := range n.Descendants() {
		if inner.Type == html.TextNode {
			text.WriteString(inner.Data)
		}
	}
	return whitespace.Collapse(text.String())
}
