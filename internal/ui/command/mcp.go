package command

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/provider/oauth"
	"github.com/chela-agent/chela/internal/tool/mcp"
)

// signInAnswer returns the command that a message with a sign-in's address stands for. It is urgent, so it is never queued,
// and thus the code in it is neither stored nor shown to a turn under way.
func signInAnswer(message string) (Command, bool) {
	address := oauth.FindAddress(message)
	if address == "" {
		return Command{}, false
	}
	return Command{entry: entry{run: finishSignIn}, argument: address, urgent: true}, true
}

// mcpSignIn lists the MCP servers that have a sign-in, or gives the link for one.
func mcpSignIn(c call) (string, error) {
	if c.session.Audience.Shared {
		return "", Misuse("others can read this chat; send /mcp in a private one")
	}
	rt := c.session.Runtime
	servers := mcp.Load(rt.Config, rt.Version)
	defer servers.Close()
	verb, name := cutWord(c.argument)
	verb = strings.ToLower(verb)
	switch {
	case verb != "" && verb != "login":
		return "", Misuse("use /mcp, or /mcp login SERVER. To change a server, ask me in words, and I will put it in the config")
	case name == "":
		return listSignIns(servers), nil
	}
	server, err := servers.Find(name)
	if err != nil {
		return "", misuse(err)
	}
	link, err := server.OfferSignIn(c.ctx, rt.Now())
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("Sign in to %s at this link, within %.0f minutes:\n\n<%s>\n\n"+
		"You will end at a page that does not load. Copy its whole address from the browser, and send it to me here.",
		asCode(name), oauth.SignInTimeout.Minutes(), link), nil
}

func listSignIns(servers *mcp.Servers) string {
	var lines []string
	for _, s := range servers.All {
		if !s.HasSignIn() {
			continue
		}
		state := "signed in"
		if problem, _ := s.CheckSignIn(); problem != nil {
			state = problem.Cause
		}
		lines = append(lines, "- "+asCode(s.Name())+": "+state)
	}
	if len(lines) == 0 {
		return "No MCP server here uses a sign-in."
	}
	return strings.Join(lines, "\n") + "\n\n`/mcp login SERVER` signs in to one."
}

// finishSignIn takes the address at which the owner's browser ended.
func finishSignIn(c call) (string, error) {
	if c.session.Audience.Shared {
		return "", Misuse("others can read this chat, so I have not used that address; send /mcp in a private one, and sign in afresh")
	}
	rt := c.session.Runtime
	servers := mcp.Load(rt.Config, rt.Version)
	defer servers.Close()
	server, err := servers.FinishSignIn(c.ctx, c.argument, rt.Now())
	switch {
	case server == nil:
		return "", Misuse(err.Error() + ". The model was not shown your message. /mcp lists the sign-ins")
	case err != nil:
		return "", Misuse(fmt.Sprintf("%v. Send %s for a new link", err, asCode("/mcp login "+server.Name())))
	}
	const limit = 10 * time.Second // The chat service's next messages wait for an urgent command.
	ctx, cancel := context.WithTimeout(c.ctx, limit)
	defer cancel()
	tools, err := server.Tools(ctx)
	if err != nil {
		return "", fmt.Errorf("the sign-in is stored, but the server's tools could not be listed: %w", err)
	}
	return fmt.Sprintf("Signed in to %s. Tools: %d.", asCode(server.Name()), len(tools)), nil
}
