// Package address tells the public internet from the user's own machine and network, for web_fetch and the network gate.
package address

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/guard/policy"
)

// A Guard says which hosts may be fetched. The zero value allows public addresses only.
type Guard config.SSRFPolicy

const (
	guardKey = "tools.web.fetch.ssrfPolicy"

	loopback     = "a loopback"
	private      = "a private"
	carrierNAT   = "a carrier-grade NAT"
	benchmarking = "a benchmarking"
	uniqueLocal  = "a unique local"
)

// CheckName refuses a blocked host. It needs no look-up, so it comes first.
func (g Guard) CheckName(host string) error {
	if Listed(g.Blocked, host) {
		return policy.Refusal(fmt.Sprintf("%.100s is refused by %s.blockedHostnames", host, guardKey))
	}
	return nil
}

// CheckAddress judges an address that host has led to.
func (g Guard) CheckAddress(host string, addr netip.Addr) error {
	kind := specialUse(addr)
	if kind == "" || kind == benchmarking && g.AllowBenchmark || kind == uniqueLocal && g.AllowUniqueLocal {
		return nil
	}
	return g.refuse(host, fmt.Sprintf("%s is %s address", addr, kind))
}

// CheckUnresolved judges a host that a proxy will look up, as far as its spelling tells.
func (g Guard) CheckUnresolved(host string) error {
	if addr, err := netip.ParseAddr(canonical(host)); err == nil {
		return g.CheckAddress(host, addr)
	}
	if IsLocal(host) {
		return g.refuse(host, "it is not a public name")
	}
	return nil
}

// Localhost is the one name that [Normal] has for this machine's loopback.
const Localhost = "localhost"

// Normal returns the one spelling that a host has, whichever it was given by.
func Normal(host string) string {
	host = canonical(host)
	if addr, err := netip.ParseAddr(host); err == nil {
		host = addr.Unmap().String()
	}
	if slices.Contains([]string{"127.0.0.1", "::1", "0.0.0.0", "::"}, host) || strings.HasSuffix(host, "."+Localhost) {
		return Localhost
	}
	return host
}

// IsLocal reports whether a name or an address shows by itself that it is not on the public internet.
func IsLocal(host string) bool {
	name := canonical(host)
	if addr, err := netip.ParseAddr(name); err == nil {
		return specialUse(addr) != ""
	}
	// No top-level domain starts with a digit, but 127.1 and 0x7f.0.0.0x1 are addresses to many resolvers.
	last := name[strings.LastIndexByte(name, '.')+1:]
	domains := []string{".localhost", ".localdomain", ".local", ".internal", ".lan", ".home", ".home.arpa", ".ts.net"}
	inDomain := slices.ContainsFunc(domains, func(domain string) bool { return strings.HasSuffix(name, domain) })
	return last == name || last == "" || last[0] <= '9' || inDomain
}

// IsOwn reports whether an address is one that the user's own machines and networks have.
func IsOwn(addr netip.Addr) bool {
	return slices.Contains([]string{loopback, private, uniqueLocal, carrierNAT}, specialUse(addr)) && !MayBeMetadata(addr.String())
}

// MayBeMetadata reports whether a name or an address may be that of a cloud's metadata service, which hands out the machine's
// credentials. Most of those addresses are link-local.
func MayBeMetadata(host string) bool {
	addr, err := netip.ParseAddr(host)
	if err != nil {
		return slices.Contains([]string{"metadata", "metadata.google.internal", "instance-data"}, canonical(host))
	}
	addr = embeddedIPv4(addr.WithZone("").Unmap())
	others := []string{"100.100.100.200", "fd00:ec2::254", "fd00:ec2::23", "fd20:ce::254"} // Alibaba's, Amazon's two, and Google's
	return addr.IsLinkLocalUnicast() || slices.Contains(others, addr.String())
}

// refuse returns the refusal of a host that is not public, or nil if the config allows it.
func (g Guard) refuse(host, why string) error {
	if g.AllowPrivate || Listed(g.Allowed, host) {
		return nil
	}
	return policy.Refusal(fmt.Sprintf("%.100s is refused: %s, and only public ones are fetched; "+
		"the owner can list the host in %s.allowedHostnames", host, why, guardKey))
}

// Listed reports whether a pattern matches a host: its whole name, or "*.example.com" for any name under that one.
func Listed(patterns []string, host string) bool {
	host = canonical(host)
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		suffix, wild := strings.CutPrefix(canonical(pattern), "*")
		return host == suffix || wild && strings.HasSuffix(host, suffix)
	})
}

func canonical(host string) string { return strings.ToLower(strings.Trim(host, "[].")) }

// specialUse names the kind of an address that is not on the public internet, or returns "".
func specialUse(addr netip.Addr) string {
	addr = embeddedIPv4(addr.WithZone("").Unmap())
	in := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(p string) bool { return netip.MustParsePrefix(p).Contains(addr) })
	}
	switch {
	case addr.IsLoopback():
		return loopback
	case addr.IsMulticast():
		return "a multicast"
	case addr.IsLinkLocalUnicast():
		return "a link-local"
	case addr.IsPrivate() && addr.Is6():
		return uniqueLocal
	case addr.IsPrivate():
		return private
	case in("100.64.0.0/10"):
		return carrierNAT
	case in("198.18.0.0/15"):
		return benchmarking
	case in("0.0.0.0/8", "192.0.0.0/24", "192.0.2.0/24", "192.88.99.0/24", "198.51.100.0/24", "203.0.113.0/24", "240.0.0.0/4"),
		in("168.63.129.16/32"),                        // Azure's host agent
		in("2001::/23", "2001:db8::/32", "3fff::/20"), // the first holds Teredo
		!addr.Is4() && !in("2000::/3"):
		return "a reserved"
	}
	return ""
}

// embeddedIPv4 returns the IPv4 address that a translator or tunnel would deliver addr to, or else addr.
func embeddedIPv4(addr netip.Addr) netip.Addr {
	b := addr.As16()
	isatap := b[8]&^2 == 0 && b[9] == 0 && b[10] == 0x5e && b[11] == 0xfe && b[0]&0xe0 == 0x20
	switch {
	case netip.MustParsePrefix("2002::/16").Contains(addr): // 6to4
		return netip.AddrFrom4([4]byte(b[2:6]))
	case netip.MustParsePrefix("64:ff9b::/96").Contains(addr), isatap: // the first is NAT64
		return netip.AddrFrom4([4]byte(b[12:]))
	}
	return addr
}
