package onboard_test

import (
	"testing"

	"github.com/chela-agent/chela/internal/setup/onboard"
)

func TestFindZone(t *testing.T) {
	for answer, want := range map[string]string{
		"Europe/Berlin": "Europe/Berlin", "europe/berlin": "Europe/Berlin", " new  york ": "America/New_York", "TOKYO": "Asia/Tokyo",
		"Dar es Salaam": "Africa/Dar_es_Salaam", "utc": "UTC", "San Francisco": "America/Los_Angeles", "mumbai": "Asia/Kolkata",
		"São Paulo": "America/Sao_Paulo", "Kraków": "Europe/Warsaw", "port of spain": "America/Port_of_Spain",
		"": "", "Local": "", "EST": "", "UTC+2": "", "Atlantis": "", "../../etc/passwd": "", "Europe": "", "Argentina": "",
	} {
		zone, err := onboard.FindZone(answer)
		if want == "" && err == nil || want != "" && (err != nil || zone.String() != want) {
			t.Errorf("%q gives %v, %v; want %q", answer, zone, err, want)
		}
	}
}
