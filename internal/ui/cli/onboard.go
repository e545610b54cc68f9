package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/provider"
	"github.com/chela-agent/chela/internal/setup/onboard"
	"github.com/chela-agent/chela/internal/ui/terminal"
)

// An onboarding is one run of `chela onboard`.
type onboarding struct {
	*invocation
	session *agent.Session
	choice  onboard.Choice
	added   []string // keys of the config

	user *prompter
	last lastSteps

	model, zone                string
	window                     uint32
	keyStdin, unattended, live bool
}

func onboardCommand(a *invocation) *cobra.Command {
	o := &onboarding{invocation: a}
	cmd := &cobra.Command{
		Use:   "onboard",
		Short: "Set up a model, a chat and the service, overwriting nothing",
		Example: `  chela onboard
  chela onboard --model anthropic/claude-sonnet-5-5 --key-stdin < key.txt
  chela onboard --model local/qwen --base-url http://127.0.0.1:8080/v1 --context-window 16384`,
		Args: cobra.NoArgs,
		RunE: o.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&o.model, "model", "", "provider/model (default: ask, or take the first that is found)")
	flags.BoolVar(&o.keyStdin, "key-stdin", false, "read the provider's API key from standard input")
	flags.StringVar(&o.choice.BaseURL, "base-url", "", "the address of an OpenAI-compatible server")
	flags.Uint32Var(&o.window, "context-window", 0, "the tokens that a server of your own has room for")
	flags.StringVar(&o.choice.Workspace, "workspace", "", "the folder of the assistant's files (default: workspace in the state folder)")
	flags.BoolVar(&o.unattended, "non-interactive", false, "ask nothing, as without a terminal")
	flags.BoolVar(&o.live, "live", false, "run the checks of doctor --live, without asking")
	flags.StringVar(&o.zone, "timezone", "", "your time zone, such as Europe/Berlin (default: ask, or this machine's)")
	o.last = lastSteps{app: a, channel: newChannelSetup(a, cmd), install: serviceInstall{app: a}}
	flags.BoolVar(&o.last.skipChannel, "skip-channels", false, "do not offer to set up a channel")
	flags.BoolVar(&o.last.wantsService, "install-daemon", false, "install the service, without asking")
	flags.BoolVar(&o.last.skipService, "no-install-daemon", false, "do not offer to install it")
	port := flags.Uint16("gateway-port", 0, "the service's port, or 0 for any free one")
	cmd.MarkFlagsMutuallyExclusive("channel", "skip-channels")
	cmd.MarkFlagsMutuallyExclusive("install-daemon", "no-install-daemon")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if flags.Changed("gateway-port") {
			o.last.install.where.Port = port
		}
		if name := o.last.channel.givenFlag(); name != "" && o.last.channel.request.Service == "" {
			return fmt.Errorf("--%s needs --channel", name)
		}
		return nil
	}
	return cmd
}

// run configures and finishes, and does so again for as long as the user wants to replace a model that has failed its trial.
func (o *onboarding) run(cmd *cobra.Command, args []string) error {
	for {
		if err := o.view(o.configure)(cmd, args); err != nil {
			return err
		}
		if err := o.view(o.finish)(cmd, args); !errors.Is(err, errAnotherModel) { // This reads the config again, as it now is.
			return err
		}
		o.choice, o.model, o.keyStdin, o.window = onboard.Choice{Replaces: true}, "", false, 0
	}
}

func (o *onboarding) configure(ctx context.Context, s *agent.Session, _ []string) error {
	o.session, o.choice.ContextWindow = s, int(o.window)
	o.user = newPrompter(o.console, o.unattended || o.json)
	o.unattended, o.last.user = !o.user.attended, o.user
	host, err := o.host()
	if err != nil {
		return err
	}
	if err := o.choose(ctx); err != nil {
		return err
	}
	if err := o.chooseZone(ctx); err != nil {
		return err
	}
	o.added, err = o.choice.Save(ctx, host)
	return err
}

func (o *onboarding) choose(ctx context.Context) (err error) {
	if o.choice.Workspace != "" && !strings.HasPrefix(o.choice.Workspace, "~") {
		o.choice.Workspace, err = filepath.Abs(o.choice.Workspace)
		if err != nil {
			return err
		}
	}
	if err := onboard.CheckAddress(o.choice.BaseURL); err != nil && o.choice.BaseURL != "" {
		return fmt.Errorf("--base-url: %w", err)
	}
	if err := o.chooseModel(ctx); err != nil {
		return err
	}
	name := o.choice.Model.Provider
	if o.choice.BaseURL == "" && provider.CheckBuiltin(name) != nil && !o.session.Runtime.Config.Models.Providers[name].BaseURL.IsSet() {
		return fmt.Errorf("%s is no built-in provider, so give its server with --base-url; or use one of %s",
			name, strings.Join(provider.Names(), ", "))
	}
	if o.choice.IsNewModel && name == onboard.Ollama {
		o.choice.ForOllama(o.session.Runtime.Config)
	}
	if !o.keyStdin && o.session.Runtime.Models.Lookup(o.session.Agent, o.choice.Model).OnChatGPT && o.choice.BaseURL == "" {
		return o.requireSignIn(ctx)
	}
	return o.chooseKey(ctx)
}

// requireSignIn has a person sign in with ChatGPT, unless they have.
func (o *onboarding) requireSignIn(ctx context.Context) error {
	_, err := o.session.Runtime.Models.ChatGPT().Who()
	if err != nil && !o.unattended {
		_, err = login{console: o.console}.run(ctx, o.session.Runtime)
	}
	return err
}

func (o *onboarding) chooseModel(ctx context.Context) (err error) {
	s, c := o.session, &o.choice
	chosen := s.Runtime.Config.Models.IsChosen(s.Agent)
	switch {
	case o.model != "":
		c.Model, err = s.Runtime.Models.Pick(o.model)
		if err == nil && chosen && c.Model != s.Agent.Model {
			return fmt.Errorf("the model is %s already, so nothing was written; "+
				"`chela config set agents.defaults.model.primary %s` changes it", s.Agent.Model, c.Model)
		}
		c.IsNewModel = !chosen
		return err
	case c.Replaces:
	case chosen, s.Runtime.Config.Path != "" && s.Runtime.Models.Check(s.Agent, s.Agent.Model) == nil:
		c.Model = s.Agent.Model
		return nil
	case o.keyStdin || c.BaseURL != "":
		return errors.New("say which model that is for, with --model provider/model")
	}
	c.IsNewModel = true
	offers, remarks := onboard.Find(ctx, s.Runtime.Models, s.Agent)
	for _, remark := range remarks {
		o.note("%s", remark)
	}
	if !o.unattended {
		defer o.note("")
		return o.guide(ctx, offers)
	}
	i := slices.IndexFunc(offers, func(offer onboard.Offer) bool { return offer.Model != "" })
	switch {
	case i >= 0:
		c.Model = config.ModelRef{Provider: offers[i].Provider, ID: offers[i].Model}
		o.note("Found %s.", offers[i].Source)
		return nil
	case len(offers) > 0:
		return fmt.Errorf("found %s; name a model with --model %s/MODEL", offers[0].Source, offers[0].Provider)
	}
	return errors.New("found no API key and no Ollama model; give --model and --key-stdin, or run this at a terminal to be guided")
}

func (o *onboarding) chooseKey(ctx context.Context) (err error) {
	s, c, name := o.session, &o.choice, o.choice.Model.Provider
	known, missing := s.Runtime.Config.Credentials.Find(s.Agent, name, s.Runtime.Now(), provider.KeyVariables(name)...)
	configuredURL, _ := s.Runtime.Config.Models.Providers[name].BaseURL.Value() // The check at the end reports any fault.
	needed := errors.Is(missing, config.ErrNoCredential) && provider.NeedsKey(name, cmp.Or(c.BaseURL, configuredURL))
	switch {
	case o.keyStdin && missing == nil && !known.OfPlan:
		return fmt.Errorf("%s has a key already, in %s, so nothing was written", name, known.Source)
	case o.keyStdin && !terminal.Is(os.Stdin):
		text, err := readStdin(ctx)
		if err != nil {
			return err
		}
		c.Key = strings.TrimSpace(text)
		return onboard.CheckKey(c.Key)
	case c.Replaces && c.BaseURL == "" && s.Runtime.Config.Models.Providers[name].APIKey.IsSet():
		c.Key, err = o.askKey(ctx, "API key for "+name+", or Enter to keep it", true)
		return err
	case o.keyStdin, needed && !o.unattended:
		c.Key, err = o.askKey(ctx, "API key for "+name, false)
		return err
	case needed:
		return fmt.Errorf("%w; or give it with --key-stdin", missing)
	}
	return nil
}
