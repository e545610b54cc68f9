//go:build unix

package mcp

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/chela-agent/chela/internal/tool/mcp/mcptest"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "serve" {
		serve()
		return
	}
	m.Run()
}

// serve makes the test binary a server.
func serve() {
	s := echoServer()
	for name, run := range map[string]func(context.Context) string{
		"pid":  func(context.Context) string { return fmt.Sprint(os.Getpid()) },
		"env":  func(context.Context) string { return strings.Join(os.Environ(), "\n") },
		"cwd":  func(context.Context) string { dir, _ := os.Getwd(); return dir },
		"huge": func(context.Context) string { return strings.Repeat("x", maxMessageBytes) },
		"wait": func(ctx context.Context) string { <-ctx.Done(); return "late" },
		"hold": func(context.Context) string {
			_ = os.WriteFile("pipe", nil, 0)
			select {}
		},
		"crash": func(context.Context) string {
			log, _ := os.OpenFile("crashes", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
			fmt.Fprint(io.MultiWriter(log, os.Stderr), "out of memory\n")
			os.Exit(7)
			return ""
		},
	} {
		mcptest.Add(s, name, "", func(ctx context.Context, _ string) *sdk.CallToolResult { return mcptest.Text(run(ctx)) })
	}
	_ = s.Run(context.Background(), &sdk.StdioTransport{})
}

// openScript opens a server that is a shell script, in which $0 is the test binary.
func openScript(t testing.TB, script, entry string, environ ...string) (*Servers, *Server) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return open(t, fmt.Sprintf(`command: "sh", args: ["-c", %q, %q], %s`, script, self, entry), append(environ, "PATH="+os.Getenv("PATH"))...)
}

const served = `exec "$0" serve`

func TestEnvironmentAndFolder(t *testing.T) {
	_, s := openScript(t, served, `env: {OWN_TOKEN: "${GITHUB_TOKEN}", LANG: "nb_NO", PORT: 8}`, "GITHUB_TOKEN=ghp-12345678", "OPENAI_API_KEY=sk-12345678", "LANG=C", "EDITOR=vi")
	env := "\n" + mustCall(t, s, "env") + "\n"
	for line, want := range map[string]bool{
		"OWN_TOKEN=ghp-12345678\n": true, "LANG=nb_NO\n": true, "PORT=8\n": true, "EDITOR=vi\n": true, "GITHUB_TOKEN": false, "OPENAI_API_KEY": false,
	} {
		if strings.Contains(env, "\n"+line) != want {
			t.Errorf("%q is there: %v", line, !want)
		}
	}
	for entry, want := range map[string]string{``: "mcp", `cwd: "~"`: "", `workingDirectory: "."`: ""} {
		_, s := openScript(t, served, entry)
		state, _ := filepath.EvalSymlinks(s.config.StateDir)
		if got := mustCall(t, s, "cwd"); got != filepath.Join(state, want) {
			t.Errorf("with %q it works in %s", entry, got)
		}
	}
}

func TestTheCommandIsFoundOnTheServersPath(t *testing.T) {
	self, _ := os.Executable()
	_, s := open(t, fmt.Sprintf(`command: %q, args: ["serve"], env: {PATH: %q}`, filepath.Base(self), filepath.Dir(self)))
	mustCall(t, s, "echo")
}

func TestTheCommandMayStartAtHome(t *testing.T) {
	self, _ := os.Executable()
	_, s := open(t, `command: "~/server", args: ["serve"]`)
	if err := os.Symlink(self, filepath.Join(s.config.StateDir, "server")); err != nil {
		t.Fatal(err)
	}
	if _, err := s.Tools(t.Context()); err != nil {
		t.Error(err)
	}
}

func TestABannerDoesNoHarm(t *testing.T) {
	_, s := openScript(t, `printf 'Listening!\r\n\n{"level":"info"}\n42\n'; `+served, "")
	mustCall(t, s, "echo")
}

func TestACrashIsNamedAndNotRepeated(t *testing.T) {
	_, s := openScript(t, `sleep 600 & `+served, "") // which keeps the pipe open
	first := mustCall(t, s, "pid")
	_, err := call(t.Context(), s, "crash", "{}")
	wantError(t, err, "may or may not have run", `MCP server "s": it stopped: exit status 7`, "ends:\n  out of memory")
	if second := mustCall(t, s, "pid"); second == first || mustCall(t, s, "pid") != second {
		t.Errorf("the processes were %s, then %s", first, second)
	}
	if log, _ := os.ReadFile(filepath.Join(s.config.StateDir, "mcp", "crashes")); string(log) != "out of memory\n" {
		t.Errorf("the calls left %q", log)
	}
}

func TestASlowOrHugeAnswerFailsOnlyItsCall(t *testing.T) {
	_, s := openScript(t, served, "")
	_, err := call(t.Context(), s, "huge", "{}")
	wantError(t, err, "over 16 MiB")
	tools, err := s.Tools(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	pid := mustCall(t, s, "pid")
	s.settings.RequestMs = 1
	_, err = tools[len(tools)-1].Call(t.Context(), []byte("{}"))
	wantError(t, err, "s__wait may or may not have run", "no answer within 1ms (requestTimeoutMs")
	if s.settings.RequestMs = 0; mustCall(t, s, "pid") != pid {
		t.Error("the server was replaced")
	}
}

func TestBrokenChildren(t *testing.T) {
	for _, c := range []struct{ script, entry, want string }{
		{`seq 20 >&2; exit 3`, "", "it stopped: exit status 3\nits standard error ends:\n  13\n"},
		{`exit 0`, "", "it stopped: exit status 0"},
		{`echo Usage: server DIR; exit 2`, "", `exit status 2` + "\n" + `its standard output had a line that is not MCP: "Usage: server DIR"`},
		{`sleep 600`, "connectionTimeoutMs: 20", "no answer within 20ms (connectionTimeoutMs allows more)"},
		{`yes`, "connectTimeout: 0.02", "no answer within 20ms"},
		{`read l; echo '{"jsonrpc":"2.0","id":1,"result":{"protocolVersion":"1999"}}'; cat >/dev/null`, "", `unsupported protocol version: "1999"`},
		{served, `cwd: "/no/such/folder"`, "cannot work in /no/such/folder"},
		{served, `env: {KEY: "${NOT_SET}"}`, "mcp.servers.s.env.KEY: "},
	} {
		_, s := openScript(t, c.script, c.entry)
		_, err := s.Tools(t.Context())
		wantError(t, err, `MCP server "s": `, c.want)
	}
	_, s := open(t, `command: "no-such-program"`)
	_, err := s.Tools(t.Context())
	wantError(t, err, `MCP server "s": `, `"no-such-program": `+exec.ErrNotFound.Error())
}

func TestCloseEndsCallsAndEveryProcess(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"pipe", "alive"} {
		if err := syscall.Mkfifo(filepath.Join(dir, name), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	all, s := openScript(t, `trap '' TERM; sleep 600 >alive & `+served, fmt.Sprintf("cwd: %q", dir))
	ended := make(chan error)
	go func() {
		_, err := call(t.Context(), s, "hold", "{}")
		ended <- err
	}()
	alive, err := os.Open(filepath.Join(dir, "alive"))
	if err != nil {
		t.Fatal(err)
	}
	defer alive.Close()
	_, _ = os.ReadFile(filepath.Join(dir, "pipe")) // the call has arrived
	all.Close()
	wantError(t, <-ended, "chela is shutting down")
	if _, err := io.ReadAll(alive); err != nil { // it returns when the grandchild is gone
		t.Error(err)
	}
	_, err = s.Tools(t.Context())
	wantError(t, err, "chela is shutting down")
}
