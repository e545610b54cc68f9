package mcp

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/chela-agent/chela/internal/testutil/golden"
	"github.com/chela-agent/chela/internal/testutil/property"
	"github.com/chela-agent/chela/internal/tool/mcp/mcptest"
)

func TestLoad(t *testing.T) {
	cfg := mcptest.Config(t, `{mcp: {servers: {
		github: {command: "x"},
		GitHub: {command: "x"},
		"Outlook Graph": {command: "x"},
		"1password.com": {command: "x"},
		"a-name-that-is-far-too-long-for-a-prefix": {command: "x"},
		"a-name-that-is-far-too-long-for-a-prefix, too": {command: "x"},
		off: {enabled: false, args: 5},
		old: {disabled: true, command: "x"},
		github__admin: {command: "x"},
		empty: {},
		text: "npx server",
		args: {command: "x", args: "-y"},
		socket: {url: "x", transport: "websocket"},
		oauth: {url: "x", auth: "oauth", oauth: {identity: "shared"}},
		basic: {url: "x", auth: "basic"},
		each: {url: "x", auth: "oauth", oauth: {identity: "per-requester"}},
		profile: {url: "x", auth: "oauth", oauth: {authProfileId: "p"}},
		cert: {url: "x", clientCert: "c.pem"},
	}}}`)
	all := Load(cfg, "test")
	defer all.Close()
	var out strings.Builder
	for _, s := range all.All {
		fmt.Fprintln(&out, s.Prefix)
	}
	for _, configErr := range all.Faults {
		fmt.Fprintln(&out, strings.ReplaceAll(configErr.Error(), cfg.Path, "chela.json"))
	}
	golden.Check(t, "load.txt", out.String())
}

func TestAnUnsetVariableWidensNoFilter(t *testing.T) {
	_, s := open(t, `command: "x", toolFilter: {exclude: ["${NOT_SET}"]}`)
	_, err := s.Tools(t.Context())
	wantError(t, err, "toolFilter.exclude[0]", "NOT_SET")
}

func TestToolFilter(t *testing.T) {
	_, s := open(t, `command: "x", toolFilter: {include: ["files*", "a.c"], exclude: ["*delete"]}`)
	wanted, err := s.settings.filter()
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]bool{"files/read": true, "files/delete": false, "a.c": true, "abc": false, "myfiles": false} {
		if wanted(name) != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}

func TestToolNamesAreValidDistinctAndStable(t *testing.T) {
	valid := regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_-]{0,63}$`)
	s := &Server{Prefix: strings.Repeat("s", maxServerName) + separator}
	name := func(originalName []string) (assignNames []string) {
		var tools []Tool
		for _, name := range originalName {
			tools = append(tools, Tool{originalName: name})
		}
		for _, tool := range s.assignNames(tools, func(string) bool { return true }) {
			assignNames = append(assignNames, tool.Name)
		}
		return assignNames
	}
	if got := name([]string{"a b", "a-b"}); got[1] != s.Prefix+"a-b" {
		t.Errorf("a name that needs no mapping was lost: %q", got)
	}
	property.Check(t, func(t *rapid.T) {
		originalName := rapid.SliceOf(rapid.StringMatching(`(x{31})?[aA.é*-]{0,2}(-2)?`)).Draw(t, "names")
		assignNames, seen := name(originalName), map[string]bool{}
		for _, name := range assignNames {
			if !valid.MatchString(name) || seen[strings.ToLower(name)] {
				t.Fatalf("%q in %q", name, assignNames)
			}
			seen[strings.ToLower(name)] = true
		}
		if again := name(rapid.Permutation(originalName).Draw(t, "order")); !slices.Equal(again, assignNames) {
			t.Fatalf("%q, then %q", assignNames, again)
		}
	})
}
