// Package clawhub reads the ClawHub registry of skills, through version 1 of its API.
package clawhub

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"strconv"
	"strings"
)

// defaultURL is the public registry.
const defaultURL = "https://clawhub.ai"

// A Client talks to one registry.
type Client struct {
	URL   string
	token string
}

// New returns the client that CLAWHUB_URL and CLAWHUB_TOKEN describe.
func New(getenv func(string) string) Client {
	address := cmp.Or(getenv("CLAWHUB_URL"), getenv("CLAWHUB_REGISTRY"), defaultURL)
	return Client{URL: strings.TrimRight(strings.TrimSpace(address), "/"), token: strings.TrimSpace(getenv("CLAWHUB_TOKEN"))}
}

// IsPublic reports whether address is the public registry, under its present name or an earlier one.
func IsPublic(address string) bool {
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	switch strings.TrimPrefix(strings.TrimPrefix(u.Host, "www."), "auth.") {
	case "clawhub.ai", "clawhub.com", "clawdhub.com":
		return true
	}
	return false
}

// A Match is a result of a search.
type Match struct {
	Slug        string  `json:"slug"`
	Owner       string  `json:"ownerHandle,omitempty"`
	DisplayName string  `json:"displayName"`
	Summary     string  `json:"summary"`
	Version     string  `json:"version,omitempty"`
	Score       float64 `json:"score"`
}

// Search returns the skills that match, best first.
func (c Client) Search(ctx context.Context, query string, limit int) ([]Match, error) {
	var answer struct {
		Results []struct {
			Match
			Source string
		}
	}
	err := c.getJSON(ctx, "search", url.Values{"q": {query}, "limit": {strconv.Itoa(limit)}}, &answer)
	matches := []Match{}
	for _, result := range answer.Results {
		if result.Source != "skills-sh" { // That is another catalog, whose slug would mean a different skill here.
			matches = append(matches, result.Match)
		}
	}
	return matches, err
}

// A Listing is the registry's page about a skill.
type Listing struct {
	// Latest has no Version for a skill that is kept on GitHub.
	Latest struct {
		Version string `json:"version"`
	} `json:"latestVersion"`
	Owner struct {
		Handle string `json:"handle"`
	} `json:"owner"`
	Moderation Moderation `json:"moderation"`
}

// Listing looks a skill up.
func (c Client) Listing(ctx context.Context, ref Ref) (listing Listing, err error) {
	err = c.getJSON(ctx, "skills/"+url.PathEscape(ref.Slug), ownedBy(ref), &listing)
	return listing, err
}

// An Archive is a zip file with one version of a skill.
type Archive struct {
	Zip     []byte
	Version string
	// Repository says that this is a whole repository inside one top folder, with the skill at Path below that.
	Repository bool
	Path       string
}

// Download gets a version or, given none, what the registry points to on GitHub.
func (c Client) Download(ctx context.Context, ref Ref, version string) (Archive, error) {
	query := ownedBy(ref)
	query.Set("slug", ref.Slug)
	if version != "" {
		query.Set("version", version)
	}
	body, err := c.get(ctx, c.endpoint("download", query), maxArchiveBytes)
	var handoff struct{ Commit, Path, ArchiveURL string }
	if err != nil || json.Unmarshal(body, &handoff) != nil {
		return Archive{Zip: body, Version: version}, err
	}
	if handoff.ArchiveURL == "" {
		return Archive{}, errors.New("ClawHub sent no archive")
	}
	body, err = c.get(ctx, handoff.ArchiveURL, maxArchiveBytes)
	return Archive{Zip: body, Version: handoff.Commit, Repository: true, Path: handoff.Path}, err
}

func ownedBy(ref Ref) url.Values {
	if ref.Owner == "" {
		return url.Values{}
	}
	return url.Values{"ownerHandle": {ref.Owner}}
}
