package execenv

import (
	"cmp"
	"context"
	"net/url"
	"strconv"
	"strings"

	"github.com/chela-agent/chela/internal/base/process"
	"github.com/chela-agent/chela/internal/guard/grant"
	"github.com/chela-agent/chela/internal/guard/netgate"
	"github.com/chela-agent/chela/internal/guard/policy"
)

const (
	// maxQuestions keeps a command that tries many hosts from flooding the owner.
	maxQuestions = 5
	maxHostNotes = 5

	errNotAsked policy.Refusal = "it is not granted; to ask the owner for several hosts at once, run the command with access=[their names]"
)

// downloadHosts returns the hosts to which a well-known one sends its clients for the files themselves.
func downloadHosts(host string) []string {
	switch host {
	case "pypi.org":
		return []string{"files.pythonhosted.org"}
	case "index.crates.io":
		return []string{"static.crates.io"}
	case "proxy.golang.org":
		return []string{"sum.golang.org"}
	case "github.com":
		return []string{"codeload.github.com", "release-assets.githubusercontent.com"}
	}
	return nil
}

// grantsFor returns what to ask for so that a destination can be reached, or nothing if it is granted. A public host is asked for
// whole. One on the user's own network is asked for by its port, as each port there is another service.
func (m *monitor) grantsFor(ctx context.Context, to netgate.Destination) ([]grant.Grant, error) {
	missing, err := m.grants.Missing(ctx, exactGrant(to))
	if err != nil || len(missing) == 0 || to.Local {
		return missing, err
	}
	var needs []grant.Grant
	for _, host := range append([]string{to.Host}, downloadHosts(to.Host)...) {
		needs = append(needs, grant.Grant{Kind: grant.Host, Target: host})
	}
	return needs, nil
}

func exactGrant(to netgate.Destination) grant.Grant {
	return grant.Grant{Kind: grant.Host, Target: to.String(), Local: to.Local}
}

// hostNeeds returns the grants that the addresses lack. Those of the loopback wait
// for the connection, as only then is it known whether a contained server is meant.
func (m *monitor) hostNeeds(ctx context.Context, addresses []*url.URL) (needs []grant.Grant) {
	for _, address := range addresses {
		port, err := strconv.ParseUint(cmp.Or(address.Port(), map[string]string{"http": "80", "https": "443"}[address.Scheme]), 10, 16)
		_, invalid := grant.ParseHost(address.Hostname())
		to := netgate.DestinationOf(address.Hostname(), uint16(port))
		if err == nil && invalid == nil && to.Host != netgate.Localhost && !strings.Contains(to.Host, "*") {
			lacking, _ := m.grantsFor(ctx, to) // The gate meets the same error.
			needs = append(needs, lacking...)
		}
	}
	return needs
}

// allow is the gate's [netgate.Gate.Allow]. The connection waits while the owner is asked.
func (m *monitor) allow(ctx context.Context, to netgate.Destination) error {
	if held, err := m.grants.Has(ctx, exactGrant(to)); held || err != nil {
		return err
	}
	return m.whileAsking(ctx, func(ctx context.Context) error {
		needs, err := m.grantsFor(ctx, to) // The question before this one may have settled it.
		if err != nil || len(needs) == 0 {
			return err
		}
		if m.refused || m.questions == maxQuestions {
			return errNotAsked
		}
		m.questions++
		var reason string
		if to.Via != "" {
			reason = to.Via + " leads to this address"
		}
		err = m.require(ctx, needs, reason)
		if err != nil {
			m.refused = true
			m.note("%s was not reached: %v", to, err)
			return err
		}
		m.granted.Store(true)
		return nil
	})
}

// explainNetwork notes why connections failed, of which a program learns only an error number.
func (m *monitor) explainNetwork(status process.Status) {
	visits, failures := m.gate.Visits(), 0
	for _, visit := range visits {
		if visit.Err != nil && failures < maxHostNotes && !m.hasNote(visit.String()+" was not reached") {
			failures++
			m.note("%s was not reached: %v", visit.Destination, visit.Err)
		}
	}
	for _, port := range m.gate.Servers.Unforwarded(m.gate) {
		m.note("port %d is not free on the host, so only your commands can reach this server", port)
	}
	ended := status.State != process.Running
	if ended && !status.OK() && m.granted.Load() {
		m.note("the command waited while the owner granted a host; if it timed out meanwhile, run it again")
	}
	if ended && len(visits) == 0 && m.gate.Names.Used() && !m.hasNote(" was not reached") {
		m.note("in the container, names resolve to stand-in addresses and only TCP leaves; real DNS, ping and UDP need elevated=true")
	}
}
