package onboard

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// bigCities has a line for each zone, with the capitals and large cities in it that are not found by a zone's name.
const bigCities = `America/New_York washington boston philadelphia atlanta miami
America/Chicago houston dallas austin minneapolis
America/Los_Angeles san_francisco seattle san_diego las_vegas
America/Toronto ottawa montreal
America/Edmonton calgary
America/Sao_Paulo rio_de_janeiro brasilia
America/Port_of_Spain port_of_spain
America/Port-au-Prince port-au-prince
Europe/London manchester edinburgh glasgow
Europe/Berlin munich hamburg frankfurt cologne
Europe/Paris lyon marseille
Europe/Madrid barcelona
Europe/Rome milan naples
Europe/Zurich geneva bern
Europe/Warsaw krakow
Europe/Moscow saint_petersburg
Europe/Istanbul ankara
Africa/Johannesburg cape_town pretoria
Africa/Lagos abuja
Africa/Dar_es_Salaam dar_es_salaam
Asia/Jerusalem tel_aviv
Asia/Dubai abu_dhabi
Asia/Karachi lahore islamabad
Asia/Kolkata delhi new_delhi mumbai bangalore bengaluru chennai
Asia/Ho_Chi_Minh hanoi ho_chi_minh_city
Asia/Shanghai beijing shenzhen guangzhou hangzhou chengdu wuhan
Asia/Tokyo osaka kyoto
Asia/Seoul busan
Pacific/Auckland wellington`

// FindZone returns the time zone that a person means by an IANA name or by a big city, in any letter case and with or without accents.
func FindZone(answer string) (*time.Location, error) {
	plain := strings.Map(dropAccent, norm.NFD.String(answer))
	given := strings.Join(strings.Fields(plain), "_")
	for line := range strings.Lines(bigCities) {
		if words := strings.Fields(line); slices.Contains(words[1:], strings.ToLower(given)) {
			return time.LoadLocation(words[0])
		}
	}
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
	return nil, fmt.Errorf("%.60q is no time zone that I know; give one such as Europe/Berlin, or a bigger city with your time", answer)
}

func dropAccent(r rune) rune {
	if unicode.Is(unicode.Mn, r) {
		return -1
	}
	return r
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
