package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/chela-agent/chela/docs"
)

// TestShownCommandsExist covers the README, the manual, the bundled skills, and
// the backquoted commands in the program's own messages and prompt.
func TestShownCommandsExist(t *testing.T) {
	root := (&invocation{wiring: Wiring{Version: "dev"}}).root()
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	checked := 0
	for _, pattern := range []string{"README.md", "docs/*.md", "internal/base/bundled/skills/*/*.md", "prompt/*.go", "internal/*/*.go", "internal/*/*/*.go", "internal/*/*/*/*.go"} {
		paths, err := filepath.Glob(filepath.Join("..", "..", "..", pattern))
		if err != nil || len(paths) == 0 {
			t.Fatalf("%s: no files (%v)", pattern, err)
		}
		for _, path := range slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.go") }) {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			for _, line := range shownCommands(string(text)) {
				checked++
				if fault := checkCommand(root, line); fault != "" {
					t.Errorf("%s: chela %s: %s", path, line, fault)
				}
			}
		}
	}
	if checked < 50 {
		t.Errorf("only %d commands were found", checked)
	}
}

// TestEveryCommandIsListed wants each in a row of the table of commands that starts with its first word.
func TestEveryCommandIsListed(t *testing.T) {
	page, err := docs.Pages.ReadFile("cli.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, top := range (&invocation{wiring: Wiring{Version: "dev"}}).root().Commands() {
		cells := regexp.MustCompile("(?m)^\\|[^|]*`chela "+top.Name()+`\b[^|]*`).FindAllString(string(page), -1)
		for _, cmd := range append(slices.Clone(top.Commands()), top) {
			if !cmd.Hidden && !regexp.MustCompile(`\b`+cmd.Name()+`\b`).MatchString(strings.Join(cells, "")) {
				t.Errorf("docs/cli.md does not list %s", cmd.CommandPath())
			}
		}
	}
}

func TestCheckCommand(t *testing.T) {
	for text, want := range map[string]string{
		"`chela skills list --json`":                             "",
		"`chela context [list\\|why]`":                           "",
		"`chela docs TOPIC`":                                     "",
		"```sh\n$ X=1 chela agent -m \"--no\" | wc --lines\n```": "",
		"`chela sklils`":                                         "no command sklils",
		"`chela skills list|lost`":                               "no command lost",
		"`chela context all`":                                    "no argument all",
		"`chela docs nothing`":                                   "no argument nothing",
		"```sh\ncat x | chela agent \\\n  --massage hi\n```":     "no flag --massage",
		"`chela status [-z]`":                                    "no flag -z",
	} {
		lines := shownCommands(text)
		if len(lines) != 1 {
			t.Errorf("%q shows %q", text, lines)
		} else if got := checkCommand((&invocation{wiring: Wiring{Version: "dev"}}).root(), lines[0]); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

// shownCommands returns what follows "chela" in code spans, and in the lines of shell blocks.
func shownCommands(text string) (lines []string) {
	blocks := regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```")
	var code []string
	for _, block := range blocks.FindAllStringSubmatch(text, -1) {
		if slices.Contains([]string{"", "sh", "bash", "console"}, block[1]) {
			code = append(code, strings.Split(strings.ReplaceAll(block[2], "\\\n", " "), "\n")...)
		}
	}
	for _, span := range regexp.MustCompile("`([^`\n]*(?:\n[^`\n]*)?)`").FindAllStringSubmatch(blocks.ReplaceAllString(text, ""), -1) {
		code = append(code, span[1])
	}
	quoted := regexp.MustCompile(`"[^"]*"?|'[^']*'`)
	call := regexp.MustCompile(`(?s)(?:^|[|;&(] *)(?: *\$ )?(?:\w+=\S* )*(?:\./)?chela (.*?)(?:$| [|#<>&]|[;)])`)
	for _, piece := range code {
		for _, found := range call.FindAllStringSubmatch(quoted.ReplaceAllString(strings.TrimSpace(piece), "TEXT"), -1) {
			lines = append(lines, found[1])
		}
	}
	return lines
}

// checkCommand takes a|b as both, [a] as a, and a word that is not in lower case as a placeholder.
func checkCommand(cmd *cobra.Command, line string) (fault string) {
	isValue, literal := false, regexp.MustCompile(`^[a-z][a-z-]*$`)
	for word := range strings.FieldsSeq(strings.NewReplacer("[", "", "]", "", `\|`, "|").Replace(line)) {
		if isValue && !strings.HasPrefix(word, "--") {
			isValue = false
			continue
		}
		parent := cmd
		for choice := range strings.SplitSeq(word, "|") {
			switch name, _, joined := strings.Cut(strings.TrimLeft(choice, "-"), "="); {
			case strings.HasPrefix(choice, "-") && name != "":
				var found bool
				if found, isValue = findFlag(cmd, name); !found {
					return "no flag " + choice
				}
				isValue = isValue && !joined
			case !literal.MatchString(choice):
			case parent.HasSubCommands():
				if cmd, _, _ = parent.Find([]string{choice}); cmd == parent {
					return "no command " + choice
				}
			case refuses(cmd, choice):
				return "no argument " + choice
			}
		}
	}
	return ""
}

func refuses(cmd *cobra.Command, argument string) bool {
	if cmd.Name() == "docs" {
		return !slices.Contains(topics(), argument)
	}
	return cmd.ValidArgs != nil && !slices.Contains(cmd.ValidArgs, argument)
}

func findFlag(cmd *cobra.Command, name string) (found, takesValue bool) {
	cmd.InitDefaultHelpFlag()
	cmd.InitDefaultVersionFlag()
	flag := cmd.Flag(name)
	if len(name) == 1 {
		flag = cmd.Flags().ShorthandLookup(name)
	}
	return flag != nil, flag != nil && flag.NoOptDefVal == ""
}
