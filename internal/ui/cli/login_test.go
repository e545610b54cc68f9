package cli_test

import (
	"bufio"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/chela-agent/chela/internal/provider/chatgpt"
	"github.com/chela-agent/chela/internal/provider/chatgpt/chatgpttest"
	"github.com/chela-agent/chela/internal/testutil/fakemodel"
)

// This file adds a fake of OpenAI's sign-in, which stands before the script's model service:
//
//	chatgpt start
//	    Starts it, and sets $CHATGPT_API to the address that takes its tokens.
//	chatgpt browser|paste ARG...
//	    Runs chela with the arguments, and signs in at the link that it prints: in a browser on this machine, or
//	    on another, whose last address is then pasted after a line that is none. Puts all of its output on stdout.
//	chatgpt expire | disconnect | spent | well
//	    Ends the access token early, ends the sign-in, uses up the plan's allowance, or restores that.
//	chatgpt counts
//	    Puts what the server has done on stdout.

type chatGPTKey struct{}

func init() {
	commands["chatgpt"] = plain(controlChatGPT)
	setups = append(setups, func(env *testscript.Env) error {
		env.Values[chatGPTKey{}] = new(*chatgpttest.Server)
		return nil
	})
}

func controlChatGPT(ts *testscript.TestScript, w *words) {
	server := ts.Value(chatGPTKey{}).(**chatgpttest.Server)
	switch verb := w.next(); verb {
	case "start":
		*server = chatgpttest.Start(ts.Getenv("MODEL_URL"), fakemodel.Key)
		ts.Defer((*server).Close)
		ts.Setenv(chatgpt.IssuerVariable, (*server).URL)
		ts.Setenv("CHATGPT_API", (*server).URL+"/v1")
		ts.Setenv("SSH_CONNECTION", "so that no real browser opens")
	case "expire", "disconnect":
		(*server).Expire(verb == "disconnect")
	case "spent", "well":
		(*server).Behave(chatgpttest.Behaviour{LimitUsed: verb == "spent"})
	case "counts":
		fmt.Fprintf(ts.Stdout(), "%+v\n", (*server).Counts())
	default:
		var args []string
		for w.more() {
			args = append(args, w.next())
		}
		signIn(ts, verb == "paste", args)
	}
}

func signIn(ts *testscript.TestScript, paste bool, args []string) {
	cmd := exec.Command("chela", args...)
	cmd.Dir = ts.MkAbs(".")
	const passed = "HOME PATH TZ CHELA_NOW CHELA_DATABASE_URL GOCOVERDIR SSH_CONNECTION CHATGPT_API " + chatgpt.IssuerVariable
	for name := range strings.FieldsSeq(passed) {
		cmd.Env = append(cmd.Env, name+"="+ts.Getenv(name))
	}
	output, both, err := os.Pipe()
	ts.Check(err)
	defer output.Close()
	cmd.Stdout, cmd.Stderr = both, both
	keyboard, err := cmd.StdinPipe()
	ts.Check(err)
	ts.Check(cmd.Start())
	defer time.AfterFunc(waitLimit, func() { _ = cmd.Process.Kill() }).Stop()
	both.Close()
	for lines := bufio.NewScanner(output); lines.Scan(); {
		fmt.Fprintln(ts.Stdout(), lines.Text())
		switch {
		case !strings.Contains(lines.Text(), "/authorize?"):
		case paste:
			link, err := chatgpttest.Visit(lines.Text())
			ts.Check(err)
			fmt.Fprintf(keyboard, "done\n%s\n", link)
		default:
			res, err := http.Get(lines.Text())
			ts.Check(err)
			res.Body.Close()
		}
	}
	ts.Check(cmd.Wait())
}
