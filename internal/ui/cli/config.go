package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/chela-agent/chela/internal/base/json5"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/config/drift"
	"github.com/chela-agent/chela/internal/config/edit"
	"github.com/chela-agent/chela/internal/config/schema"
	"github.com/chela-agent/chela/internal/config/tree"
)

const needsRestart = "A running gateway needs `chela gateway restart` for it.\n"

// configCommands are `chela config`.
type configCommands struct{ *invocation }

func (a configCommands) command() *cobra.Command {
	set := a.keyCommand("set KEY VALUE", "Set a key to text or JSON5", cobra.ExactArgs(2), a.setKey)
	set.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		return fmt.Errorf("%w; put -- before a value that starts with -", err)
	})
	return group("config", "Read and change the config, keeping its comments",
		a.keyCommand("get [KEY]", "Print a value as written, with secrets masked", cobra.MaximumNArgs(1), a.getKey),
		set,
		a.keyCommand("unset KEY", "Remove a key", cobra.ExactArgs(1), a.unsetKey),
		a.keyCommand("schema [KEY]", "List the keys that chela supports", cobra.MaximumNArgs(1), a.listKeys),
		a.syncCommand(),
		a.validateCommand(),
	)
}

// A keyAction is the work of a subcommand whose first argument, if it has any, is a key.
type keyAction func(ctx context.Context, host config.Host, path tree.Path, args []string) error

// keyCommand returns a subcommand that makes no runtime, so that it works on a config that does not load.
func (a configCommands) keyCommand(use, short string, args cobra.PositionalArgs, work keyAction) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: args, RunE: func(cmd *cobra.Command, args []string) (err error) {
		var path tree.Path
		if len(args) > 0 {
			path, err = tree.ParsePath(args[0])
			if err != nil {
				return err
			}
		}
		a.started = true
		host, err := a.host()
		if err != nil {
			return err
		}
		return work(cmd.Context(), host, path, args)
	}}
}

func (a configCommands) getKey(_ context.Context, host config.Host, path tree.Path, _ []string) error {
	doc, err := edit.Open(host)
	if err != nil {
		return err
	}
	value := path.In(doc.Masked())
	switch {
	case value == nil:
		return notSet(host, path)
	case value.Kind == json5.String:
		return a.result(value, value.Text+"\n")
	default:
		return a.result(value, value.String()+"\n")
	}
}

func notSet(host config.Host, path tree.Path) error {
	if !config.CurrentSchema(host).Supports(path) {
		return fmt.Errorf("%s is not set, and chela reads no such key; `chela config schema` lists those that it does", path)
	}
	return fmt.Errorf("%s is not set", path)
}

func (a configCommands) setKey(ctx context.Context, host config.Host, path tree.Path, args []string) error {
	value, err := parseValue(args[1], path, config.CurrentSchema(host))
	if err != nil {
		return err
	}
	return a.edit(ctx, host, "Set "+path.String(), func(doc *json5.Value) error { return path.Set(doc, value) })
}

// parseValue takes a word for text if it is not JSON5, or if it is a number or a boolean where text
// belongs. For an unknown key, so is a number that would lose its spelling, as +15550100 would.
func parseValue(word string, path tree.Path, keys *schema.Schema) (*json5.Value, error) {
	value, err := json5.Parse(word)
	switch {
	case err != nil && strings.IndexAny(strings.TrimSpace(word), "{[") == 0:
		return nil, fmt.Errorf("the value is not JSON5 (%w); to give it as text, put it in quotes that the shell keeps", err)
	case err != nil,
		keys.TakesText(path) && (value.Kind == json5.Number || value.Kind == json5.Bool),
		!keys.Supports(path) && value.Kind == json5.Number && value.Text != word:
		return &json5.Value{Kind: json5.String, Text: word}, nil
	}
	return value, nil
}

func (a configCommands) unsetKey(ctx context.Context, host config.Host, path tree.Path, _ []string) error {
	return a.edit(ctx, host, "Removed "+path.String(), func(doc *json5.Value) error {
		if !path.Unset(doc) {
			return notSet(host, path)
		}
		return nil
	})
}

func (a configCommands) edit(ctx context.Context, host config.Host, done string, change func(*json5.Value) error) error {
	r, err := edit.Change(ctx, host, change)
	if err != nil {
		return fmt.Errorf("%w (nothing was changed)", err)
	}
	for _, key := range r.Unread() {
		a.warn(key.String())
	}
	a.warnOfNoOwner(host, r.Changes)
	files := append([]string{}, r.Files()...)
	text := fmt.Sprintf("%s in %s.\n", done, strings.Join(files, ", "))
	from := r.Before.Path()
	switch {
	case len(files) == 0:
		text = "The config already says that.\n"
	case from != "" && from != r.After.Path():
		text = fmt.Sprintf("%s in %s, a new copy of %s.\nchela reads the copy from now on; the original is untouched.\n",
			done, r.After.Path(), from)
	}
	if r.NeedsRestart() {
		text += needsRestart
	}
	return a.result(struct {
		Files []string `json:"files"`
		Hash  string   `json:"hash"`
	}{files, r.After.Hash}, text)
}

func (a configCommands) listKeys(_ context.Context, host config.Host, path tree.Path, _ []string) error {
	keys, err := config.CurrentSchema(host).Outline(path)
	if err != nil {
		return err
	}
	return a.result(struct {
		Keys schema.KeyList `json:"keys"`
	}{keys}, keys.String())
}

func (a configCommands) syncCommand() *cobra.Command {
	var take drift.Selection
	cmd := &cobra.Command{
		Use:   "sync [KEY...]",
		Short: "Take over what has changed in OpenClaw's config since chela copied it",
		Long: "Take over what has changed in OpenClaw's config since chela copied it, or only the keys named.\n" +
			"What you changed in chela.json stays. Changes that are not taken over are not reported again.",
		RunE: func(cmd *cobra.Command, keys []string) error {
			for _, key := range keys {
				path, err := tree.ParsePath(key)
				if err != nil {
					return err
				}
				take.Only = append(take.Only, path)
			}
			if take.None && len(keys) > 0 {
				return errors.New("--keep takes nothing over, so it goes with no KEY")
			}
			a.started = true
			return a.sync(cmd.Context(), take)
		},
	}
	cmd.Flags().BoolVar(&take.None, "keep", false, "leave chela.json as it is, and stop reporting these changes")
	return cmd
}

func (a configCommands) sync(ctx context.Context, take drift.Selection) error {
	host, err := a.host()
	if err != nil {
		return err
	}
	found, r, err := edit.Sync(ctx, host, take)
	if err != nil {
		return err
	}
	taken := []string{}
	for _, change := range r.Changes {
		taken = append(taken, change.Path.String())
	}
	text := fmt.Sprintf("Took over from %s: %s.\n", found.Original, strings.Join(taken, ", "))
	switch {
	case len(found.Changes) == 0:
		text = "There is nothing to take over.\n"
	case len(taken) == 0:
		text = fmt.Sprintf("%s stays as it is, and these changes are not reported again.\n", r.Before.Path())
	case r.NeedsRestart():
		text += needsRestart
	}
	return a.result(struct {
		Taken []string `json:"taken"`
	}{taken}, text)
}

func (a configCommands) validateCommand() *cobra.Command {
	var loadOnly bool
	validate := func(_ context.Context, host config.Host, _ tree.Path, _ []string) error {
		cfg, err := config.Load(host)
		if err == nil && !loadOnly {
			err = errors.Join(cfg.Faults()...)
		}
		if err != nil {
			return err
		}
		return a.result(struct {
			Valid bool   `json:"valid"`
			Path  string `json:"path"`
		}{true, cfg.Path}, cmp.Or(cfg.Path, "The default config")+" is valid.\n")
	}
	cmd := a.keyCommand("validate", "Check the type of every value", cobra.NoArgs, validate)
	cmd.Flags().BoolVar(&loadOnly, "load-only", false, "check only what would keep chela from starting")
	return cmd
}
