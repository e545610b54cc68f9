package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/ui/terminal"
)

// A values function lists what may be typed. It gives nothing where it fails, as a shell has nowhere to show why.
type values func(*cobra.Command) []string

func (v values) complete(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	return slices.DeleteFunc(v(cmd), func(value string) bool {
		return !strings.HasPrefix(value, typed) || terminal.Printable(value) != value || strings.ContainsAny(value, "\t\n$`")
	}), cobra.ShellCompDirectiveNoFileComp
}

func firstArgument(v values) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return v.complete(cmd, args, typed)
	}
}

func words(text string) values { return func(*cobra.Command) []string { return strings.Fields(text) } }

// completions are what the shell offers for arguments and flags.
type completions struct{ *invocation }

// addTo gives each flag and argument of a known kind its values, in a command and all below it.
func (a completions) addTo(cmd *cobra.Command) {
	keys := a.fromStored(func(s store.Session) string { return s.Key })
	flags := map[string]values{
		"session-key": keys,
		"session-id":  a.fromStored(func(s store.Session) string { return s.SessionID }),
		"agent":       a.fromSession(func(s *agent.Session) []string { return s.Runtime.Config.Agents.IDs() }),
		"model":       a.fromSession(modelNames),
		"thinking":    words("off minimal low medium high xhigh max adaptive"),
	}
	path := cmd.CommandPath()
	switch {
	case path == "chela prompt":
		flags["mode"] = words("full minimal none")
	case path == "chela agent":
		flags["verbose"] = words("on off")
	case strings.HasPrefix(path, "chela config ") && strings.Contains(cmd.Use, "KEY"):
		cmd.ValidArgsFunction = firstArgument(a.configKeys)
	case strings.HasPrefix(path, "chela sessions ") && strings.Contains(cmd.Use, "KEY"):
		cmd.ValidArgsFunction = firstArgument(keys)
	case strings.HasPrefix(path, "chela skills ") && strings.Contains(cmd.Use, "NAME"):
		cmd.ValidArgsFunction = firstArgument(a.fromSession(func(s *agent.Session) []string { return s.Workspace().SkillNames(s.Audience) }))
	}
	for name, v := range flags {
		if cmd.Flag(name) != nil {
			_ = cmd.RegisterFlagCompletionFunc(name, v.complete) // It fails only for an inherited flag, which is done already.
		}
	}
	for _, child := range cmd.Commands() {
		a.addTo(child)
	}
}

func (a completions) fromSession(list func(*agent.Session) []string) values {
	return func(cmd *cobra.Command) []string {
		rt, err := a.runtime()
		if err != nil {
			return nil
		}
		defer rt.Close()
		s, err := rt.Peek(cmd.Context(), a.address)
		if err != nil {
			return nil
		}
		return list(s)
	}
}

// fromStored lists one field of the stored sessions.
func (a completions) fromStored(field func(store.Session) string) values {
	return func(cmd *cobra.Command) []string {
		return a.fromSession(func(s *agent.Session) (names []string) {
			sessions, _ := sessionCommands(a).sessions(cmd.Context(), s)
			for _, session := range sessions {
				names = append(names, field(session))
			}
			slices.Sort(names)
			return slices.Compact(names)
		})(cmd)
	}
}

// configKeys lists the keys of the config, less those that hold a name of the user's choice.
func (a completions) configKeys(*cobra.Command) (paths []string) {
	const deepest = 8
	for _, key := range config.Schema(config.Host{Channels: a.wiring.Services}).Keys(nil, deepest) {
		if !strings.ContainsAny(key.Path, "*[") {
			paths = append(paths, key.Path)
		}
	}
	return slices.Compact(paths)
}

func modelNames(s *agent.Session) (names []string) {
	for _, ref := range append(slices.Clone(s.Agent.Fallbacks), s.Agent.Model) {
		names = append(names, ref.String())
	}
	for _, alias := range s.Runtime.Config.Models.Aliases() {
		names = append(names, alias.Name, alias.Model.String())
	}
	for name, provider := range s.Runtime.Config.Models.Providers {
		for _, model := range provider.Models {
			names = append(names, name+"/"+model.ID)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
