package cli_test

// This file adds an MCP server that needs a sign-in, and whose tool "whoami" tells the token that it was shown:
//
//	protected start
//	    Starts it, at $PROTECTED_URL.
//	protected browser|paste ARG...
//	    Runs chela with the arguments and signs in, as "chatgpt browser|paste" does.
//	protected visit LINK
//	    Signs in at a link as a browser on a phone would, and sets $ENDED to the address at which that ends, and $CODE to its code.
//	protected expire | disconnect
//	    Ends the access token early, or ends the sign-in.

import (
	"context"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/chela-agent/chela/internal/provider/chatgpt/chatgpttest"
	"github.com/chela-agent/chela/internal/provider/oauth"
	"github.com/chela-agent/chela/internal/tool/mcp/mcptest"
)

type protectedKey struct{}

func init() {
	commands["protected"] = plain(controlProtected)
	setups = append(setups, func(env *testscript.Env) error {
		env.Values[protectedKey{}] = new(*mcptest.Protected)
		return nil
	})
}

func controlProtected(ts *testscript.TestScript, w *words) {
	server := ts.Value(protectedKey{}).(**mcptest.Protected)
	switch verb := w.next(); verb {
	case "start":
		s := mcptest.New()
		mcptest.Add(s, "whoami", "", func(context.Context, string) (result *sdk.CallToolResult) {
			(*server).With(func(state *mcptest.State) { result = mcptest.Text("You are " + state.Tokens[len(state.Tokens)-1]) })
			return result
		})
		*server = mcptest.Protect(ts.Value(scriptTestKey{}).(testing.TB), mcptest.Handler(s))
		ts.Setenv("PROTECTED_URL", (*server).URL)
	case "visit":
		ended, err := chatgpttest.Visit(w.next())
		ts.Check(err)
		ts.Setenv("ENDED", ended)
		ts.Setenv("CODE", oauth.ParseAnswer(ended).Get("code"))
	case "expire", "disconnect":
		(*server).Expire(verb == "disconnect")
	default:
		var args []string
		for w.more() {
			args = append(args, w.next())
		}
		signIn(ts, verb == "paste", args)
	}
}
