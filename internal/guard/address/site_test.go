package address_test

import (
	"testing"

	"github.com/chela-agent/chela/internal/guard/address"
)

func TestSite(t *testing.T) {
	for host, want := range map[string]string{
		"mail.example.com": "example.com", "a.b.example.co.uk": "example.co.uk",
		"localhost": "localhost", "192.0.2.7": "192.0.2.7", "2001:db8::1": "2001:db8::1", "": "",
	} {
		if got := address.Site(host); got != want {
			t.Errorf("Site(%q) = %q, want %q", host, got, want)
		}
	}
}
