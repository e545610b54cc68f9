package channels

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/base/json5"
	"github.com/chela-agent/chela/internal/base/redact"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/route"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/config/edit"
)

const checkTimeout = time.Minute

var errGaveUp = errors.New("stopped, so nothing was saved")

// A connector gathers an account's inputs until its service accepts them.
type connector struct {
	*accountSetup
	// values are the inputs that were given now, by their keys.
	values map[string]string
	// doc is the config before them.
	doc *edit.Document
}

func newConnector(a *accountSetup) (*connector, error) {
	if strings.Trim(a.Account, "abcdefghijklmnopqrstuvwxyz0123456789_-") != "" {
		return nil, fmt.Errorf("%.40q cannot name an account; use small letters, digits and dashes", a.Account)
	}
	doc, err := edit.Open(a.rt.Config.Source.Host)
	if err != nil {
		return nil, err
	}
	c := &connector{accountSetup: a, values: map[string]string{}, doc: doc}
	for _, flag := range slices.Sorted(maps.Keys(a.Flags)) {
		i := slices.IndexFunc(c.inputs(), func(in channel.Input) bool { return slices.Contains(in.Flags, flag) })
		if i < 0 {
			return nil, fmt.Errorf("%s has no use for --%s", Title(a.service), flag)
		}
		if err := c.take(c.inputs()[i], strings.TrimSpace(a.Flags[flag])); err != nil {
			return nil, fmt.Errorf("--%s: %w", flag, err)
		}
	}
	return c, nil
}

func (c *connector) inputs() []channel.Input { return c.service.Setup.Inputs }

// take checks a value's form, and keeps it.
func (c *connector) take(in channel.Input, value string) (err error) {
	switch {
	case value == "":
		return errors.New("it is empty")
	case in.IsFile && !strings.HasPrefix(value, "~"):
		value, err = filepath.Abs(value)
	case in.Check != nil && !strings.HasPrefix(value, "${"): // The config fills in a variable.
		err = in.Check(value)
	}
	if err == nil {
		c.values[in.Key] = value
	}
	return err
}

// has reports whether an input has a value: one given now, one in the config, or one in the environment.
func (c *connector) has(in channel.Input) bool {
	if c.values[in.Key] != "" || c.fromEnv(in) {
		return true
	}
	doc := c.doc.Value()
	account := c.place(doc).path()
	inherited := !in.Secret && !in.IsFile && below(c.place(doc).top(), in.Key).In(doc) != nil
	return inherited || below(account, in.Key).In(doc) != nil
}

func (c *connector) fromEnv(in channel.Input) bool {
	return in.Variable != "" && c.Account == channel.DefaultAccount && c.rt.Config.Env.Get(in.Variable) != ""
}

// isNeedless reports whether another input stands in for this one.
func (c *connector) isNeedless(in channel.Input) bool {
	return slices.ContainsFunc(c.inputs(), func(other channel.Input) bool { return other.Key == in.Unless && c.has(other) })
}

// missing returns the inputs without which the account cannot work.
func (c *connector) missing() []channel.Input {
	return slices.DeleteFunc(slices.Clone(c.inputs()), func(in channel.Input) bool {
		return in.Optional || in.IsFile || c.has(in) || c.isNeedless(in)
	})
}

// connect returns whose account it is, once the service has accepted it.
func (c *connector) connect(ctx context.Context) (channel.Identity, error) {
	if warning := c.service.Setup.Warning; warning != "" {
		c.say("%s", warning)
	}
	if err := c.awaitProgram(ctx); err != nil {
		return channel.Identity{}, err
	}
	missing := c.missing()
	if len(missing) > 0 && (!c.Attended || c.UseEnv) {
		return channel.Identity{}, c.explainMissing(missing)
	}
	instructed := len(missing) > 0 || len(c.inputs()) == 0
	if instructed {
		c.showSteps()
		if err := c.ask(ctx, false); err != nil {
			return channel.Identity{}, err
		}
	}
	return c.tryUntilAccepted(ctx, instructed)
}

// tryUntilAccepted asks for the inputs again after each refusal. It first shows the steps, unless the user has been instructed.
func (c *connector) tryUntilAccepted(ctx context.Context, instructed bool) (channel.Identity, error) {
	for {
		self, err := c.try(ctx)
		if err == nil || ctx.Err() != nil {
			return self, cmp.Or(ctx.Err(), err)
		}
		if !c.Attended {
			return self, fmt.Errorf("nothing was saved, as the account does not work: %w", err)
		}
		c.say("That does not work: %v", err)
		if again, err := c.User.Confirm(ctx, "Try again?", true); err != nil || !again {
			return self, cmp.Or(err, errGaveUp)
		}
		if !instructed {
			instructed = true
			c.showSteps()
		}
		if err := c.ask(ctx, true); err != nil {
			return self, err
		}
	}
}

func (c *connector) showSteps() {
	for i, step := range c.service.Setup.Steps {
		c.say("%d. %s", i+1, step)
	}
}

func (c *connector) explainMissing(missing []channel.Input) error {
	c.showSteps()
	var ways []string
	for _, in := range missing {
		way := c.rt.Config.Path + "'s " + below(c.place(c.doc.Value()).path(), in.Key).String()
		if len(in.Flags) > 0 {
			way = "--" + in.Flags[0]
		}
		if in.Variable != "" && c.Account == channel.DefaultAccount {
			way += " or " + in.Variable
		}
		ways = append(ways, way)
	}
	needs := strings.Join(ways, ", and ")
	return fmt.Errorf("%s needs %s; at a terminal, `chela channels add %s` asks", Title(c.service), needs, c.service.Name)
}

// ask asks for the inputs that have no value or, after a failure, for all.
func (c *connector) ask(ctx context.Context, all bool) error {
	for _, in := range c.inputs() {
		givenInstead := c.isNeedless(in) && (!all || c.values[in.Unless] != "")
		if in.IsFile || givenInstead || c.has(in) && !all {
			continue
		}
		if err := c.askOne(ctx, in); err != nil {
			return err
		}
	}
	return nil
}

func (c *connector) askOne(ctx context.Context, in channel.Input) error {
	question, mayBeEmpty := in.Label, in.Optional || c.has(in) || c.isNeedless(in)
	if c.has(in) {
		question += ", or Enter to keep it"
	} else if mayBeEmpty {
		question += ", or Enter for none"
	}
	for {
		answer, err := c.User.Ask(ctx, question, in.Secret)
		if err != nil || answer == "" && mayBeEmpty {
			return err
		}
		err = c.take(in, answer)
		if err == nil {
			return nil
		}
		c.say("  %v", err)
	}
}

// draft returns a config that has the account with the values so far, and is not saved.
func (c *connector) draft() (*config.Config, error) {
	doc := c.doc.Value()
	if err := c.apply(doc); err != nil {
		return nil, err
	}
	revision, err := c.doc.Revise(doc)
	if err != nil {
		return nil, err
	}
	return revision.After.Config(), nil
}

// try opens the account from the draft. Its error has no secret in it.
func (c *connector) try(ctx context.Context) (channel.Identity, error) {
	cfg, err := c.draft()
	if err != nil {
		return channel.Identity{}, err
	}
	self, err := c.signIn(ctx, cfg)
	if err != nil {
		return self, errors.New(redact.New(cfg.Secrets.Values)(err.Error()))
	}
	return self, nil
}

func (c *connector) signIn(ctx context.Context, cfg *config.Config) (self channel.Identity, err error) {
	account := open(cfg, c.service.Name, c.Account)
	defer account.Close()
	if err := problemOf(cfg, account); err != nil {
		return self, err
	}
	if authenticator, can := account.Channel.(channel.Authenticator); can {
		self, err = authenticator.SignIn(ctx, c.User)
		self.Name = cmp.Or(self.ID, self.Name)
		return self, err
	}
	self.Name, err = check(ctx, account, checkTimeout)
	return self, err
}

// problemOf returns why a config's account cannot work, as far as that is known without asking its service.
func problemOf(cfg *config.Config, account channel.Account) error {
	if err := account.Problem(); err != nil {
		return err
	}
	return route.New(cfg).Problem(account.Service, account.ID)
}

// check returns the name of an account that its service accepts. An account that cannot be checked has none.
func check(ctx context.Context, account channel.Account, timeout time.Duration) (name string, err error) {
	checker, can := account.Channel.(channel.Checker)
	if !can {
		return "", nil
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return checker.Check(ctx)
}

// apply puts the account in a config, with the values. A secret that a new input stands in for is removed, and the other way round.
func (c *connector) apply(doc *json5.Value) error {
	place := c.place(doc)
	if err := place.enable(doc); err != nil {
		return err
	}
	for _, in := range c.inputs() {
		path := below(place.path(), in.Key)
		switch value := c.values[in.Key]; {
		case value != "":
			if err := path.Set(doc, text(value)); err != nil {
				return err
			}
			if in.Secret && in.Unless != "" && c.values[in.Unless] == "" {
				below(place.path(), in.Unless).Unset(doc)
			}
		case in.Secret && c.values[in.Unless] != "", c.UseEnv && c.fromEnv(in):
			path.Unset(doc)
		}
	}
	return nil
}
