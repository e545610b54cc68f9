// Package clawhubtest is a ClawHub registry on loopback, which refuses what the real one does.
package clawhubtest

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
)

// A Release is one version of a skill. The latest one's verdict is the skill's.
type Release struct {
	Owner, Slug, Version string
	Zip                  []byte
	// Verdict is "", "review", "suspicious", "malicious" or "pending".
	Verdict string
	// GitHubPath, if set, makes Version a commit and Zip a repository that another server holds.
	GitHubPath string
}

// A Server is the registry.
type Server struct {
	URL    string
	github string
	close  []func()

	mu       sync.Mutex
	releases []Release
}

// Start returns an empty registry.
func Start() *Server {
	s, mux := &Server{}, http.NewServeMux()
	mux.HandleFunc("GET /api/v1/search", s.search)
	mux.HandleFunc("GET /api/v1/skills/{slug}", s.listing)
	mux.HandleFunc("GET /api/v1/skills/{slug}/versions/{version}", s.version)
	mux.HandleFunc("GET /api/v1/download", s.download)
	registry, github := httptest.NewServer(mux), httptest.NewServer(http.HandlerFunc(s.zipball))
	s.URL, s.github, s.close = registry.URL, github.URL, []func(){registry.Close, github.Close}
	return s
}

// Close stops the registry.
func (s *Server) Close() {
	for _, stop := range s.close {
		stop()
	}
}

// Publish makes a release its skill's latest.
func (s *Server) Publish(r Release) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r.Owner = cmp.Or(r.Owner, "ada")
	s.releases = slices.Insert(s.releases, 0, r)
}

// find returns the releases that match, the latest first.
func (s *Server) find(matches func(Release) bool) []Release {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.releases), func(r Release) bool { return !matches(r) })
}

type object = map[string]any

func answer(w http.ResponseWriter, status int, value object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // the client has gone
}

func (s *Server) search(w http.ResponseWriter, r *http.Request) {
	query, results, seen := r.FormValue("q"), []object{}, map[string]bool{}
	for _, found := range s.find(func(r Release) bool { return query != "" && strings.Contains(r.Slug, query) }) {
		if key := found.Owner + "/" + found.Slug; !seen[key] {
			seen[key] = true
			results = append(results, object{
				"score": 0.5, "slug": found.Slug, "displayName": found.Slug, "summary": "About\n" + found.Slug,
				"version": found.Version, "ownerHandle": found.Owner,
			})
		}
	}
	answer(w, http.StatusOK, object{"results": results})
}

// skill returns one skill's releases, or else answers the request.
func (s *Server) skill(w http.ResponseWriter, r *http.Request, slug string) []Release {
	owner := r.FormValue("ownerHandle")
	found := s.find(func(r Release) bool { return r.Slug == strings.ToLower(slug) && (owner == "" || r.Owner == owner) })
	publishers := slices.CompactFunc(slices.Clone(found), func(a, b Release) bool { return a.Owner == b.Owner })
	switch len(publishers) {
	case 0:
		http.Error(w, "Skill not found", http.StatusNotFound)
	case 1:
		return found
	default:
		var matches []object
		for _, p := range publishers {
			matches = append(matches, object{"ref": "@" + p.Owner + "/" + slug})
		}
		answer(w, http.StatusConflict, object{"code": "AMBIGUOUS_SKILL_SLUG", "matches": matches})
	}
	return nil
}

func (s *Server) listing(w http.ResponseWriter, r *http.Request) {
	found := s.skill(w, r, r.PathValue("slug"))
	if found == nil {
		return
	}
	latest := found[0]
	listing := object{
		"skill": object{"slug": latest.Slug, "displayName": latest.Slug, "summary": "About " + latest.Slug},
		"owner": object{"handle": latest.Owner}, "latestVersion": nil, "moderation": nil,
	}
	if latest.GitHubPath == "" {
		listing["latestVersion"] = object{"version": latest.Version, "changelog": ""}
	}
	if latest.Verdict != "" {
		listing["moderation"] = object{
			"isSuspicious": latest.Verdict == "suspicious", "isMalwareBlocked": latest.Verdict == "malicious", "summary": nil,
		}
	}
	if latest.Verdict == "review" {
		listing["moderation"] = object{
			"isSuspicious": false, "isMalwareBlocked": false, "verdict": "clean",
			"reasonCodes": []string{"review.llm_review"}, "summary": "Review: review.llm_review",
		}
	}
	answer(w, http.StatusOK, listing)
}

func (s *Server) version(w http.ResponseWriter, r *http.Request) {
	found := s.skill(w, r, r.PathValue("slug"))
	if found == nil {
		return
	}
	i := slices.IndexFunc(found, func(release Release) bool { return release.Version == r.PathValue("version") })
	if i < 0 {
		http.Error(w, "Version not found", http.StatusNotFound)
		return
	}
	status := cmp.Or(strings.Replace(found[i].Verdict, "review", "suspicious", 1), "clean")
	scanners := object{"vt": nil, "llm": object{"summary": "Version " + found[i].Version + " looks\n" + status + "."}}
	answer(w, http.StatusOK, object{"version": object{"security": object{"status": status, "scanners": scanners}}})
}

func (s *Server) download(w http.ResponseWriter, r *http.Request) {
	found := s.skill(w, r, r.FormValue("slug"))
	if found == nil {
		return
	}
	latest, version := found[0], r.FormValue("version")
	i := slices.IndexFunc(found, func(r Release) bool { return version == "" || r.Version == version && r.GitHubPath == "" })
	switch {
	case i < 0:
		http.Error(w, "Version not found", http.StatusNotFound)
	case latest.Verdict == "malicious":
		http.Error(w, "Blocked", http.StatusForbidden)
	case latest.Verdict == "pending":
		http.Error(w, "A review is pending", http.StatusLocked)
	case found[i].GitHubPath != "":
		answer(w, http.StatusOK, object{
			"sourceRef": "public-github", "commit": latest.Version, "path": latest.GitHubPath, "archiveUrl": s.github + "/" + latest.Version,
		})
	default:
		w.Header().Set("Content-Type", "application/zip")
		_, _ = w.Write(found[i].Zip) // the client has gone
	}
}

func (s *Server) zipball(w http.ResponseWriter, r *http.Request) {
	found := s.find(func(release Release) bool { return "/"+release.Version == r.URL.Path })
	if r.Header.Get("Authorization") != "" || len(found) == 0 {
		http.Error(w, "Bad credentials, or no such commit", http.StatusUnauthorized)
		return
	}
	_, _ = w.Write(found[0].Zip) // the client has gone
}

// A File goes into an archive. With no Mode it has none, as in the registry's own.
type File struct {
	Name, Text string
	Mode       fs.FileMode
}

// Zip returns an archive of the files, however they are named.
func Zip(files ...File) []byte {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, f := range files {
		header := &zip.FileHeader{Name: f.Name, Method: zip.Deflate}
		if f.Mode != 0 {
			header.SetMode(f.Mode)
		}
		w, err := archive.CreateHeader(header)
		if err != nil {
			panic(err)
		}
		fmt.Fprint(w, f.Text)
	}
	if err := archive.Close(); err != nil {
		panic(err)
	}
	return out.Bytes()
}
