package markup_test

import (
	"testing"

	"github.com/chela-agent/chela/internal/channel/markup"
)

// tags shows how a text was read.
type tags struct{ markup.Plain }

func (tags) Style(_ markup.Style, inner string) string { return "<" + inner + ">" }
func (tags) Code(s string) string                      { return "{" + s + "}" }
func (tags) LinksDomains()                             {}

func checkRenderings(t *testing.T, cases map[string]string) {
	t.Helper()
	for markdown, want := range cases {
		if got := markup.Render(markdown, tags{}); got != want {
			t.Errorf("%q became %q, want %q", markdown, got, want)
		}
	}
}

func TestEmphasisNeedsNoSpaceInScriptsThatHaveNone(t *testing.T) {
	checkRenderings(t, map[string]string{
		"**天气：**今天晴。":            "<天气：>今天晴。",
		"他说**“好”**就走了":           "他说<“好”>就走了",
		"これは**「重要」**です":          "これは<「重要」>です",
		"**스크립트(script)**는 좋다":   "<스크립트(script)>는 좋다",
		"*注意！*别走，~~旧的。~~新的":      "<注意！>别走，<旧的。>新的",
		"**温度：**25度，**风：**`3`级":  "<温度：>25度，<风：>{3}级",
		"用**`ls`**命令":            "用<{ls}>命令",
		"**Note:**text":          "<Note:>text",
		"长 * 宽 * 高，变量_名_字，3*4*5": "长 * 宽 * 高，变量_名_字，3*4*5",
	})
}

func TestAFilesNameIsNotLeftToPassForADomain(t *testing.T) {
	checkRenderings(t, map[string]string{
		"See README.md.":                    "See {README.md}.",
		"(main.py, ./run.sh, src/lib.rs:3)": "({main.py}, {./run.sh}, {src/lib.rs}:3)",
		"~/.ssh/id_rsa.pub and **a.zip**":   "{~/.ssh/id_rsa.pub} and <{a.zip}>",
		"请看README.md文件，résumé.md":           "请看{README.md}文件，{résumé.md}",
		"见 报告.md":                           "见 {报告.md}",
		"[README.md](https://e.example)":    "README.md (https://e.example)",
	})
	const addresses = "https://e.example/README.md github.com/a/README.md docs.rs/serde www.gov.pl ann@mail.md example.com a.md.bak main.go"
	checkRenderings(t, map[string]string{addresses: addresses})
	if got := markup.Render("README.md", markup.Plain{}); got != "README.md" {
		t.Errorf("a syntax that makes no links got %q", got)
	}
}

func TestTablesAreFencedAndTheRestIsKept(t *testing.T) {
	const table = "| a | **bb** |\n|---|---|\n| 天气 | c |"
	for markdown, want := range map[string]string{
		"# T\n" + table + "\n\n_end_":    "# T\n```\na    | bb\n-----|---\n天气 | c\n```\n\n_end_",
		"> a | b\n> -|-\n> 1 | 2":        "> ```\n> a | b\n> --|--\n> 1 | 2\n> ```",
		"- x\n\n  a | b\n  -|-\n  1 | 2": "- x\n\n  ```\n  a | b\n  --|--\n  1 | 2\n  ```",
		"```\n" + table + "\n```":        "```\n" + table + "\n```",
		"a || b, ||spoiler||":            "a || b, ||spoiler||",
	} {
		if got := markup.FenceTables(markdown); got != want {
			t.Errorf("%q became %q, want %q", markdown, got, want)
		}
	}
}
