package patch_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/chela-agent/chela/internal/testutil/golden"
	"github.com/chela-agent/chela/internal/testutil/property"
	"github.com/chela-agent/chela/internal/tool/files/patch"
)

func update(hunks string) string {
	return "*** Begin Patch\n*** Update File: f\n" + hunks + "\n*** End Patch\n"
}

func apply(old, text string) (string, error) {
	changes, err := patch.Parse(text)
	if err != nil {
		return "", err
	}
	return changes[0].Apply(old)
}

const (
	classes = "class A:\n  def f():\n    x\n    r\n  def g():\n    x\n    r\nclass B:\n  def f():\n    y\n    r\n"
	notes   = "# A\na\n- none\n## Sub\ns\n# B\nb\n- none\n"
	whole   = "*** Begin Patch\n*** Add File: a b.txt\n+one\n\n+*** End Patch\n\n*** Update File: b\n*** Move to: c\n@@\n-x\n+y\n*** Delete File: d\n*** End Patch"
)

func TestApply(t *testing.T) {
	for name, c := range map[string]struct{ old, hunks, want string }{
		"no first @@":           {"a\nb\n", " a\n-b\n+c", "a\nc\n"},
		"no final newline":      {"a\nb", "-b\n+c\n+d", "a\nc\nd"},
		"trailing space stays":  {"a \t\nb  \nc\r\n", " a\n-b\n+B \n c ", "a \t\nB \nc\r\n"},
		"byte-order mark":       {"\ufeffa\n", "+z\n a", "\ufeffz\na\n"},
		"bare empty line":       {"a\n\nb\n", "\n@@\n a\n\n-b\n\n", "a\n\n"},
		"everything removed":    {"a\n", "-a", ""},
		"empty file":            {"", "@@\n+a", "a\n"},
		"append":                {"a", "@@\n+b\n*** End of File", "a\nb"},
		"end of file decides":   {"x\ny\nx\n", "-x\n+z\n*** End of File", "x\ny\nz\n"},
		"unified header":        {"a\nb\n", "@@ -7,2 +7,2 @@ func cut(\n-b\n+c", "a\nc\n"},
		"out of order":          {"a\nb\nc\n", "-c\n+C\n@@\n-a\n+A", "A\nb\nC\n"},
		"shared context":        {"a\nb\nc\n", "-a\n+A\n b\n@@\n b\n-c\n+C", "A\nb\nC\n"},
		"order decides":         {"x\nm\nx\n", "-m\n+M\n@@\n-x\n+X", "x\nM\nX\n"},
		"hunk that only points": {"x\nm\nx\n", " m\n@@\n-x\n+X", "x\nm\nX\n"},
		"markers as content":    {"*** End Patch\n@@\n", " *** End Patch\n-@@\n+```", "*** End Patch\n```\n"},
		"insert after anchor":   {"a\nb\n", "@@ a @@\n+n", "a\nn\nb\n"},
		"anchor as context":     {classes, "@@ def g():\n   def g():\n-    x\n+    z", strings.Replace(classes, "g():\n    x", "g():\n    z", 1)},
		"block decides":         {classes, "@@ def g():\n-    r\n+    z", strings.Replace(classes, "r\nclass B", "z\nclass B", 1)},
		"nested anchors":        {classes, "@@ class A:\n@@ def f():\n-    r\n+    z", strings.Replace(classes, "    r", "    z", 1)},
		"anchor repeated":       {classes, "@@ class B:\n-    y\n+    Y\n@@ class B:\n-    r\n+    R", strings.Replace(classes, "y\n    r", "Y\n    R", 1)},
		"section decides":       {notes, "@@ # A\n-- none\n+- one", strings.Replace(notes, "none", "one", 1)},
	} {
		if got, err := apply(c.old, update(c.hunks)); got != c.want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, c.want)
		}
	}
}

func TestEveryOperation(t *testing.T) {
	changes, err := patch.Parse(whole)
	var got strings.Builder
	for _, c := range changes {
		text, err := c.Apply("x\n")
		fmt.Fprintf(&got, "%d %s>%s %q %v; ", c.Op, c.Path, c.MoveTo, text, err)
	}
	if want := `1 a b.txt> "one\n\n*** End Patch\n" <nil>; 3 b>c "y\n" <nil>; 2 d> "" <nil>; `; got.String() != want || err != nil {
		t.Errorf("got %s, %v", &got, err)
	}
}

func TestWrappersMakeNoDifference(t *testing.T) {
	want, _ := patch.Parse("\n" + whole)
	for _, text := range []string{
		"apply_patch <<'EOF'\n" + whole + "\nEOF\n",
		"<<-\"PATCH\"\n" + whole + " \nPATCH",
		"```diff\n  " + whole + "\n```\n\n",
		"\ufeff\n" + whole + "\n*** End Patch",
		strings.ReplaceAll("\n"+whole+"\n", "\n", "\r\n"),
	} {
		if got, err := patch.Parse(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
}

func TestErrors(t *testing.T) {
	var report strings.Builder
	for _, c := range []struct{ name, old, text string }{
		{"empty", "", ""},
		{"too long", "", strings.Repeat("\n", 16<<20+1)},
		{"unified diff", "", "--- a/f\n+++ b/f\n"},
		{"another folder", "", "cd sub && apply_patch <<EOF\n" + whole},
		{"cut short", "", "*** Begin Patch\n*** Add File: a\n+b\n"},
		{"no header", "", "*** Begin Patch\n+b\n"},
		{"unknown header", "", "*** Begin Patch\n*** Create File: a\n"},
		{"no path", "", "*** Begin Patch\n*** Add File: \n"},
		{"stray move", "", "*** Begin Patch\n*** Add File: a\n*** Move to: b\n"},
		{"new file without +", "", "*** Begin Patch\n*** Add File: a\nb\n"},
		{"no prefix", "", update("a")},
		{"no edit", "", update("@@\n a")},
		{"past End of File", "", update("+a\n*** End of File\n+b")},
		{"absent", "a\n", update("-b")},
		{"part of a line", "ab\n", update("-b")},
		{"other indentation", classes, update("-y")},
		{"differs later", classes, update(" class B:\n   def f():\n-    x")},
		{"runs off the end", "a\n", update(" a\n-b")},
		{"ambiguous", classes, update("-    x")},
		{"ambiguous in its block", classes, update("@@ class A:\n-    r")},
		{"ambiguous anchor", classes, update("@@ def f():\n-    r")},
		{"overlapping matches", "a\na\na\n", update(" a\n-a")},
		{"in another block", classes, update("@@ def g():\n-    y")},
		{"before its anchor", classes, update("@@ class B:\n-  def g():")},
		{"unknown anchor", classes, update("@@ class C:\n-    y")},
		{"not at the end", "a\nb\n", update("-a\n*** End of File")},
		{"nowhere to insert", "a\n", update("+b")},
		{"conflict", "a\nb\n", update("-a\n-b\n@@\n-b\n+c")},
	} {
		_, err := apply(c.old, c.text)
		fmt.Fprintf(&report, "%s\n\t%v\n", c.name, err)
	}
	golden.Check(t, "errors.txt", report.String())
}

// A generated edit gives exactly the intended file or, where lines repeat, is refused as ambiguous.
func TestGeneratedEdits(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		distinct := rapid.Bool().Draw(t, "distinct")
		text := rapid.SampledFrom([]string{"", "a", "  a", "b ", "@@", "*** End Patch", "+é"})
		script := rapid.SliceOfN(rapid.SampledFrom([]byte("      -+")), 0, 40).Draw(t, "script")
		var diff []string
		var old, want strings.Builder
		for i, prefix := range append(script, '-') {
			line := text.Draw(t, "line") + "\n"
			if distinct {
				line = fmt.Sprint(i, line)
			}
			if diff = append(diff, string(prefix)+line); prefix != '+' {
				old.WriteString(line)
			}
			if prefix != '-' {
				want.WriteString(line)
			}
		}
		got, err := apply(old.String(), update(hunksOf(diff, rapid.IntRange(1, 3).Draw(t, "context"))))
		if err == nil && got != want.String() || err != nil && (distinct || !strings.Contains(err.Error(), " places")) {
			t.Fatalf("got %q, %v; want %q", got, err, &want)
		}
	})
}

// hunksOf keeps the lines of a whole-file diff that lie near a change.
func hunksOf(diff []string, context int) string {
	var hunks strings.Builder
	for i, line := range diff {
		near := false
		for _, other := range diff[max(0, i-context):min(len(diff), i+context+1)] {
			near = near || other[0] != ' '
		}
		if !near {
			line = "@@\n"
		}
		hunks.WriteString(line)
	}
	return hunks.String()
}

func FuzzPatch(f *testing.F) {
	f.Add("x\n", whole)
	f.Add(classes, update("@@ class A:\n@@ def f():\n     x\n-    r\n+    z\n@@\n+b\n*** End of File"))
	f.Add(notes, update("@@ # B\n+n\n@@ -1 +1 @@\n\n-s"))
	f.Fuzz(func(t *testing.T, old, text string) {
		changes, _ := patch.Parse(text)
		for _, c := range changes {
			got, err := c.Apply(old)
			if c.Path == "" || err != nil && (got != "" || !strings.Contains(err.Error(), "patch line")) {
				t.Fatalf("%+v: got %q, %v", c, got, err)
			}
			for line := range strings.SplitSeq(strings.TrimPrefix(got, "\ufeff"), "\n") {
				if !strings.Contains(old, line) && !strings.Contains(text, "+"+line) && !strings.Contains(text, "+\ufeff"+line) {
					t.Fatalf("line %q comes from nowhere", line)
				}
			}
		}
	})
}

func BenchmarkApply(b *testing.B) {
	for _, n := range []int{10_000, 100_000} {
		var functions, hunks strings.Builder
		for i := range n / 4 {
			fmt.Fprintf(&functions, "func f%d() {\n\tcall()\n\treturn\n}\n", i)
			fmt.Fprintf(&hunks, "@@ func f%d() {\n-\treturn\n+\tpanic(1)\n", i)
		}
		for _, c := range []struct{ name, old, text string }{
			{"a hunk in each function", functions.String(), update(hunks.String())},
			{"all lines alike", strings.Repeat("a\n", n) + "b\n", update(strings.Repeat(" a\n", n/2) + "-b")},
		} {
			b.Run(fmt.Sprintf("%s/%d lines", c.name, n), func(b *testing.B) {
				for b.Loop() {
					if _, err := apply(c.old, c.text); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
