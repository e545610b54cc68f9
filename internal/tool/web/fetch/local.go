package fetch

import (
	"fmt"
	"net"
	"net/netip"
	"slices"

	"github.com/chela-agent/chela/internal/guard/address"
	"github.com/chela-agent/chela/internal/guard/netgate"
	"github.com/chela-agent/chela/internal/guard/policy"
)

// Local says what a fetch may reach on the user's own machine and network, beyond what the config allows.
type Local struct {
	// Granted are the destinations that the owner has allowed.
	Granted []netgate.Destination
	// IsGatewayPort reports whether a port of this machine is the gateway's, which no grant opens.
	IsGatewayPort func(port uint16) bool
}

// A NotGranted is the error for a destination that a grant would open. Nothing was sent to it.
type NotGranted struct{ To netgate.Destination }

func (e NotGranted) Error() string {
	return e.To.String() + " is on the owner's own network, and is fetched only with their permission"
}

// checkName judges a destination that the guard refuses by its spelling. It returns nil if a grant has opened it.
func (l *Local) checkName(to netgate.Destination, refusal error) error {
	addr, err := netip.ParseAddr(to.Host)
	switch {
	case to.Host == address.Localhost:
		return l.checkAddress(to, loopback(), refusal)
	case err == nil:
		return l.checkAddress(to, addr, refusal)
	case address.MayBeMetadata(to.Host):
		return refusal
	}
	return l.require(to)
}

// checkAddress is the same for an address that a destination has led to.
func (l *Local) checkAddress(to netgate.Destination, addr netip.Addr, refusal error) error {
	if to.Host == address.Localhost && addr.Unmap().IsUnspecified() { // Servers print 0.0.0.0 as their address, and it reaches the loopback.
		addr = loopback()
	}
	switch {
	case !address.IsOwn(addr):
		return refusal
	case l.IsGatewayPort(to.Port) && isThisMachine(addr):
		return policy.Refusal(fmt.Sprintf("%.100s is refused, as it is the gateway's own port", to))
	case to.Covers(addr):
		return l.require(to)
	}
	return l.require(to.LeadingTo(addr))
}

func (l *Local) require(to netgate.Destination) error {
	if !slices.Contains(l.Granted, to) {
		return NotGranted{to}
	}
	return nil
}

func loopback() netip.Addr { return netip.AddrFrom4([4]byte{127, 0, 0, 1}) }

func isThisMachine(addr netip.Addr) bool {
	own, err := net.InterfaceAddrs()
	return err != nil || addr.Unmap().IsLoopback() || slices.ContainsFunc(own, func(a net.Addr) bool {
		network, ok := a.(*net.IPNet)
		return ok && network.IP.Equal(addr.AsSlice())
	})
}
