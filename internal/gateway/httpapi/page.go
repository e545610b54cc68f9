package httpapi

import (
	"context"
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/agent/workspaces"
	"github.com/chela-agent/chela/internal/gateway/notice"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/ui/dashboard"
	"github.com/chela-agent/chela/internal/ui/report"
)

// mountPage adds the page's files, which are public, and the routes that it shares with the command line.
func (s *server) mountPage(mux *http.ServeMux) {
	data := http.NewServeMux()
	data.Handle("POST "+turnPath, s.handle(s.bounded(s.turn)))
	data.Handle("POST "+approvalPath, s.handle(s.approve))
	data.Handle("POST /chela/overview", serve(s, dashboard.ShowOverview))
	data.Handle("POST /chela/context", serve(s, dashboard.ShowContext))
	data.Handle("POST /chela/file", serve(s, dashboard.OpenFile))
	data.Handle("POST /chela/save", serve(s, dashboard.SaveFile))
	data.Handle("POST /chela/cost", serve(s, dashboard.ShowCost))
	data.Handle("POST /chela/transcript", serve(s, dashboard.ShowTranscript))
	data.Handle("POST /chela/health", serve(s, s.health))
	data.Handle("POST /chela/pair", serve(s, dashboard.Pair))
	data.Handle("POST /chela/notices", serve(s, listNotices))
	data.Handle("POST /chela/seen", serve(s, markSeen))
	data.Handle("/", s.handle(notFound))

	for pattern, h := range map[string]http.Handler{
		"GET /{$}":           dashboard.Files(),
		"GET /page/{file}":   dashboard.Files(),
		"POST " + linkPath:   s.only(s.door.admits, s.handle(s.makeLink)),
		"POST " + signInPath: s.only(s.maySignIn, s.handle(s.signIn)),
		"/chela/":            s.only(s.door.admitsToPage, data),
	} {
		mux.Handle(pattern, s.ownSite(h))
	}
}

func (s *server) health(ctx context.Context, rt *agent.Runtime, addr agent.Address) (dashboard.Health, error) {
	var channels []report.Channel
	for _, c := range s.Channels() {
		channels = append(channels, report.Channel(c))
	}
	return dashboard.ShowHealth(ctx, rt, addr, channels)
}

func listNotices(ctx context.Context, rt *agent.Runtime, _ struct{}) ([]store.Notice, error) {
	notices, err := notice.Waiting(ctx, rt)
	return append([]store.Notice{}, notices...), err
}

func markSeen(ctx context.Context, rt *agent.Runtime, n store.Notice) (struct{}, error) {
	return struct{}{}, notice.MarkSeen(ctx, rt, n.ID)
}

// serve answers with what one of the page's functions makes of the request's JSON.
func serve[Query, Result any](s *server, work func(context.Context, *agent.Runtime, Query) (Result, error)) http.Handler {
	return s.handle(func(w http.ResponseWriter, r *http.Request) error {
		var query Query
		if err := readJSON(w, r, &query); err != nil {
			return err
		}
		rt, release := s.Borrow()
		defer release()
		result, err := work(r.Context(), rt, query)
		switch {
		case errors.Is(err, workspaces.ErrChanged):
			return refuse(http.StatusConflict, "changed", "%v", err)
		case err != nil:
			return refuse(http.StatusUnprocessableEntity, "failed", "%v", err)
		}
		writeJSON(w, http.StatusOK, result)
		return nil
	})
}

// ownSite refuses another site's requests: those that it sends from its own
// origin, and those to a name of its own that it has pointed at this machine.
func (s *server) ownSite(next http.Handler) http.Handler {
	return s.handle(func(w http.ResponseWriter, r *http.Request) error {
		var settings struct {
			Origins []string `key:"allowedOrigins"`
		}
		if err := s.Config().Section("gateway.controlUi", &settings); err != nil {
			s.Log.Error("the page allows no other origin", "error", err)
		}
		listed := func(origin string) bool {
			return slices.ContainsFunc(settings.Origins, func(o string) bool { return strings.EqualFold(strings.TrimSuffix(o, "/"), origin) })
		}
		own := []string{"http://" + r.Host, "https://" + r.Host}
		if !isDirect(r.Host) && !slices.ContainsFunc(own, listed) {
			return refuse(http.StatusForbidden, "unknown_host", "to use the page at %.80q, add its origin to gateway.controlUi.allowedOrigins", r.Host)
		}
		if origin := r.Header.Get("Origin"); origin != "" && !slices.Contains(own, origin) && !listed(origin) {
			return refuse(http.StatusForbidden, "unknown_origin", "to use the page from %.80q, add that to gateway.controlUi.allowedOrigins", origin)
		}
		dashboard.Protect(w.Header())
		next.ServeHTTP(w, r)
		return nil
	})
}

// isDirect reports whether a host is one that no name server can point elsewhere.
func isDirect(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	_, err := netip.ParseAddr(name)
	return err == nil || name == "localhost"
}
