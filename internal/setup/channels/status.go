package channels

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/route"
	"github.com/chela-agent/chela/internal/gateway"
	"github.com/chela-agent/chela/internal/gateway/account"
)

// Idle is the state of an account that could work, and that no gateway on this machine is using.
const Idle = "idle"

// A Status says how the accounts stand.
type Status struct {
	Gateway  bool            `json:"gateway"`
	Accounts []AccountStatus `json:"accounts"`
}

// An AccountStatus says how one account stands. Its state is [Idle], or one of package account's.
type AccountStatus struct {
	Channel string   `json:"channel"`
	Account string   `json:"account"`
	State   string   `json:"state"`
	Problem string   `json:"problem,omitempty"`
	Owners  []string `json:"owners"`
	// Requests counts those who wait to be paired.
	Requests int    `json:"requests"`
	Probe    *Probe `json:"probe,omitempty"`
}

// A Probe is what the service says of an account now.
type Probe struct {
	OK    bool   `json:"ok"`
	Name  string `json:"name,omitempty"`
	Error string `json:"error,omitempty"`
}

// ReadStatus returns how the enabled accounts of a service stand, or those of all for "". With a
// positive probeTimeout it also asks the services, which takes no message from a gateway.
func ReadStatus(ctx context.Context, rt *agent.Runtime, service string, probeTimeout time.Duration) (Status, error) {
	pending, err := route.Pending(rt.Config, service, rt.Now())
	if err != nil {
		return Status{}, err
	}
	accounts := channel.Accounts(rt.Config, slog.New(slog.DiscardHandler))
	accounts = slices.DeleteFunc(accounts, func(a channel.Account) bool { return cmp.Or(service, a.Service) != a.Service })
	presence, running := gateway.Find(rt)
	if !running {
		presence = gateway.Presence{}
	}
	status := Status{Gateway: running, Accounts: make([]AccountStatus, len(accounts))}
	var probing sync.WaitGroup
	for i, a := range accounts {
		status.Accounts[i] = describe(rt, a, presence.Channels, pending)
		if probeTimeout > 0 {
			probing.Go(func() { status.Accounts[i].Probe = probe(ctx, rt, a, probeTimeout) })
		}
	}
	probing.Wait()
	return status, nil
}

func describe(rt *agent.Runtime, a channel.Account, inUse []account.Status, pending []route.Request) AccountStatus {
	s := AccountStatus{Channel: a.Service, Account: a.ID, State: Idle, Owners: append([]string{}, rt.Config.People.Owners(a.Service)...)}
	for _, request := range pending {
		if request.Channel == a.Service && request.Account == a.ID {
			s.Requests++
		}
	}
	i := slices.IndexFunc(inUse, func(other account.Status) bool { return other.Service == a.Service && other.Account == a.ID })
	problem := problemOf(rt.Config, a)
	if i >= 0 { // The gateway knows best, as its environment may not be this shell's.
		s.State, s.Problem = inUse[i].State, rt.Mask(inUse[i].Problem)
	} else if problem != nil {
		s.State, s.Problem = account.Off, rt.Mask(problem.Error())
	}
	return s
}

func probe(ctx context.Context, rt *agent.Runtime, a channel.Account, timeout time.Duration) *Probe {
	defer a.Close()
	name, err := "", a.Problem()
	if err == nil {
		name, err = check(ctx, a, timeout)
	}
	if err != nil {
		return &Probe{Error: rt.Mask(err.Error())}
	}
	return &Probe{OK: true, Name: name}
}
