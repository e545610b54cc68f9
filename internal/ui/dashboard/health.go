package dashboard

import (
	"context"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/channel/route"
	"github.com/chela-agent/chela/internal/config/people"
	"github.com/chela-agent/chela/internal/ui/doctor"
	"github.com/chela-agent/chela/internal/ui/report"
	"github.com/chela-agent/chela/skills"
)

// A healthView is what `chela doctor`, `status`, `skills list`, `cron list` and `pairing list` say of an agent.
type healthView struct {
	Findings  []doctor.Finding `json:"findings"`
	Status    report.Status    `json:"status"`
	Skills    []healthSkill    `json:"skills"`
	Schedules schedulesView    `json:"schedules"`
	MoreJobs  int              `json:"moreJobs"` // those that Schedules leaves out
	Pairings  []route.Request  `json:"pairings"`
}

// A healthSkill has what the page shows of a [report.ListedSkill].
type healthSkill struct {
	Name        string        `json:"name"`
	Description string        `json:"description"`
	Source      skills.Source `json:"source"`
	InPrompt    bool          `json:"inPrompt"`
	Reason      string        `json:"reason"`
}

// showHealth examines an agent. The channels are those of the running gateway.
func showHealth(ctx context.Context, rt *agent.Runtime, addr agent.Address, channels []report.Channel) (healthView, error) {
	s, err := rt.Peek(ctx, addr)
	if err != nil {
		return healthView{}, err
	}
	checked, preview := doctor.CheckWithPreview(ctx, s, doctor.Surroundings{Channels: channels, GatewayRuns: true, Quick: true})
	h := healthView{
		Findings: checked.Findings,
		Status:   report.NewStatus(ctx, s, report.Gateway{Running: true}, channels),
		Skills:   make([]healthSkill, 0, len(preview.Skills)),
	}
	for _, skill := range report.NewSkillList(preview).Skills {
		h.Skills = append(h.Skills, healthSkill{skill.Name, skill.Description, skill.Source, skill.InPrompt, skill.Reason})
	}
	h.Schedules, _ = newSchedules(ctx, s) // The findings report any fault.
	h.Schedules.Jobs, h.MoreJobs = notableJobs(h.Schedules.Jobs)
	pending, _ := route.Pending(rt.Config, "", rt.Now()) // The findings report any fault.
	h.Pairings = append([]route.Request{}, pending...)
	return h, nil
}

// notableJobs picks each job that has failed and then the first few of the others, and counts the rest.
func notableJobs(all []jobView) (picked []jobView, rest int) {
	const mostOthers = 8
	picked = []jobView{}
	var others []jobView
	for _, job := range all {
		if job.State.LastError != "" {
			picked = append(picked, job)
		} else if len(others) < mostOthers {
			others = append(others, job)
		}
	}
	picked = append(picked, others...)
	return picked, len(all) - len(picked)
}

// A pairingRequest lets in the sender who was given a code.
type pairingRequest struct {
	Channel string `json:"channel"`
	Code    string `json:"code"`
	Owner   bool   `json:"owner"`
}

// approvePairing is `chela pairing approve`.
func approvePairing(_ context.Context, rt *agent.Runtime, p pairingRequest) (people.Paired, error) {
	return route.Approve(rt.Config, p.Channel, p.Code, p.Owner, rt.Now())
}
