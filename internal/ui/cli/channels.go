package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/gateway/httpapi"
	"github.com/chela-agent/chela/internal/setup/channels"
	"github.com/chela-agent/chela/internal/setup/update"
	"github.com/chela-agent/chela/internal/ui/report"
	"github.com/chela-agent/chela/internal/ui/terminal"
)

func channelsCommand(a *invocation) *cobra.Command {
	return group("channels", "Set up chat services", channelsAddCommand(a), channelsStatusCommand(a))
}

func channelsAddCommand(a *invocation) *cobra.Command {
	cmd := &cobra.Command{
		Use: "add [CHANNEL]", Aliases: []string{"login"}, Short: "Set up a channel, as far as your first answered message",
		Example: "  chela channels add\n  chela channels add CHANNEL --token - --wait 5m < token.txt",
		Args:    cobra.MaximumNArgs(1),
	}
	setup := newChannelSetup(a, cmd)
	unattended := cmd.Flags().Bool("non-interactive", false, "ask nothing, as without a terminal")
	cmd.RunE = a.action(func(ctx context.Context, rt *agent.Runtime, args []string) (err error) {
		if len(args) > 0 && setup.request.Service != "" && args[0] != setup.request.Service {
			return errors.New("the argument and --channel name different channels")
		}
		user := newPrompter(a.console, *unattended || a.json)
		setup.request.Service = cmp.Or(setup.request.Service, strings.Join(args, ""))
		if setup.request.Service == "" && !user.attended {
			return fmt.Errorf("name the channel, which is %s; or run this at a terminal to be guided", channel.ServicesOf(rt.Config))
		}
		if chosen, err := setup.choose(ctx, rt, user); err != nil || !chosen {
			return err
		}
		result, err := setup.add(ctx, rt, user)
		if err != nil {
			return err
		}
		return a.result(result, report.ChannelAdded(result)+report.AfterChannel(result))
	})
	return cmd
}

// A channelSetup is the part of a command that sets up a channel.
type channelSetup struct {
	app     *invocation
	cmd     *cobra.Command
	request channels.Request
	// inputs are the names of the flags that the services have.
	inputs []string
}

func newChannelSetup(a *invocation, cmd *cobra.Command) *channelSetup {
	s, flags := &channelSetup{app: a, cmd: cmd}, cmd.Flags()
	flags.StringVar(&s.request.Service, "channel", "", "the channel to set up: "+a.wiring.Services.String())
	flags.StringVar(&s.request.Account, "account", "", "the id of one of several accounts on it")
	flags.BoolVar(&s.request.UseEnv, "use-env", false, "take the channel's token from the environment, and store none")
	flags.StringVar(&s.request.Owner, "owner", "", "your id on the channel, to be made an owner unasked")
	flags.DurationVar(&s.request.Wait, "wait", 0, "how long to wait for your first message, such as 5m (default: only at a terminal)")
	for _, service := range a.wiring.Services {
		for _, in := range service.Setup.Inputs {
			for _, name := range in.Flags {
				if known := flags.Lookup(name); known != nil {
					known.Usage = service.Name + ", " + known.Usage
					continue
				}
				flags.String(name, "", service.Name+": "+in.Label)
				s.inputs = append(s.inputs, name)
			}
		}
	}
	return s
}

// givenFlag returns one of the flags that need a channel, if any was given.
func (s *channelSetup) givenFlag() string {
	for _, name := range append([]string{"account", "use-env", "owner", "wait"}, s.inputs...) {
		if s.cmd.Flags().Changed(name) {
			return name
		}
	}
	return ""
}

// choose has a person pick the channel, unless it is known. They may pick none.
func (s *channelSetup) choose(ctx context.Context, rt *agent.Runtime, user *prompter) (chosen bool, err error) {
	if s.request.Service != "" {
		return true, nil
	}
	services := channel.ServicesOf(rt.Config)
	var menu []terminal.Choice
	for _, service := range services {
		menu = append(menu, terminal.Choice{Word: channels.Title(service), Meaning: service.Setup.Summary})
	}
	menu = append(menu, terminal.Choice{Word: "nowhere yet", Meaning: "`chela channels add` does this later"})
	i, err := user.askMenu(ctx, "Where will you chat with it?", menu)
	if err != nil || i == len(services) {
		return false, err
	}
	s.request.Service = services[i].Name
	user.console.note("")
	return true, nil
}

func (s *channelSetup) add(ctx context.Context, rt *agent.Runtime, user *prompter) (channels.Result, error) {
	if err := s.readFlags(ctx); err != nil {
		return channels.Result{}, err
	}
	reload := func() (*agent.Runtime, error) { return s.app.reopen(rt) }
	serve := func(ctx context.Context) error {
		current, err := reload()
		if err != nil {
			return err
		}
		where := httpapi.Flags{Port: new(uint16(0)), Bind: "loopback"} // The usual port may be another program's.
		options := ServeOptions{Where: where, Reload: s.app.loadConfig, Log: io.Discard, Listening: func(string) {}}
		return s.app.wiring.Serve(ctx, current, options)
	}
	guide := channels.Guide{
		Runtime: rt, Reload: reload, Serve: serve, User: user, Attended: user.attended,
		Checkout: update.Running(rt.Self, rt.Version).Checkout,
	}
	return guide.Add(ctx, s.request)
}

// reopen returns a runtime on the same store, with the config as it now is.
func (a *invocation) reopen(rt *agent.Runtime) (*agent.Runtime, error) {
	cfg, err := a.loadConfig()
	if err != nil {
		return nil, err
	}
	return a.wiring.Reopen(rt, cfg), nil
}

// readFlags completes the request. A value of "-" is read from standard input, where other users cannot see it.
func (s *channelSetup) readFlags(ctx context.Context) (err error) {
	flags := s.cmd.Flags()
	for _, name := range []string{"account", "owner"} {
		if flags.Changed(name) && strings.TrimSpace(flags.Lookup(name).Value.String()) == "" {
			return fmt.Errorf("--%s is empty", name)
		}
	}
	s.request.Flags = map[string]string{}
	for _, name := range s.inputs {
		if !flags.Changed(name) {
			continue
		}
		value := flags.Lookup(name).Value.String()
		if value == "-" {
			value, err = readStdin(ctx)
			if err != nil {
				return err
			}
		}
		s.request.Flags[name] = value
	}
	return nil
}

func channelsStatusCommand(a *invocation) *cobra.Command {
	cmd := &cobra.Command{Use: "status", Aliases: []string{"list"}, Short: "Show how each account stands, and who owns it", Args: cobra.NoArgs}
	only := cmd.Flags().String("channel", "", "only this channel")
	probe := cmd.Flags().Bool("probe", false, "also ask each service whether it accepts the account; a refusal is a failure")
	timeout := cmd.Flags().Uint32("timeout", 60000, "how long a probe may take, in milliseconds")
	cmd.RunE = a.action(func(ctx context.Context, rt *agent.Runtime, _ []string) error {
		name := strings.ToLower(*only)
		if services := channel.ServicesOf(rt.Config); name != "" && !services.Has(name) {
			return fmt.Errorf("there is no channel %.40q; expected %s", *only, services)
		}
		var limit time.Duration
		if *probe {
			limit = time.Duration(max(*timeout, 1)) * time.Millisecond
		}
		status, err := channels.ReadStatus(ctx, rt, name, limit)
		if err != nil {
			return err
		}
		if err := a.result(status, report.Channels(status)); err != nil {
			return err
		}
		for _, account := range status.Accounts {
			if account.Probe != nil && !account.Probe.OK {
				return fmt.Errorf("%s (%s) does not work", account.Channel, account.Account)
			}
		}
		return nil
	})
	return cmd
}
