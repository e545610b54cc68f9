package cli

import (
	"context"
	"fmt"
	"log/slog"
	"strings"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/channel"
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

// A stepsResult says what the last steps have added to an onboarding's result.
type stepsResult struct {
	Channel *channels.Result `json:"channel,omitempty"`
	// Service is the name of the one that was installed or started, and now runs.
	Service string `json:"service,omitempty"`

	// owned says that some account has an owner, and running that a gateway answers there.
	owned, running bool
}

// areWanted reports whether a person is there to be offered the steps, or a flag asks for one.
func (l *lastSteps) areWanted() bool {
	return l.user.attended || l.channel.request.Service != "" || l.wantsService
}

// run takes the steps that are not done yet. It also returns a runtime with the config as it then is.
func (l *lastSteps) run(ctx context.Context, rt *agent.Runtime, findings []doctor.Finding) (r stepsResult, now *agent.Runtime, err error) {
	r.Channel, err = l.addChannel(ctx, rt, findings)
	if err != nil {
		return r, nil, err
	}
	now, err = l.app.reopen(rt)
	if err != nil {
		return r, nil, err
	}
	r.Service, err = l.addService(ctx, now)
	if err != nil {
		return r, nil, err
	}
	r.owned = hasOwnedAccount(now)
	_, r.running = gateway.Find(now)
	if r.Channel != nil {
		r.Channel.Gateway = r.running
	}
	return r, now, nil
}

// tell prints a step's outcome, unless the result is to be JSON.
func (l *lastSteps) tell(text string) error {
	if l.app.json {
		return nil
	}
	return l.app.print(text)
}

// offersChannel reports whether to ask a person for a channel: they own none, or one is broken, which it then names.
func (l *lastSteps) offersChannel(rt *agent.Runtime, findings []doctor.Finding) bool {
	if l.skipChannel || !l.user.attended {
		return false
	}
	offers := !hasOwnedAccount(rt)
	for _, f := range findings {
		name, _, _ := strings.Cut(f.Subject, " (")
		if f.Kind == doctor.Broken && channel.ServicesOf(rt.Config).Has(name) {
			l.user.console.note("")
			l.user.console.note("%s: %s", f.Subject, f.Problem)
			offers = true
		}
	}
	return offers
}

func (l *lastSteps) addChannel(ctx context.Context, rt *agent.Runtime, findings []doctor.Finding) (*channels.Result, error) {
	if l.channel.request.Service == "" && !l.offersChannel(rt, findings) {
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

// addService returns the name of the service that it has started, if any.
func (l *lastSteps) addService(ctx context.Context, rt *agent.Runtime) (name string, err error) {
	if !l.wantsService && (l.skipService || !l.user.attended) {
		return "", nil
	}
	s, err := serviceOf(rt)
	if err != nil && !l.wantsService { // This system has none to offer.
		l.user.console.note("No service is running: %v", err)
		return "", nil
	}
	started := false
	if err == nil {
		started, err = l.startService(ctx, rt, s)
	}
	if err != nil {
		return "", fmt.Errorf("the rest is set up, but not the service: %w\n`chela gateway install` tries that step again", err)
	}
	if !started {
		return "", nil
	}
	s.OutlastLogin(ctx)
	return s.Name, l.tell(strings.TrimSpace("It runs as the service "+s.Name+".\n"+s.Advice(ctx)) + "\n")
}

// startService installs the service, or starts the one that is there, if a flag or the user says so.
func (l *lastSteps) startService(ctx context.Context, rt *agent.Runtime, s *service.Service) (started bool, err error) {
	if l.wantsService {
		return true, l.installService(ctx, rt, s)
	}
	if presence, running := gateway.Find(rt); running {
		if !s.Installed() {
			l.user.console.note("")
			l.user.console.note("A gateway is running (process %d), but not as a service. "+
				"To have one start by itself, stop that one and run `chela gateway install`.", presence.PID)
		}
		return false, nil
	}
	keeps := s.Installed() && l.install.where.Port == nil // A new install would lose the port and address that it was given.
	question := "Keep it running, also after a restart? That installs a service."
	if keeps {
		question = "Its service is installed, but does not run. Start it?"
	}
	l.user.console.note("")
	if yes, err := l.user.Confirm(ctx, question, true); err != nil || !yes {
		return false, err
	}
	if !keeps {
		return true, l.installService(ctx, rt, s)
	}
	if err := s.Restart(ctx); err != nil {
		return false, err
	}
	return true, awaitService(ctx, rt, s)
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

// hasMended reports whether a finding is about the account that has since been set up.
func (r stepsResult) hasMended(f doctor.Finding) bool {
	return r.Channel != nil && f.Subject == fmt.Sprintf("%s (%s)", r.Channel.Channel, r.Channel.Account)
}

// next says what the user can do now.
func (r stepsResult) next() string {
	switch {
	case r.Channel == nil && !r.owned:
		return "Next: run `chela`, and say hello.\n"
	case !r.running:
		return report.NeedsGateway
	case !r.owned:
		return ""
	}
	return "Next: write to it in your chat, or run `chela` here.\n"
}
