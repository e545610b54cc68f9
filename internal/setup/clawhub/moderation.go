package clawhub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/base/whitespace"
)

// Moderation is the verdict of the registry's scans. In a [Listing], it is that on the latest version.
type Moderation struct {
	Suspicious bool `json:"isSuspicious"`
	Malware    bool `json:"isMalwareBlocked"`
	// Review says that a scan found something which a person should read before installing. It sets neither flag.
	Review  bool     `json:"-"`
	Reasons []string `json:"reasonCodes"`
	Summary string   `json:"summary"`
}

// Flag returns the verdict in words, or "" if there is nothing against the skill.
func (m Moderation) Flag() string {
	detail := ""
	if m.Summary != "" {
		detail = fmt.Sprintf(" (%.300s)", whitespace.Collapse(m.Summary))
	}
	switch {
	case m.Malware:
		return "ClawHub has blocked it as malware" + detail
	case m.Suspicious:
		return "ClawHub has flagged it as suspicious" + detail
	case m.Review:
		return "ClawHub's scan asks you to review it" + detail
	}
	return ""
}

// Verdict adds to a skill's listing what the scan of one version found. The version is "" for a skill that is kept on GitHub.
func (c Client) Verdict(ctx context.Context, ref Ref, listing Listing, version string) (Moderation, error) {
	m := listing.Moderation
	m.Review = version == listing.Latest.Version &&
		slices.ContainsFunc(m.Reasons, func(code string) bool { return strings.HasPrefix(code, "review.") })
	if version == "" || m.Malware {
		return m, nil
	}
	var answer struct {
		Version struct {
			Security struct {
				Status   string
				Scanners struct{ LLM struct{ Summary string } }
			}
		}
	}
	err := c.getJSON(ctx, "skills/"+url.PathEscape(ref.Slug)+"/versions/"+url.PathEscape(version), ownedBy(ref), &answer)
	if errors.Is(err, errNotFound) { // A mirror may keep no scans, and the download reports a version that does not exist.
		return m, nil
	}
	if scan := answer.Version.Security; scan.Status == "suspicious" || scan.Status == "malicious" {
		m.Review, m.Malware = true, scan.Status == "malicious"
		m.Summary = cmp.Or(scan.Scanners.LLM.Summary, m.Summary)
	}
	return m, err
}
