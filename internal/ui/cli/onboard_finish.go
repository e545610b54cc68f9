package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/ui/doctor"
)

var errAnotherModel = errors.New("the user wants to choose the model again")

// finish takes a saved config as far as it can. What is broken is judged last, since adding a channel or the service may mend it.
func (o *onboarding) finish(ctx context.Context, s *agent.Session, _ []string) (err error) {
	done := o.describe(s)
	done.NewWorkspace, err = s.Workspace().Create()
	if err != nil {
		return err
	}
	done.Report = doctorCommands{o.invocation}.diagnose(ctx, s)
	if err := o.last.tell(done.text()); err != nil {
		return err
	}
	if done.OK || o.last.areWanted() {
		err = o.checkAndComplete(ctx, s, &done)
	}
	if err == nil && !done.OK {
		err = fmt.Errorf("%s: %s; `chela doctor` gives the fix", done.Findings[0].Title(), done.Findings[0].Problem)
	}
	if o.json {
		return errors.Join(o.printJSON(done), err)
	}
	return err
}

func (o *onboarding) describe(s *agent.Session) onboardResult {
	cfg := s.Runtime.Config
	done := onboardResult{
		Model: s.Agent.Model.String(), Config: cfg.Path, Workspace: s.Agent.Workspace, Zone: s.Agent.ZoneName,
		Added: append([]string{}, o.added...),
	}
	if o.choice.Zone != "" {
		done.clock = s.Runtime.Now().In(s.Agent.Zone).Format("15:04")
	}
	if cfg.Home != cfg.StateDir {
		done.OpenClaw, done.configIsCopy = cfg.Home, cfg.Path != "" && !isOpenClaws(cfg)
	}
	return done
}

// checkAndComplete tries the model and takes the last steps. It updates the result, and says what comes next if nothing is broken.
func (o *onboarding) checkAndComplete(ctx context.Context, s *agent.Session, done *onboardResult) error {
	trial, err := o.offerLiveCheck(ctx, s)
	if err != nil {
		return err
	}
	known := done.Report
	done.Report = known.Merge(trial)
	isModels := func(f doctor.Finding) bool { return f.Kind == doctor.Broken && f.Subject == done.Model }
	if slices.ContainsFunc(trial.Findings, isModels) {
		return o.offerAnotherModel(ctx, s.Runtime.Config)
	}
	var rt *agent.Runtime
	done.stepsResult, rt, err = o.last.run(ctx, s.Runtime, done.Findings)
	if err != nil {
		return err
	}
	tookSteps := done.Channel != nil || done.Service != ""
	if !done.OK && tookSteps {
		s, err = rt.Peek(ctx, o.address)
		if err != nil {
			return err
		}
		trial.Findings = slices.DeleteFunc(trial.Findings, done.hasMended)
		done.Report = doctorCommands{o.invocation}.diagnose(ctx, s).Merge(trial)
	}
	switch {
	case !done.OK:
		return nil
	case o.live || o.user.attended || tookSteps:
		return o.last.tell("\n" + done.next())
	}
	return o.last.tell(done.next())
}

// offerLiveCheck tries the models and the chat accounts if the user agrees, and returns what that has found.
func (o *onboarding) offerLiveCheck(ctx context.Context, s *agent.Session) (trial doctor.Report, err error) {
	if !o.live && o.user.attended {
		o.note("")
		o.live, err = o.user.Confirm(ctx, "Try it now? That calls each model, for a cent or so, and greets you in each chat.", true)
		if err != nil {
			return trial, err
		}
	}
	if !o.live {
		return trial, o.last.tell("\n`chela doctor --live` tries the model with one small real exchange.\n")
	}
	if err := o.last.tell("\n"); err != nil {
		return trial, err
	}
	trial = liveCheck{o.invocation}.run(ctx, s, doctor.Report{})
	if ctx.Err() != nil || o.json {
		return trial, ctx.Err()
	}
	if err := (doctorCommands{o.invocation}).printFindings(trial); !errors.Is(err, errBroken) {
		return trial, err
	}
	return trial, nil
}

// offerAnotherModel lets a person mend a mistyped key, name or address. Listed agents may have models of their own, which it cannot change.
func (o *onboarding) offerAnotherModel(ctx context.Context, cfg *config.Config) error {
	if !o.user.attended || cfg.Source.Truthy("agents.list") || cfg.Source.Truthy("agents.entries") {
		return errBroken
	}
	o.note("")
	again, err := o.user.Confirm(ctx, "The model does not work. Choose it and give its key again?", true)
	switch {
	case err != nil:
		return err
	case again:
		return errAnotherModel
	}
	return errors.New("the model does not work; once that is mended, `chela onboard` goes on from there")
}

// An onboardResult says how things stand afterwards.
type onboardResult struct {
	Model        string   `json:"model"`
	Config       string   `json:"config"`
	Added        []string `json:"added"` // keys of the config
	Workspace    string   `json:"workspace"`
	NewWorkspace bool     `json:"newWorkspace"`
	OpenClaw     string   `json:"openclaw,omitempty"` // the home that is used in place
	Zone         string   `json:"timezone"`           // empty if the machine's has no name
	doctor.Report
	stepsResult

	clock        string // the time in a zone that has just been chosen
	configIsCopy bool   // of OpenClaw's
}

func (d onboardResult) text() string {
	var out strings.Builder
	workspaceState, configState := "as it was", ""
	if d.NewWorkspace {
		workspaceState = "new"
	}
	if len(d.Added) == 0 {
		configState = " (as it was)"
	}
	fmt.Fprintf(&out, "Model      %s\nWorkspace  %s (%s)\n", d.Model, d.Workspace, workspaceState)
	if d.clock != "" {
		fmt.Fprintf(&out, "Time zone  %s, where it is %s\n", d.Zone, d.clock)
	}
	if d.Config != "" {
		fmt.Fprintf(&out, "Config     %s%s\n", d.Config, configState)
	}
	if d.OpenClaw != "" {
		fmt.Fprintf(&out, "\nYour OpenClaw home, %s, is used as it is.\n", d.OpenClaw)
		if d.configIsCopy {
			out.WriteString("chela never writes its config, so the file above is a copy. `chela config sync` takes over later edits there.\n")
		}
		out.WriteString("`chela import openclaw` brings over its conversations and jobs too.\n")
	}
	for _, f := range d.Findings {
		if f.Subject == doctor.ContainerSubject {
			fmt.Fprintf(&out, "\nOn this machine, %s.\nTo mend that, %s.\n", f.Problem, f.Fix)
		}
	}
	if n := len(d.Findings); n > 0 && d.OK {
		fmt.Fprintf(&out, "\n`chela doctor` has advice on %d thing%s.\n", n, strings.Repeat("s", min(n-1, 1)))
	}
	return out.String()
}
