package cli

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/gateway"
	"github.com/chela-agent/chela/internal/setup/channels"
	"github.com/chela-agent/chela/internal/setup/onboard"
	"github.com/chela-agent/chela/internal/setup/service"
	"github.com/chela-agent/chela/internal/ui/doctor"
	"github.com/chela-agent/chela/internal/ui/report"
)

// lastSteps are those of an onboarding that follow once the model works: the channel with its owner, and the service.
type lastSteps struct {
	app     *invocation
	user    *prompter
	channel *channelSetup
	install serviceInstall

	skipChannel, wantsService, skipService bool
}

// A reach says what the last steps have added to an onboarding's result.
type reach struct {
	Channel *channels.Result `json:"channel,omitempty"`
	// Service is the name of the one that was installed, and now runs.
	Service string `json:"service,omitempty"`
}

func (l *lastSteps) run(ctx context.Context, rt *agent.Runtime) (r reach, err error) {
	r.Channel, err = l.addChannel(ctx, rt)
	if err != nil {
		return r, err
	}
	cfg, err := l.app.loadConfig()
	if err != nil {
		return r, err
	}
	rt = l.app.wiring.Reopen(rt, cfg)
	r.Service, err = l.addService(ctx, rt)
	if err != nil {
		return r, err
	}
	_, running := gateway.Find(rt)
	if r.Channel != nil {
		r.Channel.Gateway = running
	}
	return r, nil
}

// tell prints a step's outcome, unless the result is to be JSON.
func (l *lastSteps) tell(text string) error {
	if l.app.json {
		return nil
	}
	return l.app.print(text)
}

// willAddChannel reports whether a flag names a channel, or a person who has none with an owner is to be offered one.
func (l *lastSteps) willAddChannel(rt *agent.Runtime) bool {
	return l.channel.request.Service != "" || !l.skipChannel && l.user.attended && !hasOwnedAccount(rt)
}

// withoutAccountFaults keeps an account that does not work yet from stopping an onboarding before the step that mends it.
func withoutAccountFaults(r doctor.Report, cfg *config.Config) doctor.Report {
	r.Findings = slices.DeleteFunc(r.Findings, func(f doctor.Finding) bool {
		name, _, _ := strings.Cut(f.Subject, " (")
		return channel.ServicesOf(cfg).Has(name)
	})
	r.OK = !slices.ContainsFunc(r.Findings, func(f doctor.Finding) bool { return f.Kind == doctor.Broken })
	return r
}

func (l *lastSteps) addChannel(ctx context.Context, rt *agent.Runtime) (*channels.Result, error) {
	if !l.willAddChannel(rt) {
		return nil, nil
	}
	if chosen, err := l.channel.choose(ctx, rt, l.user); err != nil || !chosen {
		return nil, err
	}
	result, err := l.channel.add(ctx, rt, l.user)
	if err != nil {
		return nil, fmt.Errorf("%w\nThe model and the workspace are saved, and `chela onboard` goes on from there", err)
	}
	return &result, l.tell(report.ChannelAdded(result))
}

func hasOwnedAccount(rt *agent.Runtime) bool {
	for _, account := range channel.Accounts(rt.Config, slog.New(slog.DiscardHandler)) {
		if account.Problem() == nil && len(rt.Config.People.Owners(account.Service)) > 0 {
			return true
		}
	}
	return false
}

// addService returns the name of the service that it has installed, if any. One that cannot be had is an error only if a flag asks for it.
func (l *lastSteps) addService(ctx context.Context, rt *agent.Runtime) (name string, err error) {
	_, running := gateway.Find(rt)
	if !l.wantsService && (l.skipService || !l.user.attended || running) {
		return "", nil
	}
	s, err := serviceOf(rt)
	if err == nil {
		_, err = s.Status(ctx)
	}
	if err == nil && !l.wantsService {
		l.user.console.note("")
		yes, err := l.user.Confirm(ctx, "Keep it running, also after a restart? That installs a service.", true)
		if err != nil || !yes {
			return "", err
		}
	}
	if err == nil {
		err = l.installService(ctx, rt, s)
	}
	switch {
	case err != nil && (l.wantsService || ctx.Err() != nil):
		return "", fmt.Errorf("the rest is set up, but not the service: %w", err)
	case err != nil:
		l.user.console.note("No service is running: %v", err)
		return "", nil
	}
	return s.Name, l.tell(strings.TrimSpace("It runs as the service "+s.Name+".\n"+s.Advice(ctx)) + "\n")
}

// installService first offers to keep the keys that only this shell has, without which the service would be useless.
func (l *lastSteps) installService(ctx context.Context, rt *agent.Runtime, s *service.Service) error {
	needed, err := shellOnlyVariables(rt)
	if err == nil && len(needed) > 0 && l.user.attended && onboard.CanSaveVariables(rt.Config) {
		question := fmt.Sprintf("A service cannot see this shell's %s. Save that in %s?", strings.Join(needed, ", "), rt.Config.Env.File())
		yes, err := l.user.Confirm(ctx, question, true)
		if err == nil && yes {
			err = onboard.SaveVariables(rt.Config, needed)
		}
		if err != nil {
			return err
		}
	}
	return l.install.run(ctx, rt, s)
}

// next says what the user can do now.
func (r reach) next() string {
	switch {
	case r.Channel == nil:
		return "Next: run `chela`, and say hello.\n"
	case !r.Channel.Gateway:
		return report.AfterChannel(*r.Channel)
	case len(r.Channel.Owners) == 0:
		return ""
	}
	return "Next: write to it in your chat, or run `chela` here.\n"
}
