package fetch

import (
	"errors"
	"net/netip"
	"net/url"
	"testing"

	"github.com/chela-agent/chela/internal/guard/netgate"
)

// The checks are called directly, so nothing is looked up or dialled.
func TestWhatAGrantCanOpen(t *testing.T) {
	const refused, passes = "refused", "passes"
	viaName := netgate.DestinationOf("wiki.example.com", 80).LeadingTo(netip.MustParseAddr("10.0.0.7"))
	g := guarded{local: &Local{
		Granted: []netgate.Destination{
			netgate.DestinationOf("nas.lan", 80), netgate.DestinationOf("nas.lan", 18789), netgate.DestinationOf("localhost", 8000), viaName,
		},
		IsGatewayPort: func(port uint16) bool { return port == 18789 },
	}}
	for _, c := range []struct{ address, leadsTo, want string }{
		{"http://127.0.0.1:3000", "", "localhost:3000"},
		{"http://[::ffff:10.0.0.7]", "", "10.0.0.7:80"},
		{"http://100.101.102.103", "", "100.101.102.103:80"},
		{"https://nas.lan", "", "nas.lan:443"},
		{"http://NAS.lan.", "10.0.0.7", passes},
		{"http://nas.lan", "127.0.0.1", "localhost:80"},
		{"http://wiki.example.com", "10.0.0.7", passes},
		{"http://wiki.example.com", "10.0.0.8", "10.0.0.8:80"},
		{"http://other.example.com", "10.0.0.7", "10.0.0.7:80"},
		{"http://0.0.0.0:8000", "0.0.0.0", passes},

		{"http://blocked.example.com:8000", "0.0.0.0", refused},
		{"http://0.0.0.0:18789", "", refused},
		{"http://169.254.169.254", "", refused},
		{"http://100.100.100.200", "", refused},
		{"http://[fd00:ec2::254]", "", refused},
		{"http://metadata.google.internal", "", refused},
		{"http://nas.lan", "169.254.169.254", refused},
		{"http://nas.lan", "64:ff9b::6464:64c8", refused},
		{"http://224.0.0.1", "", refused},
		{"http://localhost:18789", "", refused},
		{"http://nas.lan:18789", "127.0.0.2", refused},
	} {
		u, err := url.Parse(c.address)
		if err != nil {
			t.Fatal(err)
		}
		if _, err = g.checkSpelling(u); err == nil && c.leadsTo != "" {
			err = g.checkAddress(u, netip.MustParseAddr(c.leadsTo))
		}
		got := passes
		if lacking, ok := errors.AsType[NotGranted](err); ok {
			got = lacking.To.String()
		} else if isRefusal(err) {
			got = refused
		}
		if got != c.want {
			t.Errorf("%s at %q: got %s (%v), want %s", c.address, c.leadsTo, got, err, c.want)
		}
	}
}
