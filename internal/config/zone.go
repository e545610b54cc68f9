package config

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// A zoneCache reads each zone's file once for a config, however often its agents are resolved. It is safe for concurrent use.
type zoneCache struct {
	byName sync.Map // of *time.Location
}

// named returns nil unless name is an IANA zone.
func (z *zoneCache) named(name string) *time.Location {
	if name == "" || name == "Local" { // LoadLocation would accept both.
		return nil
	}
	zone, known := z.byName.Load(name)
	if !known {
		loaded, _ := time.LoadLocation(name)
		zone, _ = z.byName.LoadOrStore(name, loaded)
	}
	return zone.(*time.Location)
}

// host names the zone that tz, the TZ variable, or else /etc/localtime
// selects. Go's own time.Local has no name.
func (z *zoneCache) host(tz string) (*time.Location, string) {
	name := cmp.Or(strings.TrimPrefix(tz, ":"), "/etc/localtime")
	if filepath.IsAbs(name) && !strings.Contains(name, "zoneinfo/") {
		name, _ = os.Readlink(name)
	}
	if _, inDatabase, found := strings.Cut(name, "zoneinfo/"); found {
		name = strings.TrimPrefix(inDatabase, "posix/")
	}
	if zone := z.named(name); zone != nil {
		return zone, name
	}
	return time.Local, ""
}
