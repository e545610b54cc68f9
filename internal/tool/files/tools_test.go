package files

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chela-agent/chela/internal/base/picture/picturetest"
	"github.com/chela-agent/chela/internal/base/redact"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/guard/execenv"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/testutil/golden"
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/prompt"
)

var owner = policy.Policy{Audience: policy.Audience{Owner: true}}

// emptyTurn is a turn whose prompt holds no file.
type emptyTurn struct{ tool.Turn }

func (emptyTurn) Prompt() prompt.Prompt { return prompt.Prompt{} }

// newFiles returns what the file tools of an owner's run share, on an empty workspace.
func newFiles(t testing.TB) Files {
	t.Helper()
	home, workspace := t.TempDir(), t.TempDir()
	cfg, err := config.Load(config.Host{Home: home, Environ: []string{"HOME=" + home}})
	if err != nil {
		t.Fatal(err)
	}
	run := &tool.Run{
		Config: cfg, Agent: config.Agent{Workspace: workspace}, Policy: owner, State: &tool.State{}, Turn: emptyTurn{},
		Mask: redact.New(func() []string { return nil }),
	}
	run.Env = execenv.New(execenv.Params{Config: cfg, Agent: run.Agent, Policy: owner, Home: home, Exposure: &run.State.Exposure})
	return Of(run)
}

// fileTools returns the file tools on a workspace whose file "f" has the content.
func fileTools(t *testing.T, content string) (tools *tool.Set, saved func() string) {
	files := newFiles(t)
	path := filepath.Join(files.Workspace, "f")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return tool.NewSet(owner, readTool(files), writeTool(files), editTool(files)), func() string {
		data, _ := os.ReadFile(path)
		return string(data)
	}
}

func call(t *testing.T, tools *tool.Set, name, arguments string) tool.Result {
	result, err := tools.Call(t.Context(), llm.ToolCall{Name: name, Arguments: arguments}, 10_000)
	if err != nil {
		return tool.Result{Text: "Error: " + err.Error()}
	}
	return result
}

func TestFileTools(t *testing.T) {
	const edit = `{"path":"f","oldText":"a\nb","newText":"x\ny"}`
	var got strings.Builder
	for _, c := range [][3]string{
		{"a\nb\nc\n", "read", `{"path":"f","offset":2,"limit":1}`},
		{"a\nb\nc", "read", `{"file_path":"f","offset":3}`},
		{"a\n", "read", `{"path":"f","offset":2}`},
		{"", "read", `{"path":"f"}`},
		{"a\x00b", "read", `{"path":"f"}`},
		{picturetest.Dot, "read", `{"path":"f"}`},
		{"GIF89a", "read", `{"path":"f"}`},
		{"a", "read", `{"path":"absent"}`},
		{"a", "read", `{"path":"f","offset":"2"}`},
		{"a", "write", `{"path":"f","content":""}`},
		{" \n", "write", `{"path":"f","content":"b"}`},
		{"a", "write", `{"path":"f","content":"a"}`},
		{"caf\xe9", "write", `{"path":"f","content":"b"}`},
		{"a", "write", `{"path":"f","content":"b","mode":"append"}`},
		{"a", "write", `{"path":"f","content":"b","mode":"prepend"}`},
		{"a", "write", `{"path":"f","content":"b","mode":"overwrite","append":true}`},
		{"a", "write", `{"path":"f","content":"","append":true}`},
		{"\xfe\xff\x00a\x00\r", "write", `{"path":"f","content":"b\n","append":true}`},
		{"a", "edit", `{"path":"f","oldText":"a","newText":"a"}`},
		{"a", "write", `{"path":"f"}`},
		{"a\x00", "write", `{"path":"f","content":"b"}`},
		{"key=abc", "write", `{"path":"f","content":"key=[secret masked]"}`},
		{"a", "write", `{"path":"f","content":"cut off`},
		{"a\r\nb", "write", `{"path":"f","content":"c\n","append":true}`},
		{"a\nb", "edit", `{"file_path":"f","old_string":"a","new_string":""}`},
		{"\uFEFFa\r\nb\r\n\xe1", "edit", edit},
		{"\xff\xfea\x00\r\x00\n\x00b\x00", "edit", edit},
		{"a\nb\r\n", "edit", edit},
		{"a\nb a\nb", "edit", edit},
		{"aaa", "edit", `{"path":"f","oldText":"aa","newText":"b"}`},
		{"c", "edit", edit},
		{"c", "edit", `{"path":"f","oldText":"","newText":"b"}`},
		{"c", "edit", `{"path":"absent","oldText":"a","newText":"b"}`},
		{"c", "remove", `{}`},
		{"a\nb\n", "edit", `{"path":"f","edits":[{"oldText":"b","newText":"a"},{"oldText":"a","newText":"b"}]}`},
		{"a\nb\n", "edit", `{"path":"f","oldText":"","newText":"","edits":"[{\"old_string\":\"a\",\"new_string\":\"\"}]"}`},
		{"a\nb\n", "edit", `{"path":"f","edits":[{"oldText":"a","newText":"x"},{"oldText":"c","newText":"y"}]}`},
		{"a\nb\n", "edit", `{"path":"f","edits":[{"oldText":"a\nb","newText":"x"},{"oldText":"b","newText":"y"}]}`},
		{"a\nb\n", "edit", `{"path":"f","oldText":"b","newText":"y","edits":[{"oldText":"a","newText":"x"}]}`},
		{"a\nb\n", "edit", `{"path":"f","edits":[{"oldText":"a"}]}`},
		{"a\nb\n", "edit", `{"path":"f","oldText":"a","edits":[]}`},
		{"a a", "edit", `{"path":"f","oldText":"a","newText":"b","replace_all":true}`},
		{"a  \n\tb\n", "edit", `{"path":"f","oldText":"a\n    b","newText":"a\n    c"}`},
		{"one\ntwo\nwater the fern\nfour\nfive", "edit", `{"path":"f","oldText":"water the ferns","newText":"x"}`},
		{"caf\xe9 a", "edit", `{"path":"f","oldText":" a","newText":" é"}`},
		{"\xc4\xe3\xba\xc3\xa3\xac\xca\xc0\xbd\xe7\n", "read", `{"path":"f"}`},
		{"\x83e\x83X\x83g\n", "read", `{"path":"f"}`},
		{"un caf\xe9 au lait, merci\n", "read", `{"path":"f"}`},
		{"日本語のログ \xff 終わり\n", "read", `{"path":"f"}`},
		{"\xc4\xe3\xba\xc3\r\n", "read", `{"path":"f","encoding":"GBK"}`},
		{"\x83e\x83X\x83g", "read", `{"path":"f","encoding":"shift-jis"}`},
		{"caf\xe9", "read", `{"path":"f","encoding":"latin-1"}`},
		{"caf\xe9", "read", `{"path":"f","encoding":"utf-8"}`},
		{"caf\xe9", "read", `{"path":"f","encoding":"auto"}`},
		{"key=abcd", "read", `{"path":"f","encoding":"utf-16le"}`},
		{"a real \uFFFD", "read", `{"path":"f"}`},
	} {
		tools, saved := fileTools(t, c[0])
		result := call(t, tools, c[1], c[2])
		text, _, _ := strings.Cut(result.Text, "; the parameters")
		fmt.Fprintf(&got, "%s %s on %q\n\t%q%s, leaving %q\n", c[1], c[2], c[0], text, strings.Repeat(" and an image", len(result.Images)), saved())
	}
	golden.Check(t, "files.txt", got.String())
}
