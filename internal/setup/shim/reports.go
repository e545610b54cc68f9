package shim

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/chela-agent/chela/internal/base/redact"
)

func statusCommand(in *invocation) *cobra.Command {
	cmd := &cobra.Command{Use: "status", Short: "Show the gateway's state, and this session's", Args: cobra.NoArgs}
	cmd.Aliases = []string{"health"}
	for _, name := range []string{"all", "deep", "verbose", "usage"} {
		cmd.Flags().Bool(name, false, "there is no more to show here; `chela status` has more")
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		card, err := in.tools.call(cmd.Context(), "session_status", struct{}{})
		if err != nil {
			return err
		}
		type gateway struct {
			Reachable bool `json:"reachable"`
		}
		type session struct {
			Key           string `json:"key"`
			Model         string `json:"model"`
			TotalTokens   int    `json:"totalTokens"`
			ContextTokens int    `json:"contextTokens"`
		}
		services, running := in.Gateway()
		s := in.run.Turn.Status()
		status := struct {
			Runtime  string   `json:"runtime"`
			Version  string   `json:"version"`
			Gateway  gateway  `json:"gateway"`
			Channels []string `json:"channels"`
			Session  session  `json:"session"`
		}{"chela", in.Version, gateway{running}, append([]string{}, services...), session{s.Key, s.Model, s.ContextUsed, s.Window}}
		return in.print(status, fmt.Sprintf("Runtime: chela %s\n%s\n%s", in.Version, describeGateway(services, running), card.Text))
	}
	return cmd
}

func describeGateway(services []string, running bool) string {
	switch {
	case !running:
		return "Gateway: not running"
	case len(services) == 0:
		return "Gateway: running, on no chat service"
	}
	return "Gateway: running, on " + strings.Join(services, ", ")
}

func configCommand(in *invocation) *cobra.Command {
	get := &cobra.Command{Use: "get PATH", Short: "Print a value of the config, with its secrets masked", Args: cobra.ExactArgs(1)}
	get.RunE = func(cmd *cobra.Command, args []string) error {
		result, err := in.tools.call(cmd.Context(), "gateway", struct {
			Action string `json:"action"`
			Path   string `json:"path"`
		}{"config.get", args[0]})
		if err != nil {
			return err
		}
		var answer struct {
			Config json.RawMessage
			Note   string
		}
		if err := json.Unmarshal([]byte(result.Text), &answer); err != nil {
			return err
		}
		var text string
		switch {
		case answer.Note != "":
			return errors.New(answer.Note)
		case string(answer.Config) == "null":
			return fmt.Errorf("%s is not set in the config, so any default applies", args[0])
		case json.Unmarshal(answer.Config, &text) != nil:
			return in.printJSON(answer.Config)
		case strings.Contains(text, redact.Mask): // A script would go on, and use the mask as a key.
			return fmt.Errorf("%s holds a secret, which no command can read from the config", args[0])
		}
		return in.print(text, text)
	}
	return group("config", "Read the config", get)
}

func memoryCommand(in *invocation) *cobra.Command {
	var arguments struct {
		Query      string `json:"query"`
		MaxResults int    `json:"maxResults,omitempty"`
	}
	search := &cobra.Command{Use: "search QUERY", Short: "Search the notes and past conversations"}
	search.Flags().StringVar(&arguments.Query, "query", "", "the query, in place of the argument")
	search.Flags().IntVar(&arguments.MaxResults, "max-results", 0, "at most so many")
	search.RunE = func(cmd *cobra.Command, args []string) error {
		arguments.Query = strings.TrimSpace(arguments.Query + " " + strings.Join(args, " "))
		return in.relay(cmd.Context(), "memory_search", arguments)
	}
	return group("memory", "Search memory", search)
}

func sessionsCommand(in *invocation) *cobra.Command {
	var arguments struct {
		ActiveMinutes float64 `json:"activeMinutes,omitempty"`
	}
	list := &cobra.Command{Use: "list", Short: "List the sessions that this run can reach", Args: cobra.NoArgs}
	list.RunE = func(cmd *cobra.Command, _ []string) error { return in.relay(cmd.Context(), "sessions_list", arguments) }
	cmd := group("sessions", list.Short, list)
	cmd.PersistentFlags().Float64Var(&arguments.ActiveMinutes, "active", 0, "only those that were used within so many minutes")
	refuse := cmd.RunE
	cmd.FParseErrWhitelist.UnknownFlags = false
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 {
			return refuse(cmd, args)
		}
		return list.RunE(cmd, args)
	}
	return cmd
}
