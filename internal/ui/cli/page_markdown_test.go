package cli_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"pgregory.net/rapid"

	"github.com/chela-agent/chela/internal/channel/markup"
	"github.com/chela-agent/chela/internal/testutil/property"
	"github.com/chela-agent/chela/internal/ui/dashboard"
)

// renderMarkdown gives the markup that a text becomes, and what is wrong with that: an element or attribute
// that could load or run something, or a lost letter. Only a line with a fence may lose any, its language.
const renderMarkdown = `async (text, tree) => {
	const [{markdown}, {h}] = await Promise.all([import("/page/markdown.js"), import("/page/dom.js")]);
	const root = h("div", "", markdown(tree ?? []));
	for (const caption of root.querySelectorAll("figcaption")) caption.remove();
	const html = root.innerHTML, faults = [];
	for (const e of root.querySelectorAll("*")) {
		if (!e.matches("p, h3, h4, h5, hr, figure, pre, code, strong, em, del, a, ol, ul, li, input, blockquote, table, tr, th, td")) faults.push(e.tagName);
		faults.push(...e.getAttributeNames().filter((name) => !/^(href|title|target|rel|start|class)$/.test(name)));
		if (!e.matches("a")) continue;
		if (!/^https?:\/\//.test(e.getAttribute("href"))) faults.push("a link to " + e.href);
		if (e.title !== e.textContent) e.append(e.title);
	}
	const letters = (s) => s.replace(/\P{L}/gu, "");
	const shown = letters(root.textContent);
	let at = 0;
	for (const line of text.split("\n").filter((line) => !/\x60{3}/.test(line))) {
		at = shown.indexOf(letters(line), at);
		if (at < 0) return {html, faults: [...faults, "a loss in " + line]};
		at += letters(line).length;
	}
	return {html, faults};
}`

// markdownRenderer runs the page's renderer in Chromium, under the page's content policy.
func markdownRenderer(t testing.TB) func(text string) (html string, err error) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		dashboard.Protect(w.Header())
		dashboard.Files().ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	tab := startBrowser(t)
	if err := browse(tab, "open", server.URL); err != nil {
		t.Fatal(err)
	}
	return func(text string) (string, error) {
		ctx, cancel := context.WithTimeout(tab, waitLimit)
		defer cancel()
		quoted, _ := json.Marshal(text)
		tree, _ := json.Marshal(markup.Tree(text))
		got, err := chromedp.Run(ctx, chromedp.Evaluate[struct {
			HTML   string   `json:"html"`
			Faults []string `json:"faults"`
		}](fmt.Sprintf("(%s)(%s, %s)", renderMarkdown, quoted, tree), chromedp.EvalAwaitPromise))
		if err == nil && len(got.Faults) > 0 {
			err = fmt.Errorf("%.200q becomes %.200q, with %.200q", text, got.HTML, got.Faults)
		}
		return got.HTML, err
	}
}

func TestThePagesMarkdown(t *testing.T) {
	render := markdownRenderer(t)
	t.Run("examples", func(t *testing.T) {
		for text, want := range map[string]string{
			"# A\r\n\r\n```\r\nb\r\n```\r\n---\r\n":      `<h3>A</h3><figure class="code"><pre>b</pre></figure><hr>`,
			"```\n```sh\nls\n```\nafter":                 "<figure class=\"code\"><pre>```sh\nls</pre></figure><p>after</p>",
			"| a | b |\n|:--|--:|\n| - | - |":            "<table><tr><th>a</th><th>b</th></tr><tr><td>-</td><td>-</td></tr></table>",
			"| `ls \\| wc` |\n|-|":                       "<table><tr><th><code>ls | wc</code></th></tr></table>",
			"2 * 3 * 4, a*b*c and **`x`** <img src='a'>": "<p>2 * 3 * 4, a*b*c and <strong><code>x</code></strong> &lt;img src='a'&gt;</p>",
		} {
			if got, err := render(text); got != want || err != nil {
				t.Errorf("%q becomes %q, want %q; %v", text, got, want, err)
			}
		}
	})
	t.Run("any text stays whole and harmless", func(t *testing.T) {
		pieces := []string{
			"\n", "\n", "\r\n", " ", "word", "雨", "*", "**", "`", "```", "\n```", "\n- ", "\n  1. ", "\n# ", "\n> ", "\n|", "|", "\\", "---",
			"[", "![", "](", ")", "[a](https://a.example/", "[b](javascript:b", "https://", "<img src=x onerror=y>", "\"", "&lt;", "\u2028",
		}
		property.Check(t, func(t *rapid.T) {
			if _, err := render(strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 10, 80).Draw(t, "pieces"), "")); err != nil {
				t.Fatal(err)
			}
		})
	})
	t.Run("a reply that is stuck in a loop", func(t *testing.T) {
		for _, piece := range []string{"|", "`a` ", "[a](https://"} {
			if _, err := render(strings.Repeat(piece, 70_000)); err != nil {
				t.Errorf("%q, repeated: %v", piece, err)
			}
		}
	})
}
