// Package cli is the command line. It only presents: results go to standard
// output and warnings to standard error.
package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/bridge"
	"github.com/chela-agent/chela/internal/config"
)

// Main runs the process's command line, and returns its exit status: 0 for
// success, 1 for failure and 2 for wrong usage.
func Main(wiring Wiring) int {
	ctx, stop := signal.NotifyContext(context.Background(), append(stopSignals(), os.Interrupt)...)
	defer stop()
	context.AfterFunc(ctx, stop) // A second Ctrl-C ends the process at once.

	a := &invocation{wiring: wiring, console: console{out: os.Stdout, err: os.Stderr, screen: new(sync.Mutex)}}
	cmd, err := a.root().ExecuteContextC(ctx)
	switch {
	case err == nil:
		return 0
	case !a.started:
		a.note("chela: %v\nRun '%s --help' for usage.", err, cmd.CommandPath())
		return 2
	case ctx.Err() != nil:
		err = errors.New("interrupted")
	}
	a.note("chela: %v", err)
	return 1
}

// stopSignals are the signals, other than Ctrl-C, that end the process.
func stopSignals() []os.Signal {
	if signal.Ignored(syscall.SIGHUP) { // It is ignored under nohup.
		return []os.Signal{syscall.SIGTERM}
	}
	return []os.Signal{syscall.SIGTERM, syscall.SIGHUP}
}

// An invocation is one run of the program. It holds the flags that several commands share.
type invocation struct {
	console
	wiring  Wiring
	profile string
	address agent.Address
	json    bool

	started        bool // Usage was checked, so any error from here on is a failure.
	ownersReported bool
}

func (a *invocation) root() *cobra.Command {
	root := &cobra.Command{
		Use:           "chela",
		Short:         "A personal assistant that shows exactly what its model sees",
		Version:       a.wiring.Version,
		SilenceErrors: true,
		SilenceUsage:  true,
		RunE:          chatCommands{a}.greet,
	}
	root.PersistentFlags().StringVar(&a.profile, "profile", "", "use the config and state of a named profile")
	root.PersistentFlags().StringVar(&a.address.Agent, "agent", "", "the agent's id (default: the config's default agent)")
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print the result as JSON")
	guards, inspect := guardCommands{a}, inspectCommands{a}
	addUnder(root, "Start here:",
		agentCommands{a}.command(), channelsCommand(a), chatCommands{a}.command(),
		docsCommands{a}.command(), doctorCommands{a}.command(), onboardCommand(a))
	addUnder(root, "See what the model sees, and what it did:",
		guards.auditCommand(), inspect.contextCommand(), guards.policyCommand(), inspect.promptCommand(),
		sessionCommands{a}.command(), inspect.statusCommand())
	const manage = "Run and manage:"
	addUnder(root, manage,
		configCommands{a}.command(), cronCommands{a}.command(), dashboardCommands{a}.command(), databaseCommands{a}.command(),
		gatewayCommands{a}.command(), hooksCommand(a), grantsCommand(a), importCommand(a), loginCommand(a), logoutCommand(a),
		mcpCommand(a), memoryCommands{a}.command(), pairingCommands{a}.command(), questionCommands{a}.command(),
		setupCommand(a), skillCommands{a}.command(), tickCommand(a), undoCommand(a), updateCommand(a))
	root.SetHelpCommandGroupID(manage)
	root.SetCompletionCommandGroupID(manage)
	if len(os.Args) > 1 && strings.HasPrefix(os.Args[1], cobra.ShellCompRequestCmd) { // Only completion pays for them.
		completions{a}.addTo(root)
	}
	return root
}

// addUnder adds commands that --help lists under one heading.
func addUnder(root *cobra.Command, heading string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: heading, Title: heading})
	for _, cmd := range commands {
		cmd.GroupID = heading
	}
	root.AddCommand(commands...)
}

// group returns a command that only holds others. Without a Run, cobra would take any word after it for a request for help.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(commands...)
	return cmd
}

func (a *invocation) sessionFlags(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().StringVar(&a.address.SessionID, "session-id", "", "a conversation of your own, by any name")
	cmd.Flags().StringVar(&a.address.Key, "session-key", "", "a chat, such as agent:main:telegram:group:123; a group's is shared")
	return cmd
}

func (a *invocation) senderFlag(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().StringVar(&a.address.Sender, "sender", "", "act as this id on the session key's channel (default: the local user, an owner)")
	return cmd
}

// action adapts a command's work, which gets the runtime that the process's environment describes.
func (a *invocation) action(work func(ctx context.Context, rt *agent.Runtime, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		a.started = true
		rt, err := a.runtime()
		if err != nil {
			return err
		}
		a.mask = rt.Mask
		a.beginOwners(cmd, rt.Config)
		defer a.reportOwners(cmd, rt.Config)
		return errors.Join(work(cmd.Context(), rt, args), rt.Close())
	}
}

// view adapts the work of a command that only looks at a conversation.
func (a *invocation) view(work func(ctx context.Context, s *agent.Session, args []string) error) func(*cobra.Command, []string) error {
	return a.action(func(ctx context.Context, rt *agent.Runtime, args []string) error {
		s, err := rt.Peek(ctx, a.address)
		if err != nil {
			return err
		}
		return work(ctx, s, args)
	})
}

// result prints a value or its text, as --json says.
func (a *invocation) result(value any, text string) error {
	if a.json {
		return a.printJSON(value)
	}
	return a.print(text)
}

// runtime opens the runtime that the process's environment describes.
func (a *invocation) runtime() (*agent.Runtime, error) {
	cfg, err := a.loadConfig()
	if err != nil {
		return nil, err
	}
	return a.wiring.Open(cfg)
}

func (a *invocation) loadConfig() (*config.Config, error) {
	host, err := a.host()
	if err != nil {
		return nil, err
	}
	cfg, err := config.Load(host)
	if err == nil {
		_ = settleOwners(cfg) // reportOwners says what failed.
	}
	return cfg, err
}

func (a *invocation) host() (config.Host, error) {
	home, err := os.UserHomeDir()
	workDir, _ := os.Getwd() // Without one, ./.env is simply not read.
	services := channel.Catalog{Builtin: a.wiring.Services, Bridge: bridge.Custom}
	return config.Host{Environ: os.Environ(), Home: home, WorkDir: workDir, Profile: a.profile, Channels: services}, err
}
