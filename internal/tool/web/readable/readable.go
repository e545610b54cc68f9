// Package readable turns a web page into what a person would read of it. Time and
// memory grow in step with the page, whatever it holds.
package readable

import (
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Markdown returns the title and main content of the page at address.
func Markdown(page string, address *url.URL) string {
	return render(page, &writer{markdown: true, base: address})
}

// Text is [Markdown] without links or markup, apart from bullets and the marks that change a meaning.
func Text(page string) string { return render(page, &writer{base: &url.URL{}}) }

func render(page string, w *writer) string {
	doc := parse(page)
	remove(doc, isInvisible)
	for _, base := range outermost(doc, tagged(atom.Base)) {
		if address := w.href(base); address != nil {
			w.base = address
			break
		}
	}
	titles := outermost(doc, tagged(atom.Title))
	remove(doc, tagged(atom.Title))
	content := mainContent(doc)
	if len(titles) > 0 && len(outermost(content, tagged(atom.H1))) == 0 {
		titles[0].Data, titles[0].DataAtom = "h1", atom.H1
		w.node(titles[0])
	}
	w.children(content)
	return w.out.String()
}

// mainContent returns the page's <main> or <article>, as long as that holds most of its text.
func mainContent(doc *html.Node) *html.Node {
	if length(doc, isBoilerplate) > 0 {
		remove(doc, isBoilerplate)
	}
	if len(outermost(doc, isStreamed)) > 0 {
		return doc
	}
	content := doc
	for _, marks := range []func(*html.Node) bool{isMain, tagged(atom.Article)} {
		found := outermost(content, marks)
		if len(found) == 1 && 2*length(found[0], isBoilerplate) > length(content, isBoilerplate) {
			content = found[0]
		}
	}
	return content
}

// length counts the bytes of text under n, outside the elements to skip.
func length(n *html.Node, skip func(*html.Node) bool) (total int) {
	if n.Type == html.TextNode {
		return len(strings.TrimSpace(n.Data))
	}
	for child := range n.ChildNodes() {
		if !skip(child) {
			total += length(child, skip)
		}
	}
	return total
}

func remove(n *html.Node, matches func(*html.Node) bool) {
	for _, found := range outermost(n, matches) {
		found.Parent.RemoveChild(found)
	}
}

func isMain(n *html.Node) bool {
	role, _ := attribute(n, "role")
	return n.DataAtom == atom.Main || role == "main"
}

// isStreamed picks content that React sends hidden at the page's end, for a script to move into place.
func isStreamed(n *html.Node) bool {
	id, _ := attribute(n, "id")
	return strings.HasPrefix(id, "S:")
}

// isInvisible also drops what a page hides from people, a common place for words meant for a model.
func isInvisible(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Script, atom.Style, atom.Template, atom.Noembed, atom.Noframes, atom.Iframe, atom.Svg, atom.Select, atom.Textarea:
		return true
	case atom.Html, atom.Body: // hidden only until a script has run
		return false
	}
	until, hidden := attribute(n, "hidden")
	style, _ := attribute(n, "style")
	style = strings.ToLower(strings.ReplaceAll(style, " ", ""))
	hiddenByStyle := strings.Contains(style, "display:none") || strings.Contains(style, "visibility:hidden")
	return hiddenByStyle || hidden && until != "until-found" && !isStreamed(n)
}

// isBoilerplate picks what a site repeats round every page.
func isBoilerplate(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Nav, atom.Dialog:
		return true
	case atom.Header, atom.Footer, atom.Aside:
		for outer := range n.Ancestors() {
			if isMain(outer) || outer.DataAtom == atom.Article || outer.DataAtom == atom.Section {
				return false
			}
		}
		return true
	}
	role, _ := attribute(n, "role")
	return slices.Contains([]string{"navigation", "banner", "contentinfo", "complementary", "search", "dialog"}, role)
}
