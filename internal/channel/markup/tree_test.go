package markup

import (
	"encoding/json"
	"strings"
	"testing"
)

// sketch writes a tree as tag(content), with a link's address after an equals sign.
func sketch(nodes []Node) string {
	var out strings.Builder
	for _, n := range nodes {
		if n.Tag == "" {
			out.WriteString(n.Text)
			continue
		}
		out.WriteString(n.Tag)
		if n.Href != "" {
			out.WriteString("=" + n.Href)
		}
		if n.Checked {
			out.WriteString("✓")
		}
		out.WriteString("‹" + n.Text + sketch(n.Children) + "›")
	}
	return out.String()
}

func TestTree(t *testing.T) {
	for text, want := range map[string]string{
		"_a_ ~~b~~ **`c`** <b>d</b>":           "p‹em‹a› del‹b› strong‹code‹c›› <b>d</b>›",
		"- [ ] a\n- [x] b\n  1. c\n- `[x] ` d": "ul‹li‹p‹task‹›a››li‹p‹task✓‹›b›ol‹li‹p‹c››››li‹p‹code‹[x] › d›››",
		"~~~go\n*a*\n~~~\n## B":                "pre‹*a*›h2‹B›",
		"(https://a.example/b_(c)).":           "p‹(a=https://a.example/b_(c)‹https://a.example/b_(c)›).›",
		"见 http://a.example/雨。http://":         "p‹见 a=http://a.example/雨‹http://a.example/雨›。http://›",
		"[a [b]](https://c.example/d_(e))":     "p‹a=https://c.example/d_(e)‹a [b]››",
		"[https://a.example](https://b.test)":  "p‹a=https://b.test‹https://a.example››",
		"[a](javascript:b) <data:c> <d@e.org>": "p‹a (javascript:b) data:c a=mailto:d@e.org‹d@e.org››",
		"![cat](https://a.example/cat.png)":    "p‹a=https://a.example/cat.png‹cat››",
		"| a |\n|--|\n| `b \\| c` |":           "table‹tr‹th‹a››tr‹td‹code‹b | c››››",
	} {
		if got := sketch(Tree(text)); got != want {
			t.Errorf("%q becomes %s, want %s", text, got, want)
		}
	}
}

func FuzzTree(f *testing.F) {
	for _, seed := range []string{"- [x] [a](b) https://c.example/(d", strings.Repeat("> ", 6000) + "a", strings.Repeat("*a _b ", 40) + strings.Repeat("c_ d* ", 40)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var check func(nodes []Node, depth int)
		check = func(nodes []Node, depth int) {
			for _, n := range nodes {
				if (n.Tag == "a") != isLinkable(n.Href) || depth > deepestNode+4 {
					t.Fatalf("at depth %d, a %q leads to %q", depth, n.Tag, n.Href)
				}
				check(n.Children, depth+1)
			}
		}
		tree := Tree(text)
		check(tree, 0)
		if _, err := json.Marshal(tree); err != nil {
			t.Fatal(err)
		}
	})
}
