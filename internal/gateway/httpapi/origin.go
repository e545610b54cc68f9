package httpapi

import (
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// sameOrigin refuses another site's requests: those that it sends from its own
// origin, and those to a name of its own that it has pointed at this machine.
func (s *server) sameOrigin(next http.Handler) http.Handler {
	return s.handle(func(w http.ResponseWriter, r *http.Request) error {
		cfg := s.Gateway.Config()
		settings, err := cfg.Gateway.ControlUI.Get()
		if err != nil && s.faultyOrigins.Swap(cfg) != cfg {
			s.Log.Error("the page allows no other origin", "error", err)
		}
		if err := checkOrigin(r, settings.AllowedOrigins); err != nil {
			return err
		}
		s.Page.Protect(w.Header())
		next.ServeHTTP(w, r)
		return nil
	})
}

func checkOrigin(r *http.Request, allowed []string) error {
	const key = "gateway.controlUi.allowedOrigins"
	listed := func(origin string) bool {
		return slices.ContainsFunc(allowed, func(o string) bool { return strings.EqualFold(strings.TrimSuffix(o, "/"), origin) })
	}
	own, origin := []string{"http://" + r.Host, "https://" + r.Host}, r.Header.Get("Origin")
	switch {
	case !isDirect(r.Host) && !slices.ContainsFunc(own, listed):
		return Refuse(http.StatusForbidden, "unknown_host", "to use the page at %.80q, add its origin to %s", r.Host, key)
	case origin != "" && !slices.Contains(own, origin) && !listed(origin):
		return Refuse(http.StatusForbidden, "unknown_origin", "to use the page from %.80q, add that to %s", origin, key)
	}
	return nil
}

// isDirect reports whether a host is one that no name server can point elsewhere.
func isDirect(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	_, err := netip.ParseAddr(name)
	return err == nil || name == "localhost"
}
