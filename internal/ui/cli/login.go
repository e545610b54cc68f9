package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/base/process"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/provider"
	"github.com/chela-agent/chela/internal/provider/chatgpt"
	"github.com/chela-agent/chela/internal/provider/oauth"
	"github.com/chela-agent/chela/internal/provider/wire"
	"github.com/chela-agent/chela/internal/setup/onboard"
	"github.com/chela-agent/chela/internal/ui/terminal"
)

// A signInPrompt leads the user through a sign-in at the terminal.
type signInPrompt struct {
	console
	noBrowser bool
}

// A login is one sign-in with ChatGPT.
type login struct {
	console
	noBrowser, newAccount bool
}

// A loginResult says who is signed in, and what their plan offers.
type loginResult struct {
	Account string   `json:"account"`
	Models  []string `json:"models"`
}

// A logoutResult says whether the service confirmed that the tokens are revoked.
type logoutResult struct {
	Revoked bool `json:"revoked"`
}

func loginCommand(a *invocation) *cobra.Command {
	var l login
	cmd := &cobra.Command{
		Use:       "login PROVIDER",
		Short:     "Sign in with ChatGPT, so that your plan pays in place of an API key",
		Example:   "  chela login openai",
		Args:      cobra.ExactArgs(1),
		ValidArgs: []string{"openai"},
		RunE: a.view(func(ctx context.Context, s *agent.Session, args []string) error {
			if err := checkSignInProvider(args[0]); err != nil {
				return err
			}
			l.console = a.console
			result, err := l.run(ctx, s.Runtime)
			if err != nil {
				return err
			}
			return a.result(result, result.text(s))
		}),
	}
	addNoBrowserFlag(cmd, &l.noBrowser)
	cmd.Flags().BoolVar(&l.newAccount, "new-account", false, "sign in to another ChatGPT account than last time")
	return cmd
}

func logoutCommand(a *invocation) *cobra.Command {
	return &cobra.Command{
		Use:       "logout PROVIDER",
		Short:     "End a sign-in, and delete its tokens",
		Args:      cobra.ExactArgs(1),
		ValidArgs: []string{"openai"},
		RunE: a.action(func(ctx context.Context, rt *agent.Runtime, args []string) error {
			if err := checkSignInProvider(args[0]); err != nil {
				return err
			}
			unrevoked, err := rt.Models.ChatGPT().SignOut(ctx)
			text := "Signed out of ChatGPT.\n"
			switch {
			case errors.Is(err, chatgpt.ErrSignedOut):
				text = "Nobody was signed in with ChatGPT.\n"
			case err != nil:
				return err
			case unrevoked != nil:
				a.warn(fmt.Sprintf("OpenAI did not confirm that it revoked the tokens (%v); "+
					"disconnect chela in ChatGPT's settings", unrevoked))
			}
			return a.result(logoutResult{err == nil && unrevoked == nil}, text)
		}),
	}
}

func checkSignInProvider(name string) error {
	switch strings.ToLower(name) {
	case "openai", "chatgpt", provider.ChatGPT:
		return nil
	case "anthropic", "claude":
		return fmt.Errorf("there is no sign-in for Claude: %s; %s", wire.ClaudePlanTerms, wire.ClaudePlanFix)
	}
	return fmt.Errorf("only openai has a sign-in, and %.40q has none; `chela docs providers` says where its key goes", name)
}

func (l login) run(ctx context.Context, rt *agent.Runtime) (result loginResult, err error) {
	account := rt.Models.ChatGPT()
	signIn, err := account.Begin(ctx, l.newAccount)
	if err != nil {
		return result, err
	}
	defer signIn.Close()
	prompt := signInPrompt{l.console, l.noBrowser}
	err = prompt.await(ctx, rt.Config, "Continue with ChatGPT", signIn.Attempt, func(ctx context.Context) (err error) {
		result.Account, err = signIn.Finish(ctx)
		return err
	})
	if err != nil {
		return result, err
	}
	result.Models, err = account.Models(ctx, rt.Models.ChatGPTAddress(provider.ChatGPT))
	if err != nil {
		l.warn(fmt.Sprintf("the plan's models could not be listed (%v)", err))
	}
	result.Models = append([]string{}, result.Models...)
	return result, nil
}

// hasDesktop reports whether a browser that is opened here would be in front of the user.
func hasDesktop(getenv func(string) string) bool {
	hasDisplay := runtime.GOOS == "darwin" || runtime.GOOS == "windows" || getenv("DISPLAY") != "" || getenv("WAYLAND_DISPLAY") != ""
	return hasDisplay && getenv("SSH_CONNECTION") == ""
}

func addNoBrowserFlag(cmd *cobra.Command, value *bool) {
	cmd.Flags().BoolVar(value, "no-browser", false, "only print the link")
}

// await shows a sign-in's link, and finishes it by the browser's return or by a pasted address, whichever comes first.
func (p signInPrompt) await(
	ctx context.Context, cfg *config.Config, invitation string, attempt *oauth.Attempt, finish func(context.Context) error,
) error {
	p.note("%s at this link:\n\n%s\n", invitation, attempt.URL)
	p.note("In a browser on another machine, you end at a page that does not load. Paste its address here.")
	if !p.noBrowser && hasDesktop(cfg.Env.Get) {
		_ = process.Open(attempt.URL, cfg.Env.ForChild()) // The link is on the screen.
	}
	waiting, stop := context.WithTimeout(ctx, oauth.SignInTimeout)
	done := make(chan struct{})
	go func() {
		defer close(done)
		p.readPastes(waiting, attempt)
	}()
	err := finish(waiting)
	if errors.Is(waiting.Err(), context.DeadlineExceeded) && err != nil {
		err = fmt.Errorf("nobody signed in within %.0f minutes", oauth.SignInTimeout.Minutes())
	}
	stop()
	if terminal.Is(os.Stdin) { // Its mode must be put back. A read from a pipe cannot be ended, and need not be.
		<-done
	}
	return err
}

// readPastes reads until a line is the right address. If the input ends first, the browser can still return.
func (p signInPrompt) readPastes(ctx context.Context, attempt *oauth.Attempt) {
	lines := bufio.NewReader(os.Stdin)
	read := func() (string, error) { return lines.ReadString('\n') }
	if terminal.Is(os.Stdin) {
		read = func() (string, error) { return terminal.Ask(ctx, p.err, "Address: ") }
	}
	for {
		line, readErr := read()
		if strings.TrimSpace(line) != "" {
			err := attempt.Paste(line)
			if err == nil {
				return
			}
			p.note("  %v", err)
		}
		if readErr != nil {
			return
		}
	}
}

func (r loginResult) text(s *agent.Session) string {
	var out strings.Builder
	fmt.Fprintf(&out, "Signed in%s. Requests under this sign-in use your ChatGPT plan; see %s\n",
		strings.TrimSuffix(" as "+r.Account, " as "), wire.ChatGPTUsagePage)
	if len(r.Models) > 0 {
		fmt.Fprintf(&out, "Your plan offers %s.\n", strings.Join(r.Models, ", "))
	}
	current := s.Runtime.Models.Lookup(s.Agent, s.Agent.Model)
	switch {
	case !current.OnChatGPT:
		fmt.Fprintf(&out, "\nTo use it, run `chela config set %s.primary %s/%s`, and then `chela doctor --live`.\n",
			s.Runtime.Config.Agents.SettingKey(s.Agent.ID, "model"), provider.ChatGPT, onboard.SuggestedOf(r.Models))
	case len(r.Models) > 0 && !slices.Contains(r.Models, current.ID):
		fmt.Fprintf(&out, "\nYour model, %s, is not among them. `chela doctor --live` shows whether it works.\n", current.Name)
	default:
		fmt.Fprintf(&out, "\nIt pays for your model, %s. `chela doctor --live` tries it.\n", current.Name)
	}
	return out.String()
}
