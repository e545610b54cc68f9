package advice

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chela-agent/chela/internal/guard/fileaccess"
	"github.com/chela-agent/chela/prompt"
)

// injected returns files as a prompt has them, from names and texts in turn.
func injected(pairs ...string) []file {
	var read []prompt.File
	for pair := range slices.Chunk(pairs, 2) {
		read = append(read, prompt.File{Name: pair[0], Content: pair[1]})
	}
	return parseFiles(read, prompt.Build(prompt.Params{Files: read, Limits: prompt.Limits{FileChars: 2000}}).Files)
}

func told(findings []Finding) string {
	var lines []string
	for _, f := range findings {
		lines = append(lines, f.text())
	}
	return strings.Join(lines, "\n")
}

func TestDuplicates(t *testing.T) {
	const (
		rule    = "Ask before you send anything to anyone outside the family, and say afterwards what you sent."
		command = "rsync --archive --delete --exclude node_modules --exclude .git ./site/ web.example.org:/srv/www/site/"
	)
	entry := rule + "\nOne more line of the same entry.\n" + command + "\n"
	for name, c := range map[string]struct {
		files []string
		want  string
	}{
		"in another dress": {[]string{"AGENTS.md", "Hi\n1. " + rule, "MEMORY.md", "- **" + strings.ToUpper(rule) + "**"}, "MEMORY.md:1 repeats AGENTS.md:2"},
		"the copy is in the file that fewer runs get": {[]string{"MEMORY.md", rule, "USER.md", rule}, "MEMORY.md:1 repeats USER.md:1"},
		"a heartbeat has no TOOLS.md":                 {[]string{"TOOLS.md", rule, "HEARTBEAT.md", rule}, ""},
		"a heading over other text stays": {
			[]string{"AGENTS.md", rule + "\n## Next\nThis", "SOUL.md", rule + "\n\n## Next\nThat"}, "SOUL.md:1 repeats AGENTS.md:1",
		},
		"a short line":              {[]string{"AGENTS.md", "- Name: Ada", "USER.md", "- Name: Ada"}, ""},
		"one line of a file's logs": {[]string{"MEMORY.md", "Mon\n" + rule + "\nTue\n" + rule}, ""},
		"whole entries of one file": {[]string{"MEMORY.md", entry + "Tue\n" + entry + "Wed\n" + entry}, "MEMORY.md:5-7,9-11 repeats MEMORY.md:1-3"},
		"part of a code block":      {[]string{"AGENTS.md", "```\nmake\n" + command + "\n```", "TOOLS.md", "```\nnpm test\n" + command + "\n```"}, ""},
		"a whole code block":        {[]string{"AGENTS.md", "```\n" + command + "\n```", "TOOLS.md", "```\n" + command + "\n```"}, "TOOLS.md:2-3 repeats AGENTS.md:2-3"},
		"an original that was cut": {
			[]string{"AGENTS.md", strings.Repeat("1\n\n", 900) + rule + strings.Repeat("\n\n2", 900), "SOUL.md", rule}, "",
		},
	} {
		if got := told(duplicates(injected(c.files...))); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestRereads(t *testing.T) {
	for text, want := range map[string]string{
		"1. Read `SOUL.md` — this is who you are":       "1 says to read SOUL.md",
		"**In the main session**: Also read `USER.md`.": "1 says to read USER.md",
		"Always load SOUL.md, USER.md and notes/a.md":   "1 says to read SOUL.md, USER.md",
		"Read these first:\n- SOUL.md\n- a.md\nUSER.md": "2 says to read SOUL.md",
		"每次会话先读取 `USER.md`":                             "1 says to read USER.md",
		"最初に SOUL.md を読む":                               "1 says to read SOUL.md",
		"Every session read SOUL.md":                    "1 says to read SOUL.md",
		"Lies SOUL.md":                                  "1 says to read SOUL.md",

		"Never read USER.md in a group":               "",
		"Do not load SOUL.md":                         "",
		"不要读 USER.md":                                 "",
		"You can read, edit and update USER.md":       "",
		"Read USER.md before you edit it":             "",
		"Read projects/a/SOUL.md":                     "",
		"Read the news, and note it in USER.md":       "",
		"## Sub-agents\nRead SOUL.md":                 "",
		"```\nRead SOUL.md\n```":                      "",
		"Read HEARTBEAT.md if it exists":              "",
		"Read MEMORY.md, which the prompt has cut":    "",
		"Read IDENTITY.md, which the workspace lacks": "",
	} {
		files := injected("AGENTS.md", text, "SOUL.md", "x", "USER.md", "x", "HEARTBEAT.md", "x", "MEMORY.md", strings.Repeat("fact\n", 900))
		if got := strings.TrimPrefix(told(rereads(files)), "AGENTS.md:"); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
	heartbeat := injected("SOUL.md", "x", "USER.md", "x", "HEARTBEAT.md", "Read USER.md\nRead SOUL.md")
	if got, want := told(rereads(heartbeat)), "HEARTBEAT.md:2 says to read SOUL.md"; got != want {
		t.Errorf("a heartbeat has only SOUL.md: got %q", got)
	}
}

func TestMissingPaths(t *testing.T) {
	home := t.TempDir()
	rules := fileaccess.Rules{Home: home, Workspace: filepath.Join(home, ".openclaw", "workspace")}
	for _, name := range []string{"docs/here.md", "skills/mail/scripts/send.py", "old/moved.sh"} {
		if err := os.MkdirAll(filepath.Dir(rules.HostPath(name)), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(rules.HostPath(name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for text, want := range map[string]string{
		"Run `python3 ./scripts/gone.py --all`":            "names scripts/gone.py",
		"Run scripts/moved.sh.":                            "names scripts/moved.sh; there is old/moved.sh",
		"See [the guide](docs/gone.md)":                    "names docs/gone.md",
		"Weather: `skills/weather/SKILL.md`":               "names skills/weather/SKILL.md",
		"Run ~/.openclaw/workspace/gone/a.sh":              "names ~/.openclaw/workspace/gone/a.sh",
		"Run /home/nobody-at-all/.openclaw/workspace/a.sh": "names /home/nobody-at-all/.openclaw/workspace, but the workspace is " + rules.Workspace,

		"See docs/here.md and ~/.openclaw/workspace/docs/here.md": "",
		"The mail skill has `scripts/send.py`":                    "",
		"Read memory/YYYY-MM-DD.md and memory/<topic>.md":         "",
		"Read `memory/state.json`":                                "",
		"Track your checks in `docs/state.json`":                  "",
		"Read docs/gone.md if it exists":                          "",
		"Read BOOTSTRAP.md, and check each skill's SKILL.md":      "",
		"It uses Node.js and src/index.ts":                        "",
		"Run /opt/tools/backup.sh":                                "",
		"ssh pi scripts/gone.sh":                                  "",
		"```\ncd ~/site\nscripts/gone.sh\n```":                    "",
		"See https://example.org/docs/gone.md":                    "",
		"See ../other/gone.md":                                    "",
	} {
		w := folder{fsys: os.DirFS(rules.Workspace), resolve: rules.HostPath}
		if got := strings.TrimPrefix(told(w.missing(injected("TOOLS.md", text))), "TOOLS.md:1 "); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestMissingTools(t *testing.T) {
	tools := toolbox{offered: []prompt.Tool{{Name: "web_fetch"}}, known: []string{"web_fetch", "cron"}}
	for text, want := range map[string]string{
		"Use the `browser` tool":    "names the tool browser, which chela does not have",
		"canvas action=present":     "names the tool canvas, which chela does not have",
		"Look it up by web_search.": "names the tool web_search, which is not set up",
		"Use the cron tool":         "names the tool cron, which is withheld; `chela policy explain` says why",
		"Run `openclaw nodes list`": "runs a command of OpenClaw's that has no equivalent; `chela help` lists chela's commands",

		"Use web_fetch, or the `message` tool":  "",
		"Open a browser, and look at the image": "",
		"Never use the `browser` tool":          "",
		"Run scripts/web_search.py":             "",
		"Use the `ffmpeg` tool, or jira_search": "",
		"openclaw is what she used before":      "",
	} {
		if got := strings.TrimPrefix(told(tools.missing(injected("TOOLS.md", text))), "TOOLS.md:1 "); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
	if got := told(tools.missing(injected("TOOLS.md", "`openclaw status`", "MEMORY.md", "I tried web_search."))); got != "" {
		t.Errorf("a command that chela answers, and a memory of a tool: got %q", got)
	}
}

// FuzzRules wants every finding to point at lines, whatever the files hold.
func FuzzRules(f *testing.F) {
	f.Add("# A\n1. Read `SOUL.md`:\n- x\n```\nopenclaw a scripts/b.sh\n```", "读 AGENTS.md\n\u00a0\n- ")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, agents, soul string) {
		files := injected("AGENTS.md", agents, "SOUL.md", soul, "MEMORY.md", agents+soul)
		w := folder{fsys: os.DirFS(dir), resolve: func(name string) string { return filepath.Join(dir, filepath.Base(name)) }}
		for _, finding := range slices.Concat(duplicates(files), rereads(files), toolbox{}.missing(files), w.missing(files)) {
			if len(finding.Lines) == 0 || textAt(files, finding.File, finding.Lines[0]) == "" {
				t.Errorf("%+v points at no text", finding)
			}
		}
	})
}
