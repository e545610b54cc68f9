package json5_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/chela-agent/chela/internal/base/json5"
	"github.com/chela-agent/chela/internal/testutil/golden"
)

var valid = []struct{ text, json string }{
	{`{a: 1, 'b': "two", "c": [true, false, null,],}`, `{"a":1,"b":"two","c":[true,false,null]}`},
	{"// first\n/* a\nb */ {a/**/:/**/1//\r,b:2} // last", `{"a":1,"b":2}`},
	{"\uFEFF\u00A0\u2003\v\f[\u2028]\u2029", `[]`},
	{`{$_a1: 0, größe: 1, 名前: 2, \u0061b: 3, null: 4, Ⅷ: 5}`, `{"$_a1":0,"größe":1,"名前":2,"ab":3,"null":4,"Ⅷ":5}`},
	{`[+1, -0, .5, 5., -.5e+3, 5.E2, 0xFF, -0Xa, 1e999]`, `[1,-0,0.5,5,-0.5e+3,5E2,255,-10,1e999]`},
	{`[123456789012345678901234567890, 0xFFFFFFFFFFFFFFFFF]`, `[123456789012345678901234567890,295147905179352825855]`},
	{`[Infinity, -Infinity, +NaN]`, `[null,null,null]`},
	{`'\b\f\n\r\t\v\0\'\"\\\/\d\x41\u00e9\é'`, `"\b\f\n\r\t\u000b\u0000'\"\\/dAéé"`},
	{`"\ud83d\ude00 \ud83d\u0041 \ude00"`, "\"😀 \uFFFDA \uFFFD\""},
	{"'a\\\nb\\\r\nc\\\u2028d\te\u2028'", `"abcd\te\u2028"`},
	{`{a: 1, b: 2, a: 3}`, `{"a":3,"b":2}`},
	{`"“curly” inside"`, `"“curly” inside"`},
}

var invalid = []string{
	"", "// nothing", "/* open", "{a: 1} x", "{a: 1}}", `"a": 1`,
	"{\n  a: 1\n  b: 2\n}", `["a" "b"]`, "[1,,2]", "[,]", "{,}", "{a: 1; b: 2}",
	"{\n  a: {\n    b: 1,\n}", "[1, 2", "{a: [1,\n2}", "{a", "{a:", "{a:}", "{a = 1}",
	"{a: “x”}", "{“a”: 1}", "{a: \"x”,\n}", "{é: 'x\n'}", `"a\`, "{\n# note\n}", "```json\n{}\n```",
	"{a: sk-secret}", "{a: True}", "{a: nullable}", "{a: ~/work}", "{a: 127.0.0.1}", "{a: 30m}", "{a: Nope}",
	"{my-skill: 1}", "{-100: 1}", "{*: 1}", `{\u0020: 1}`,
	"007", "+", ".", "1e", "0x", "--1", "0x" + strings.Repeat("f", 1025),
	`"C:\users"`, `"\x4"`, `"\1"`, `"\01"`, `"\u+123"`, strings.Repeat("[", 201),
}

func toJSON(t testing.TB, text string) string {
	t.Helper()
	v, err := json5.Parse(text)
	if err != nil {
		t.Fatalf("Parse(%q): %v", text, err)
	}
	data, err := v.MarshalJSON()
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestValidDocuments(t *testing.T) {
	for _, c := range valid {
		if got := toJSON(t, c.text); got != c.json {
			t.Errorf("%s\n got %s\nwant %s", c.text, got, c.json)
		}
	}
}

func TestErrorsNamePlaceAndCause(t *testing.T) {
	var out strings.Builder
	for _, text := range invalid {
		_, err := json5.Parse(text)
		if _, ok := errors.AsType[*json5.SyntaxError](err); !ok {
			t.Errorf("Parse(%q) gave %v, want a SyntaxError", text, err)
		}
		fmt.Fprintf(&out, "%.40q\n\t%v\n", text, err)
	}
	golden.Check(t, "errors.txt", out.String())
}

func TestOnlyABlankDocumentIsEmpty(t *testing.T) {
	for text, want := range map[string]bool{" // a\n/* b */": true, "/* b": false, "{": false} {
		if _, err := json5.Parse(text); errors.Is(err, json5.ErrEmpty) != want {
			t.Errorf("Parse(%q) gave %v", text, err)
		}
	}
}

func TestLines(t *testing.T) {
	v, err := json5.Parse("/*\n*/ {\n a: 'x\\\ny',\n b:\n [\n 1]}")
	if err != nil {
		t.Fatal(err)
	}
	a, b := v.Members[0], v.Members[1]
	got := []int{v.Line, a.Line, a.Value.Line, b.Line, b.Value.Line, b.Value.Items[0].Line}
	if want := []int{2, 3, 3, 5, 6, 7}; !reflect.DeepEqual(got, want) {
		t.Errorf("lines are %v, want %v", got, want)
	}
}

func members(count int, value string) string {
	list := make([]string, count)
	for i := range list {
		list[i] = fmt.Sprintf(`"k%d":%s`, i, value)
	}
	return strings.Join(list, ",")
}

func TestLastValueWinsInLargeObjects(t *testing.T) {
	got := toJSON(t, "{"+members(40, "1")+","+members(40, "2")+"}")
	if want := "{" + members(40, "2") + "}"; got != want {
		t.Errorf("got %s", got)
	}
}

// FuzzParse checks that what parses marshals to JSON, and that JSON means the
// same here as in encoding/json.
func FuzzParse(f *testing.F) {
	for _, c := range valid {
		f.Add(c.text)
		f.Add(c.json)
	}
	for _, text := range invalid {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		isJSON := json.Valid([]byte(text)) && strings.ToValidUTF8(text, "") == text
		if _, err := json5.Parse(text); err != nil {
			if isJSON && !strings.Contains(err.Error(), "levels deep") {
				t.Fatalf("valid JSON was refused: %v", err)
			}
			return
		}
		got := decode(t, toJSON(t, text))
		if isJSON && !reflect.DeepEqual(got, decode(t, text)) {
			t.Fatalf("got %#v, encoding/json gives %#v", got, decode(t, text))
		}
	})
}

func decode(t *testing.T, text string) (v any) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&v); err != nil || decoder.InputOffset() != int64(len(strings.TrimRight(text, " \t\r\n"))) {
		t.Fatalf("%s is not JSON: %v", text, err)
	}
	return v
}

func BenchmarkParse(b *testing.B) {
	for _, count := range []int{100, 1000, 10000} {
		text := "{" + members(count, "{enabled: true, note: 'some text'} // why\n") + "}"
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				if _, err := json5.Parse(text); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
