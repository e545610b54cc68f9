package cli

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/config/source"
	"github.com/chela-agent/chela/internal/gateway"
	"github.com/chela-agent/chela/internal/gateway/httpapi"
	"github.com/chela-agent/chela/internal/provider"
	"github.com/chela-agent/chela/internal/setup/service"
	"github.com/chela-agent/chela/internal/ui/report"
)

// serviceCommands are those of `chela gateway` that manage its service.
type serviceCommands struct{ *invocation }

func (a serviceCommands) commands() []*cobra.Command {
	return []*cobra.Command{
		a.installServiceCommand(),
		{Use: "uninstall", Short: "Stop the service and remove it", Args: cobra.NoArgs, RunE: a.endService((*service.Service).Uninstall)},
		{Use: "start", Short: "Start the service", Args: cobra.NoArgs, RunE: a.withService(a.startService)},
		{Use: "stop", Short: "Stop the service, until the next login", Args: cobra.NoArgs, RunE: a.endService((*service.Service).Stop)},
		{Use: "status", Short: "Show how the service and the gateway stand", Args: cobra.NoArgs, RunE: a.withService(a.showService)},
	}
}

func serviceOf(rt *agent.Runtime) (*service.Service, error) {
	return service.New(runtime.GOOS, rt.Home, rt.Config.StateDir)
}

func (a serviceCommands) withService(
	work func(context.Context, *agent.Runtime, *service.Service) error,
) func(*cobra.Command, []string) error {
	return a.action(func(ctx context.Context, rt *agent.Runtime, _ []string) error {
		s, err := serviceOf(rt)
		if err != nil {
			return err
		}
		return work(ctx, rt, s)
	})
}

// endService reads no config, as a broken one is a common reason to stop a service.
func (a serviceCommands) endService(end func(*service.Service, context.Context) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, _ []string) error {
		a.started = true
		host, err := a.host()
		if err != nil {
			return err
		}
		stateDir, err := source.StateDir(host)
		if err != nil {
			return err
		}
		s, err := service.New(runtime.GOOS, host.Home, stateDir)
		if err != nil {
			return err
		}
		if err := end(s, cmd.Context()); err != nil {
			return err
		}
		status, err := s.Status(cmd.Context())
		if err != nil {
			return err
		}
		r := report.Service{Service: s, Status: status}
		return a.result(r, r.String())
	}
}

func (a serviceCommands) installServiceCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "install", Short: "Have systemd or launchd keep the gateway running", Args: cobra.NoArgs}
	where := listenFlags(cmd)
	force := cmd.Flags().Bool("force", false, "install though the service would lack a variable that this shell has")
	cmd.RunE = a.withService(func(ctx context.Context, rt *agent.Runtime, s *service.Service) error {
		if err := (serviceInstall{app: a.invocation, where: where(), force: *force}).run(ctx, rt, s); err != nil {
			return err
		}
		return a.showService(ctx, rt, s)
	})
	return cmd
}

// A serviceInstall writes the service, starts it and waits until it runs.
type serviceInstall struct {
	app   *invocation
	where httpapi.Flags
	force bool
}

func (i serviceInstall) run(ctx context.Context, rt *agent.Runtime, s *service.Service) error {
	if strings.Contains(rt.Self, "/go-build") {
		return errors.New("`go run` does not keep its binary; `go install ./cmd/chela`, and install the service with that")
	}
	cfg, err := serviceConfig(rt)
	if err != nil {
		return err
	}
	if err := i.checkVariables(rt, cfg.Env); err != nil {
		return err
	}
	if err := checkStart(ctx, rt, s, cfg, i.where); err != nil {
		return err
	}
	argv := []string{rt.Self, "gateway"}
	if i.app.profile != "" {
		argv = append(argv, "--profile="+i.app.profile)
	}
	if i.where.Port != nil {
		argv = append(argv, fmt.Sprint("--port=", *i.where.Port))
	}
	if i.where.Bind != "" {
		argv = append(argv, "--bind="+i.where.Bind)
	}
	if err := s.Install(ctx, service.Job{Argv: argv, Environ: cfg.Source.Host.Environ}); err != nil {
		return err
	}
	return awaitService(ctx, rt, s)
}

// serviceConfig returns the config as a service would have it.
func serviceConfig(rt *agent.Runtime) (*config.Config, error) {
	cfg, err := config.Load(rt.Config.Source.Unattended())
	if err != nil {
		return nil, fmt.Errorf("without this shell's variables the config does not load: %w", err)
	}
	return cfg, nil
}

// shellOnlyVariables names the variables that a service needs and would lack.
func shellOnlyVariables(rt *agent.Runtime) ([]string, error) {
	cfg, err := serviceConfig(rt)
	if err != nil {
		return nil, err
	}
	needed, _ := cfg.Env.Lacks(rt.Config.Env, modelKeys(rt)...)
	return needed, nil
}

// checkVariables compares the config as the service would have it with the shell's.
func (i serviceInstall) checkVariables(rt *agent.Runtime, env *config.Environment) error {
	needed, others := env.Lacks(rt.Config.Env, modelKeys(rt)...)
	const lack = "the service would not have %s, which only this shell has. No secret goes into a service's file: add NAME=value lines to %s"
	if len(needed) > 0 && !i.force {
		return fmt.Errorf(lack+", or pass --force to `chela gateway install`", strings.Join(needed, ", "), env.File())
	}
	if names := slices.Concat(needed, others); len(names) > 0 {
		i.app.warn(fmt.Sprintf(lack+" for any that chela or a skill needs", strings.Join(names, ", "), env.File()))
	}
	return nil
}

// modelKeys returns where the agents' models get their keys. What does not resolve is doctor's to report.
func modelKeys(rt *agent.Runtime) (sources []string) {
	for _, id := range rt.Config.Agents.IDs() {
		if settings, err := rt.Config.Agents.Get(id); err == nil {
			name := settings.Model.Provider
			key, _ := rt.Config.Credentials.Find(settings, name, rt.Now(), provider.KeyVariables(name)...)
			sources = append(sources, key.Source)
		}
	}
	return sources
}

// checkStart finds what would make a new service fail over and over.
func checkStart(ctx context.Context, rt *agent.Runtime, s *service.Service, cfg *config.Config, where httpapi.Flags) error {
	status, err := s.Status(ctx)
	if err != nil {
		return err
	}
	if err := refuseOutsideGateway(rt, status); err != nil {
		return err
	}
	if err := httpapi.Check(cfg, where); err != nil {
		return err
	}
	if status.State == service.Running { // The port may be the running service's own.
		return nil
	}
	l, err := httpapi.Listen(cfg, where)
	if err != nil {
		return err
	}
	return l.Close()
}

func refuseOutsideGateway(rt *agent.Runtime, status service.Status) error {
	if p, running := gateway.Find(rt); running && p.PID != status.PID {
		return fmt.Errorf("a gateway already runs on this state folder, outside the service (process %d); stop it first", p.PID)
	}
	return nil
}

func (a serviceCommands) startService(ctx context.Context, rt *agent.Runtime, s *service.Service) error {
	status, err := s.Status(ctx)
	if err != nil {
		return err
	}
	if err := refuseOutsideGateway(rt, status); err != nil {
		return err
	}
	if status.State != service.Running {
		if err := s.Restart(ctx); err != nil {
			return err
		}
	}
	if err := awaitService(ctx, rt, s); err != nil {
		return err
	}
	return a.showService(ctx, rt, s)
}

func awaitService(ctx context.Context, rt *agent.Runtime, s *service.Service) error {
	return s.Await(ctx, func(pid int) bool {
		p, running := gateway.Find(rt)
		return running && p.PID == pid
	})
}

func (a serviceCommands) showService(ctx context.Context, rt *agent.Runtime, s *service.Service) error {
	status, err := s.Status(ctx)
	if err != nil {
		return err
	}
	g, _ := gatewayStatus(rt)
	r := report.Service{Service: s, Status: status, Gateway: &g}
	if s.Installed() {
		r.Advice = s.Advice(ctx)
	}
	return a.result(r, r.String())
}
