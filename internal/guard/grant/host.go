package grant

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/chela-agent/chela/internal/guard/address"
)

// ParseHost returns the grant of a host as an owner types it: a name or an address with an optional port, a URL, or *.domain.
func ParseHost(text string) (Grant, error) {
	authority := text
	if _, rest, isURL := strings.Cut(text, "://"); isURL {
		authority, _, _ = strings.Cut(rest, "/")
	}
	name, port := splitHost(authority)
	domain, isWildcard := strings.CutPrefix(name, "*.")
	_, notAddress := netip.ParseAddr(name)
	number, notNumber := strconv.ParseUint(port, 10, 16)
	switch {
	case notAddress != nil && (slices.Contains(strings.Split(domain, "."), "") ||
		strings.Trim(domain, "abcdefghijklmnopqrstuvwxyz0123456789.-_") != ""):
		return Grant{}, fmt.Errorf("%q is not a host; one looks like api.example.com, nas.lan:5000 or *.example.com", text)
	case port != "" && (notNumber != nil || number == 0):
		return Grant{}, fmt.Errorf("%q has no valid port; a port is from 1 to 65535", text)
	case isWildcard && address.IsLocal(domain):
		return Grant{}, fmt.Errorf("%q is too wide; a wildcard needs a public domain, such as *.example.com", text)
	}
	g := Grant{Kind: Host, Target: name, Local: address.IsLocal(name)}
	if port != "" {
		g.Target = net.JoinHostPort(name, strconv.FormatUint(number, 10))
	}
	return g, nil
}
