package source

import (
	"maps"
	"strings"
	"testing"
)

func TestDotenvKeepsValuesWhole(t *testing.T) {
	for line, want := range map[string]string{
		`K=pa$SW0RD$1${HOME}`:         `pa$SW0RD$1${HOME}`,
		`K="$2B$10$ABC"`:              `$2B$10$ABC`,
		`K=a#b # why # really`:        `a#b`,
		`K='a # b' # why`:             `a # b`,
		`K="C:\Users\me\"`:            `C:\Users\me\`,
		`  export K = a=b== `:         `a=b==`,
		`K: http://host:1/`:           `http://host:1/`,
		`K= # none`:                   ``,
		"K=`it's \"x\"`":              `it's "x"`,
		`K="a\nb \"c\""`:              "a\nb \\\"c\\\"",
		"K=\"-- a\nB=b\n--\"":         "-- a\nB=b\n--",
		"# K=comment\n\nK=old\nK=new": "new",
	} {
		vars, badLine := parseDotenv(line + "\nNEXT=1")
		if !maps.Equal(vars, map[string]string{"K": want, "NEXT": "1"}) || badLine != 0 {
			t.Errorf("%s gave %q, bad line %d", line, vars, badLine)
		}
	}
}

func TestDotenvSkipsOnlyABadLine(t *testing.T) {
	for _, line := range []string{"words", "=1", "a b=1", `K="open`, `K="a" b`, "K=“curly”"} {
		vars, badLine := parseDotenv("A='\n'\n" + line + "\nB=\"2\"\n")
		if !maps.Equal(vars, map[string]string{"A": "\n", "B": "2"}) || badLine != 3 {
			t.Errorf("%s gave %q, bad line %d", line, vars, badLine)
		}
	}
}

// FuzzDotenv checks that any text parses, and survives between single quotes.
func FuzzDotenv(f *testing.F) {
	f.Add("A=1\nexport B=\"x\\\"\ny\" # z\n$C")
	f.Fuzz(func(t *testing.T, text string) {
		if _, badLine := parseDotenv(text); badLine > strings.Count(text, "\n")+1 {
			t.Errorf("there is no line %d", badLine)
		}
		text = strings.ReplaceAll(text, "'", "")
		if vars, _ := parseDotenv("K='" + text + "'"); vars["K"] != text {
			t.Errorf("got %q", vars["K"])
		}
	})
}
