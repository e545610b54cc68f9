package onboard

import (
	"fmt"
	"strings"
	"time"
)

// FindZone returns the time zone that a person means by an IANA name, or by the city in one, in any letter case.
func FindZone(answer string) (*time.Location, error) {
	given := strings.Join(strings.Fields(answer), "_")
	names := []string{capitalise(given), given} // A file system that ignores case would accept any spelling, so the usual one comes first.
	for region := range strings.FieldsSeq("Europe America Asia Africa Australia Pacific Atlantic Indian America/Argentina") {
		names = append(names, region+"/"+capitalise(given), region+"/"+given)
	}
	if strings.EqualFold(given, "UTC") {
		return time.UTC, nil
	}
	for _, name := range names {
		// A name without a region, such as EST, may have no summer time. The sign in Etc/GMT+2 is the opposite of what people mean.
		if !strings.Contains(name, "/") || strings.HasPrefix(name, "Etc/") && name != given {
			continue
		}
		if zone, err := time.LoadLocation(name); err == nil {
			return zone, nil
		}
	}
	return nil, fmt.Errorf("%.60q is no time zone that I know; give one such as Europe/Berlin, or its city, such as New York", answer)
}

// capitalise gives each word of a zone's name a capital.
func capitalise(name string) string {
	letters := []byte(strings.ToLower(name))
	for i, c := range letters {
		if 'a' <= c && c <= 'z' && (i == 0 || strings.IndexByte("/_-", letters[i-1]) >= 0) {
			letters[i] = c - 'a' + 'A'
		}
	}
	return string(letters)
}
