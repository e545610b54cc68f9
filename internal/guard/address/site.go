package address

import "golang.org/x/net/publicsuffix"

// Site returns the part of a host's name that one owner has registered, or the whole if there is none, as for an IP address.
func Site(host string) string {
	site, err := publicsuffix.EffectiveTLDPlusOne(host)
	if err != nil {
		return host
	}
	return site
}
