package cli

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/provider"
	"github.com/chela-agent/chela/internal/setup/onboard"
	"github.com/chela-agent/chela/internal/ui/terminal"
)

// guide has a person choose among the offers, a provider whose key they have, a server of their own, and a ChatGPT plan.
func (o *onboarding) guide(ctx context.Context, offers []onboard.Offer) error {
	var menu []terminal.Choice
	for _, offer := range offers {
		menu = append(menu, terminal.Choice{Word: strings.TrimSuffix(offer.Provider+"/"+offer.Model, "/"), Meaning: offer.Source})
	}
	menu = append(menu,
		terminal.Choice{Word: "a hosted model", Meaning: "with an API key that you paste"},
		terminal.Choice{Word: "a server of your own", Meaning: "llama.cpp, vLLM, LM Studio…"})
	if !slices.ContainsFunc(offers, func(offer onboard.Offer) bool { return offer.Provider == provider.ChatGPT }) {
		menu = append(menu, terminal.Choice{Word: "a ChatGPT plan", Meaning: "sign in with Plus or Pro"})
	}
	i, err := o.user.askMenu(ctx, "Which model shall your assistant use?", menu)
	switch {
	case err != nil:
		return err
	case i < len(offers):
		return o.askModel(ctx, offers[i].Provider, offers[i].Model, "")
	case i == len(offers):
		return o.askProvider(ctx)
	case i == len(offers)+1:
		return o.askServer(ctx)
	}
	plan, err := login{console: o.console}.run(ctx, o.session.Runtime)
	if err != nil {
		return err
	}
	o.note("Signed in. Your plan offers %s.", cmp.Or(strings.Join(plan.Models, ", "), "no model that it would list"))
	return o.askModel(ctx, provider.ChatGPT, "", onboard.SuggestedOf(plan.Models))
}

func (o *onboarding) askProvider(ctx context.Context) error {
	var menu []terminal.Choice
	for _, name := range slices.DeleteFunc(provider.Names(), func(name string) bool { return name == onboard.Ollama }) {
		menu = append(menu, terminal.Choice{Word: name})
	}
	i, err := o.user.askMenu(ctx, "Whose key do you have?", menu)
	if err != nil {
		return err
	}
	return o.askModel(ctx, menu[i].Word, "", onboard.Suggested(menu[i].Word))
}

// askModel asks only if id is "".
func (o *onboarding) askModel(ctx context.Context, name, id, preset string) (err error) {
	if id == "" {
		id, err = o.user.askUntil(ctx, "Model", preset, func(answer string) error {
			_, err := o.session.Runtime.Models.Pick(name + "/" + answer)
			return err
		})
	}
	o.choice.Model = config.ModelRef{Provider: name, ID: id}
	return err
}

func (o *onboarding) askServer(ctx context.Context) (err error) {
	c := &o.choice
	c.BaseURL, err = o.user.askUntil(ctx, "Its address", "http://127.0.0.1:8080/v1", onboard.CheckAddress)
	if err != nil {
		return err
	}
	if err := o.askModel(ctx, "local", "", ""); err != nil {
		return err
	}
	c.ContextWindow, err = o.user.askNumber(ctx, "Context window, in tokens", cmp.Or(c.ContextWindow, 16384), 1<<30)
	if err != nil {
		return err
	}
	c.Key, err = o.askKey(ctx, "API key, if it needs one", true)
	return err
}

func (o *onboarding) askKey(ctx context.Context, question string, optional bool) (string, error) {
	user := *o.user
	user.attended = terminal.Is(os.Stdin) // --key-stdin reads from a terminal even if nothing else may be asked.
	return user.askAgain(ctx, question, true, func(key string) error {
		if optional && key == "" {
			return nil
		}
		return onboard.CheckKey(key)
	})
}

// chooseZone asks a person whose config names no zone, since a server's is seldom theirs.
func (o *onboarding) chooseZone(ctx context.Context) error {
	cfg, machines := o.session.Runtime.Config, o.session.Agent.ZoneName
	take := func(answer string) error {
		zone, err := onboard.FindZone(answer)
		if err == nil {
			o.choice.Zone = zone.String()
		}
		return err
	}
	switch {
	case o.choice.Replaces:
		return nil
	case o.zone != "":
		return take(o.zone)
	case !o.user.attended || cfg.Source.Truthy("agents.defaults.userTimezone"):
		return nil
	}
	_, err := o.user.askUntil(ctx, "Your time zone, or a big city in it", machines, take)
	if o.choice.Zone == machines && isOpenClaws(cfg) { // To write it would part the config from OpenClaw's, and change nothing.
		o.choice.Zone = ""
	}
	return err
}

// isOpenClaws reports whether a config is OpenClaw's own file, which the first change copies.
func isOpenClaws(cfg *config.Config) bool {
	return cfg.Path != "" && cfg.Home != cfg.StateDir && filepath.Dir(cfg.Path) != cfg.StateDir
}
