package json5_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/chela-agent/chela/internal/base/json5"
	"github.com/chela-agent/chela/internal/testutil/property"
)

func TestRewrite(t *testing.T) {
	for _, c := range []struct{ name, text, value, want string }{
		{"spelling stays", "{a: 0x10, 'b': 'x', c: +1.50,} // end", `{c: 1.5, b: "x", a: 16}`, "{a: 0x10, 'b': 'x', c: +1.50,} // end"},
		{"a value changes", "{\n  a: /* old */ 1, // why\n}", `{a: "<2>"}`, "{\n  a: /* old */ \"<2>\", // why\n}"},
		{
			"a key follows a comment", "{\n\ta: 1 // why\n}", `{a: 1, b: {c: {d: 1}}}`,
			"{\n\ta: 1, // why\n\tb: {\n\t\tc: {\n\t\t\td: 1,\n\t\t},\n\t}\n}",
		},
		{
			"JSON stays JSON", "{\r\n    \"a\": 1\r\n}\r\n", `{a: 1, b: {c: [1]}}`,
			"{\r\n    \"a\": 1,\r\n    \"b\": {\r\n        \"c\": [1]\r\n    }\r\n}\r\n",
		},
		{"one line stays one", "{ a: { b: 1 } }", `{a: {b: 1, "x.y": {z: [1]}}}`, `{ a: { b: 1, "x.y": { z: [1] } } }`},
		{"a line goes", "{\n  // above\n  a: 1, // beside\n  b: 2\n}", `{b: 2}`, "{\n  // above\n  b: 2\n}"},
		{"the last key goes", "{\n  \"a\": 1, // kept\n  \"b\": 2\n}", `{a: 1}`, "{\n  \"a\": 1 // kept\n}"},
		{"first items go", "[1, 2, 3]", `[3]`, "[3]"},
		{"repeats go too", "{ a: 1, b: 2, a: 3 }", `{b: 2}`, "{ b: 2 }"},
		{"only the last repeat changes", "{ a: 1, a: 3 }", `{a: 4}`, "{ a: 1, a: 4 }"},
		{
			"comments stay with their items", "[\n  1, // Ada\n  2, // Bo\n  3, // Cy\n  4, // Di\n]", `[0, 2, 9, 4]`,
			"[\n  0, // Ada\n  2, // Bo\n  9, // Cy\n  4, // Di\n]",
		},
		{"items come and go", "[\n  1, // Ada\n  2, // Bo\n  3, // Cy\n]", `[2, 5, 3]`, "[\n  2, // Bo\n  5,\n  3, // Cy\n]"},
		{"only comments", "// mine", `{a: 1}`, "// mine\n{\n  a: 1,\n}\n"},
		{"an object of comments", "{ // none yet\n}", `{a: 1}`, "{ // none yet\n  a: 1,\n}"},
		{"a legacy encoding", "{ a: 'caf\xe9', b: 1 } // \xe9", "{a: 'caf\uFFFD', b: 2}", "{ a: 'caf\xe9', b: 2 } // \xe9"},
		{"long ids differ", "[1234567890123456789]", "[1234567890123456788]", "[1234567890123456788]"},
	} {
		if got := rewrite(t, c.text, mustParse(t, c.value)); got != c.want {
			t.Errorf("%s:\n got %q\nwant %q", c.name, got, c.want)
		}
	}
}

type failer interface{ Fatalf(string, ...any) }

func mustParse(t failer, text string) *json5.Value {
	v, err := json5.Parse(text)
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return v
}

// rewrite also checks that the result means want.
func rewrite(t failer, text string, want *json5.Value) string {
	got, err := json5.Rewrite(text, want)
	if err != nil || !json5.Equal(mustParse(t, got), want) {
		t.Fatalf("%q became %q (%v), which is not %s", text, got, err, want.Inline())
	}
	return got
}

// A scribe writes untidy documents, with a number in each comment.
type scribe struct {
	*rapid.T
	comments int
}

func (s *scribe) pick(choices ...string) string { return rapid.SampledFrom(choices).Draw(s.T, "") }

func (s *scribe) gap() string {
	s.comments++
	gap := s.pick("", "", " ", "\n  ", "\r\n", " /* <#> */ ", " // <#>\n", "\n/* <#>\n*/", "// <#>\u2028")
	return strings.ReplaceAll(gap, "#", fmt.Sprint(s.comments))
}

func (s *scribe) value(depth int) string {
	if depth == 0 || s.pick("plain", "nested", "nested") == "plain" {
		return s.pick("1", "0x1", "2.", "null", "true", `"a"`, `'//'`, `"${KEY}"`, "-Infinity")
	}
	return s.container(s.pick("{}", "[]"), depth)
}

func (s *scribe) container(brackets string, depth int) string {
	elements := make([]string, rapid.IntRange(0, 4).Draw(s.T, ""))
	for i := range elements {
		if elements[i] = s.gap(); brackets == "{}" {
			elements[i] += s.pick("a", "'a'", "b", `"c.d"`, "é") + s.gap() + ":" + s.gap()
		}
		elements[i] += s.value(depth-1) + s.gap()
	}
	body := strings.Join(elements, ",")
	if body != "" {
		body += s.pick("", ",")
	}
	return brackets[:1] + body + s.gap() + brackets[1:]
}

func TestRewriteGivesAnyValue(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		s := &scribe{T: t}
		text := s.gap() + s.container("{}", 3) + s.gap()
		if got := rewrite(t, text, mustParse(t, text)); got != text {
			t.Fatalf("with no change, %q became %q", text, got)
		}
		rewrite(t, text, mustParse(t, s.container("{}", 3)))
	})
}

func TestAddingOnlyInserts(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		s := &scribe{T: t}
		text := s.gap() + s.container("{}", 3) + s.gap()
		want := mustParse(t, text)
		target := want
		for len(target.Members) > 0 && target.Members[0].Value.Kind == json5.Object {
			target = target.Members[0].Value
		}
		target.Put("new", mustParse(t, s.value(2)))
		visible := func(text string) []rune { return []rune(strings.Join(strings.Fields(text), "")) }
		got := rewrite(t, text, want)
		rest := visible(got)
		for _, r := range visible(text) {
			i := slices.Index(rest, r)
			if i < 0 {
				t.Fatalf("%q lost something in %q", text, got)
			}
			rest = rest[i+1:]
		}
	})
}

func FuzzRewrite(f *testing.F) {
	for i, c := range valid {
		f.Add(c.text, valid[(i+1)%len(valid)].text)
	}
	f.Add("{\n a: [1, /* c */ 2], // d\n b: {}, a: [2,],\n}", "{a: [3, 2], c: {d: []}}")
	f.Fuzz(func(t *testing.T, text, value string) {
		old, err := json5.Parse(text)
		want, wantErr := json5.Parse(value)
		if err != nil || wantErr != nil || strings.ToValidUTF8(value, "") != value {
			return
		}
		if got := rewrite(t, text, old); got != text {
			t.Fatalf("with no change, %q became %q", text, got)
		}
		rewrite(t, text, want)
	})
}

func BenchmarkRewrite(b *testing.B) {
	for _, count := range []int{100, 1000, 10000} {
		text := "{" + members(count, "{enabled: true, note: 'some text'} // why\n") + "}"
		want := mustParse(b, strings.Replace(text, "true", "false", 1))
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				if _, err := json5.Rewrite(text, want); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
