package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/setup/channels"
)

const startGateway = "`chela gateway install` keeps one running, and `chela gateway` runs one in this terminal.\n"

// NeedsGateway tells someone who has an account, and no gateway, how to get one.
const NeedsGateway = "It answers your chat only while a gateway runs. " + startGateway

// Channels gives each account a row, and then says what each one needs.
func Channels(s channels.Status) string {
	if len(s.Accounts) == 0 {
		return "No account is set up. `chela channels add` sets one up.\n"
	}
	t := newTable("<<<<<", "Channel", "Account", "State", "Owners", pick(s.Accounts[0].Probe != nil, "Probe", ""))
	var advice strings.Builder
	for _, a := range s.Accounts {
		advise := func(format string, args ...any) {
			fmt.Fprintf(&advice, "%s (%s): %s\n", a.Channel, a.Account, fmt.Sprintf(format, args...))
		}
		if a.Problem != "" {
			advise("%s", a.Problem)
		}
		probe := ""
		if a.Probe != nil {
			probe = pick(a.Probe.OK, strings.TrimSuffix("works, as "+escaped(a.Probe.Name), ", as "), "failed")
			if !a.Probe.OK && a.Probe.Error != a.Problem {
				advise("%s", a.Probe.Error)
			}
		}
		if len(a.Owners) == 0 {
			advise("nobody is an owner; `%s` makes you one", channel.AddCommand(a.Channel, a.Account))
		}
		if a.Requests > 0 {
			advise("%d waiting to be let in; `chela pairing list` shows who", a.Requests)
		}
		t.row(a.Channel, a.Account, a.State, cmp.Or(strings.Join(a.Owners, ", "), "none"), probe)
	}
	if !s.Gateway {
		advice.WriteString("No gateway is running, so nobody is answered. " + startGateway)
	}
	return t.String() + pick(advice.Len() > 0, "\n", "") + advice.String()
}

// ChannelAdded says how far an account's set-up has come.
func ChannelAdded(r channels.Result) string {
	switch {
	case r.Answered:
		return "The assistant has answered you there.\n"
	case len(r.Owners) == 0:
		return fmt.Sprintf("The account is set up, but nobody is its owner yet. To become one, run `%s` at a terminal, or `%[1]s --wait 5m`.\n",
			channel.AddCommand(r.Channel, r.Account))
	}
	return "The account is set up. Its owners: " + strings.Join(r.Owners, ", ") + ".\n"
}

// AfterChannel says what is left to do once an account is set up.
func AfterChannel(r channels.Result) string {
	return pick(r.Gateway, "", NeedsGateway)
}
