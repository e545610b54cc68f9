package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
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
	i, err := o.askMenu(ctx, "Which model shall your assistant use?", menu)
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
	i, err := o.askMenu(ctx, "Whose key do you have?", menu)
	if err != nil {
		return err
	}
	return o.askModel(ctx, menu[i].Word, "", onboard.Suggested(menu[i].Word))
}

// askModel asks only if id is "".
func (o *onboarding) askModel(ctx context.Context, name, id, preset string) (err error) {
	if id == "" {
		id, err = o.askUntil(ctx, "Model", preset, func(answer string) error {
			_, err := o.session.Runtime.Models.Pick(name + "/" + answer)
			return err
		})
	}
	o.choice.Model = config.ModelRef{Provider: name, ID: id}
	return err
}

func (o *onboarding) askServer(ctx context.Context) (err error) {
	c := &o.choice
	c.BaseURL, err = o.askUntil(ctx, "Its address", "http://127.0.0.1:8080/v1", onboard.CheckAddress)
	if err != nil {
		return err
	}
	if err := o.askModel(ctx, "local", "", ""); err != nil {
		return err
	}
	c.ContextWindow, err = o.askNumber(ctx, "Context window, in tokens", cmp.Or(c.ContextWindow, 16384), 1<<30)
	if err != nil {
		return err
	}
	c.Key, err = o.askKey(ctx, "API key, if it needs one", true)
	return err
}

// askMenu returns the index of the chosen entry.
func (o *onboarding) askMenu(ctx context.Context, question string, menu []terminal.Choice) (int, error) {
	look := terminal.LookOf(os.Stderr)
	fmt.Fprintf(o.err, "\n%s\n", look.Paint(terminal.Bold, question))
	for i, entry := range menu {
		text := terminal.Printable(entry.Word) + "  " + look.Paint(terminal.Dim, terminal.Printable(entry.Meaning))
		marker := look.Paint(terminal.Green, fmt.Sprintf("%3d", i+1)) + "  "
		fmt.Fprintln(o.err, strings.Join(terminal.Hang(marker, text, cmp.Or(look.Width, 80)), "\n"))
	}
	n, err := o.askNumber(ctx, "Number", 1, len(menu))
	return n - 1, err
}

func (o *onboarding) askNumber(ctx context.Context, question string, preset, highest int) (n int, err error) {
	_, err = o.askUntil(ctx, question, strconv.Itoa(preset), func(answer string) (err error) {
		n, err = strconv.Atoi(answer)
		if err != nil || n < 1 || n > highest {
			return fmt.Errorf("give a number from 1 to %d", highest)
		}
		return nil
	})
	return n, err
}

// askUntil asks again until check takes the answer. Enter alone gives the preset.
func (o *onboarding) askUntil(ctx context.Context, question, preset string, check func(string) error) (string, error) {
	if preset != "" {
		question += " [" + preset + "]"
	}
	return o.askAgain(func() (string, error) {
		answer, err := terminal.Ask(ctx, o.err, question+": ")
		return cmp.Or(answer, preset), err
	}, check)
}

func (o *onboarding) askKey(ctx context.Context, question string, optional bool) (string, error) {
	return o.askAgain(func() (string, error) { return terminal.AskSecret(ctx, o.err, question+" (not shown): ") }, func(key string) error {
		if optional && key == "" {
			return nil
		}
		return onboard.CheckKey(key)
	})
}

// askAgain repeats a question until check accepts the answer.
func (o *onboarding) askAgain(ask func() (string, error), check func(string) error) (string, error) {
	for {
		answer, err := ask()
		if errors.Is(err, io.EOF) {
			return "", errors.New("stopped, so nothing was written")
		}
		if err != nil {
			return "", err
		}
		err = check(answer)
		if err == nil {
			return answer, nil
		}
		o.note("  %v", err)
	}
}
