package config

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// loadZone returns nil unless name is an IANA zone.
func loadZone(name string) *time.Location {
	if name == "" || name == "Local" { // LoadLocation would accept both.
		return nil
	}
	zone, _ := time.LoadLocation(name)
	return zone
}

// hostZone names the zone that tz, the TZ variable, or else /etc/localtime
// selects. Go's own time.Local has no name.
func hostZone(tz string) (*time.Location, string) {
	name := cmp.Or(strings.TrimPrefix(tz, ":"), "/etc/localtime")
	if filepath.IsAbs(name) && !strings.Contains(name, "zoneinfo/") {
		name, _ = os.Readlink(name)
	}
	if _, inDatabase, found := strings.Cut(name, "zoneinfo/"); found {
		name = strings.TrimPrefix(inDatabase, "posix/")
	}
	if zone := loadZone(name); zone != nil {
		return zone, name
	}
	return time.Local, ""
}

// A zoneCache reads each zone's file once, however many agents name it.
type zoneCache struct {
	tz     string // the TZ variable
	local  *time.Location
	byName map[string]*time.Location
}

// named returns nil unless name is an IANA zone.
func (z *zoneCache) named(name string) *time.Location {
	if z.byName == nil {
		z.byName = map[string]*time.Location{}
	}
	if z.byName[name] == nil {
		z.byName[name] = loadZone(name)
	}
	return z.byName[name]
}

func (z *zoneCache) host() *time.Location {
	if z.local == nil {
		z.local, _ = hostZone(z.tz)
	}
	return z.local
}
