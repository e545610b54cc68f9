package readable

import (
	"strings"
	"testing"
)

func TestWhichPagesNeedScripts(t *testing.T) {
	const script = `<script src="app.js"></script>`
	prose := strings.Repeat("A sentence of the page. ", 20)
	for page, want := range map[string]bool{
		`<title>App</title><div id="root">Loading…</div>` + script:  true,
		`<noscript>Turn on JavaScript.</noscript>` + prose + script: true,
		prose + script: false,
		"About JavaScript. " + prose + prose + prose + script: false,
		`<p>Short.</p>`: false,
		`<p>Short.</p><script type="application/ld+json">{}</script>`: false,
	} {
		if got := NeedsScripts(page, Text(page)); got != want {
			t.Errorf("%.70s: got %t", page, got)
		}
	}
}
