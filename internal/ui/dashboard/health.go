package dashboard

import (
	"context"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/channel/route"
	"github.com/chela-agent/chela/internal/config/people"
	"github.com/chela-agent/chela/internal/ui/doctor"
	"github.com/chela-agent/chela/internal/ui/report"
)

// Health is what `chela doctor`, `status`, `skills list`, `cron list` and `pairing list` say of an agent.
type Health struct {
	Findings  []doctor.Finding     `json:"findings"`
	Status    report.Status        `json:"status"`
	Skills    []report.ListedSkill `json:"skills"`
	Schedules Schedules            `json:"schedules"`
	Pairings  []route.Request      `json:"pairings"`
}

// showHealth examines an agent. The channels are those of the running gateway.
func showHealth(ctx context.Context, rt *agent.Runtime, addr agent.Address, channels []report.Channel) (Health, error) {
	s, err := rt.Peek(ctx, addr)
	if err != nil {
		return Health{}, err
	}
	h := Health{
		Findings: doctor.Check(ctx, s, doctor.Surroundings{Channels: channels, GatewayRuns: true, Quick: true}).Findings,
		Status:   report.NewStatus(ctx, s, report.Gateway{Running: true}, channels),
		Skills:   []report.ListedSkill{},
	}
	if preview, err := s.Preview(ctx, ""); err == nil { // Otherwise the findings say why there is none.
		h.Skills = report.NewSkillList(preview).Skills
	}
	h.Schedules, _ = newSchedules(ctx, s)                // The findings report any fault.
	pending, _ := route.Pending(rt.Config, "", rt.Now()) // The findings report any fault.
	h.Pairings = append([]route.Request{}, pending...)
	return h, nil
}

// A Pairing lets in the sender who was given a code.
type Pairing struct {
	Channel string `json:"channel"`
	Code    string `json:"code"`
	Owner   bool   `json:"owner"`
}

// approvePairing is `chela pairing approve`.
func approvePairing(_ context.Context, rt *agent.Runtime, p Pairing) (people.Paired, error) {
	return route.Approve(rt.Config, p.Channel, p.Code, p.Owner, rt.Now())
}
