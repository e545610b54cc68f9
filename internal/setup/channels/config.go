package channels

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/base/json5"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/config/edit"
	"github.com/chela-agent/chela/internal/config/tree"
)

// A place is where an account's keys are in the config.
type place struct {
	service, account string
	// named says that it has an entry under accounts, and is not the top of its channel.
	named bool
	// topWorks says that the top of the channel is an account that must go on working.
	topWorks bool
}

// place leaves an account where it is. A new default one goes at the top of its channel, unless that has named accounts.
func (a *accountSetup) place(doc *json5.Value) place {
	p := place{service: a.service.Name, account: a.Account}
	accounts := p.top().Child("accounts")
	present := open(a.rt.Config, p.service, channel.DefaultAccount)
	topIsAccount := !errors.Is(present.Err, errNoAccount) && accounts.Child(channel.DefaultAccount).In(doc) == nil
	p.topWorks = topIsAccount && present.Err == nil
	p.named = p.account != channel.DefaultAccount || !topIsAccount && accounts.In(doc) != nil
	return p
}

func (p place) top() tree.Path { return tree.Path{"channels", p.service} }

func (p place) path() tree.Path {
	if p.named {
		return p.top().Child("accounts").Child(p.account)
	}
	return p.top()
}

// enable makes the account, or switches it on.
func (p place) enable(doc *json5.Value) error {
	var paths []tree.Path
	if accounts := p.top().Child("accounts"); p.named && p.topWorks && accounts.In(doc) == nil {
		// Beside named accounts, the top of a channel is one only if it has a token, and this one's may be in the environment.
		paths = append(paths, accounts.Child(channel.DefaultAccount))
	}
	for _, path := range []tree.Path{p.top(), p.path()} {
		enabled := path.Child("enabled").In(doc)
		if enabled != nil && enabled.Text == "false" || path.In(doc) == nil && slices.Equal(path, p.path()) {
			paths = append(paths, path)
		}
	}
	for _, path := range paths {
		if err := path.Child("enabled").Set(doc, &json5.Value{Kind: json5.Bool, Text: "true"}); err != nil {
			return err
		}
	}
	return nil
}

// allow adds a sender to the list that the account goes by. An account without its own starts from a copy of its channel's.
func (p place) allow(doc *json5.Value, id string) error {
	list, key := &json5.Value{Kind: json5.Array}, "allowFrom"
	for _, holder := range []tree.Path{p.top(), p.path()} {
		for _, name := range []string{"dm.allowFrom", "allowFrom"} {
			if present := below(holder, name).In(doc); present != nil {
				list.Items, key = slices.Clone(present.Items), name
			}
		}
	}
	list.Items = append(list.Items, text(id))
	return below(p.path(), key).Set(doc, list)
}

// below returns the path of a dotted key under another.
func below(path tree.Path, key string) tree.Path { return slices.Concat(path, strings.Split(key, ".")) }

func text(s string) *json5.Value { return &json5.Value{Kind: json5.String, Text: s} }

// save changes the config, and goes on with it as it then is.
func (a *accountSetup) save(ctx context.Context, change func(*json5.Value) error) error {
	revision, err := edit.Change(ctx, a.rt.Config.Source.Host, change)
	if err != nil {
		return err
	}
	for _, c := range revision.Changes {
		a.result.Changed = append(a.result.Changed, c.Path.String())
	}
	rt, err := a.Reload()
	if err != nil {
		return err
	}
	a.rt = rt
	if files := revision.Files(); len(files) > 0 {
		a.say("Saved in %s.", strings.Join(files, " and "))
	}
	return nil
}
