package cli_test

// For the scripts of MCP. The program mcp-sample is a server on standard input and
// output, with a hundred tools; it adds a line to the file $STARTS at each start.
// These commands are added:
//
//	reference [TRANSPORT]
//	    Skips the script without the official reference server. With streamableHttp
//	    or sse, starts it on loopback, at $REFERENCE_URL.
//	within TOKENS BEFORE AFTER
//	    Requires that the second file has at most that many tokens more than the first.

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/chela-agent/chela/internal/base/tokenizer"
	"github.com/chela-agent/chela/internal/testutil/testenv"
	"github.com/chela-agent/chela/internal/tool/mcp/mcptest"
)

type scriptTestKey struct{}

func init() {
	programs["mcp-sample"] = sampleServer
	commands["reference"], commands["within"] = plain(reference), plain(within)
	setups = append(setups, func(env *testscript.Env) error {
		env.Values[scriptTestKey{}] = env.T()
		return nil
	})
}

func sampleServer() {
	starts, _ := os.ReadFile(os.Getenv("STARTS"))
	_ = os.WriteFile(os.Getenv("STARTS"), append(starts, "started\n"...), 0o600)
	s := mcptest.New()
	for i := range 100 {
		mcptest.Add(s, fmt.Sprintf("tool%02d", i), fmt.Sprintf("Repeats its arguments, in way number %d.", i),
			func(_ context.Context, arguments string) *sdk.CallToolResult { return mcptest.Text(arguments) })
	}
	_ = s.Run(context.Background(), &sdk.StdioTransport{})
}

// onLoopback moves the reference server, which would listen on every interface, to a free port of loopback.
const onLoopback = `const {Server} = require("net"), listen = Server.prototype.listen;
Server.prototype.listen = function () { return listen.call(this, 0, "127.0.0.1", () => console.log("port " + this.address().port)); };`

func reference(ts *testscript.TestScript, w *words) {
	const program = "mcp-server-everything"
	t := ts.Value(scriptTestKey{}).(testing.TB)
	if testenv.Need(t, program); !w.more() {
		return
	}
	preload := ts.MkAbs("loopback.cjs")
	ts.Check(os.WriteFile(preload, []byte(onLoopback), 0o600))
	server := exec.Command(program, w.next())
	server.Env = []string{"PATH=" + os.Getenv("PATH"), fmt.Sprintf("NODE_OPTIONS=--require %q", preload)}
	out, err := server.StdoutPipe()
	ts.Check(err)
	ts.Check(server.Start())
	ts.Defer(func() { _, _ = server.Process.Kill(), server.Wait() })
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if port, found := strings.CutPrefix(lines.Text(), "port "); found {
			ts.Setenv("REFERENCE_URL", "http://127.0.0.1:"+port)
			return
		}
	}
	ts.Fatalf("%s ended before it listened", program)
}

func within(ts *testscript.TestScript, w *words) {
	limit, before, after := w.number(), ts.ReadFile(w.next()), ts.ReadFile(w.next())
	if added := tokenizer.Count(after) - tokenizer.Count(before); added > limit {
		ts.Fatalf("%d tokens were added", added)
	}
}
