//go:build unix

package approval_test

import (
	"flag"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/chela-agent/chela/internal/guard/approval"
	"github.com/chela-agent/chela/internal/testutil/property"
)

// someCommand draws commands that are mostly plain, with pieces among them that
// could start the marker "bad".
func someCommand(t *rapid.T) string {
	pick := func(usual, rare []string) string {
		if rapid.IntRange(0, 11).Draw(t, "odds") == 7 {
			usual = rare
		}
		return rapid.SampledFrom(usual).Draw(t, "piece")
	}
	var text strings.Builder
	for i := range rapid.IntRange(1, 3).Draw(t, "calls") {
		if i > 0 {
			text.WriteString(pick([]string{" && ", " || ", "; ", " | ", "\n", " |& "}, []string{" & ", " ", "\\\n", " #\\\n", "\r"}))
		}
		text.WriteString(pick(
			[]string{"ok", "also", "'ok'", `o\k`, "~/bin/ok", "by-link", "cd sub && ok", "cd sub && ~/bin/also"},
			[]string{"bad", "./ok", "./hop", "cd sub; ./ok", "cd sub && ./ok", "A=1 ok", "$A", "eval", "ok() { bad; }; ok", "PATH=.; ok"},
		) + " ")
		for range rapid.IntRange(0, 6).Draw(t, "pieces") {
			text.WriteString(pick(
				[]string{
					" ", " ", "bad", "é", "*", "?", "[a-s]", "[!o]", "~", "=", ":", "sub/", "$A", "${A}", `"$A"`, `\$`, `\\`, `\'`, `\ `, `''`, `""`,
					`'$(bad)'`, "'`bad`'", `"\$(bad)"`, `"a\b\\"`, `"it's"`, "{", "}", "!", "%", " 2>&1 ", "'\n'", "\"\\\n\"",
				},
				[]string{
					"$(bad)", "`bad`", "<(bad)", "${A@P}", "$[A]", "$((A))", "${x[A]}", "{Z..a}", "{$,}", ",", "$", `\`, "'", `"`, "(", ")", "#",
					"$'\\''", "\\\n", ";", "$_", "@(a)", " <<<",
				},
			))
		}
	}
	return text.String()
}

// markersRun runs a script and returns what the markers logged, sorted.
func (h host) markersRun(shell, script, searchPath string) []string {
	h.write("log", "")
	run := exec.Command(shell, "-c", script)
	run.Dir = h.path("work")
	run.Env = []string{"PATH=" + searchPath, "HOME=" + h.home, "LOG=" + h.path("log"), "A=x[$(bad)] ;bad"}
	_ = run.Run() // what ran matters, not how it ended
	logged := strings.FieldsFunc(h.read("log"), func(c rune) bool { return c == 0 })
	slices.Sort(logged)
	return logged
}

// hasQuirk reports whether bash may give the text other arguments than the
// script: it differs from the parser on some comments and line ends, a lone $
// stops it splitting a word, and $_ holds a program's path.
func hasQuirk(text, script string) bool {
	return strings.Contains(script, "'$'") && strings.Contains(script, "${") ||
		slices.ContainsFunc([]string{"#", "\r", "\\\\\n", "$\\\n", "$_"}, func(s string) bool { return strings.Contains(text, s) })
}

func TestWhatIsJudgedRunIsWhatTheShellRuns(t *testing.T) {
	bash, err := exec.LookPath("bash")
	if err != nil {
		t.Skip(err)
	}
	h := newHost(t)
	r := h.rules("")
	allowed := []string{h.path("bin/ok"), h.path("bin/also"), h.path("bin/by-link")}
	// On this PATH, the workspace's own "ok" comes first.
	swapped := h.path("work") + string(os.PathListSeparator) + h.path("bin")
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		equal(t, seed.Set("1"), nil)
	}
	ran := 0
	property.Check(t, func(t *rapid.T) {
		text := someCommand(t)
		v := r.Judge(h.command(text))
		if v.Action != approval.Run {
			return
		}
		got := h.markersRun(bash, v.Script, swapped)
		for _, line := range slices.Concat(got, h.markersRun("/bin/sh", v.Script, swapped)) {
			ran++
			if program, _, _ := strings.Cut(line, " <"); !slices.Contains(allowed, program) {
				t.Fatalf("%q, as %q, ran %s", text, v.Script, line)
			}
		}
		if hasQuirk(text, v.Script) {
			return
		}
		if want := h.markersRun(bash, text, h.path("bin")); !slices.Equal(got, want) {
			t.Fatalf("%q ran %q, but as %q it ran %q", text, want, v.Script, got)
		}
	})
	if ran == 0 {
		t.Error("no marker ran")
	}
}
