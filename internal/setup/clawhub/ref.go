package clawhub

import (
	"fmt"
	"net/url"
	"strings"
)

// A Ref names a skill. Several publishers may use one slug, and Owner then picks one.
type Ref struct{ Owner, Slug string }

// ParseRef reads "slug", "@owner/slug" or "owner/slug".
func ParseRef(text string) (Ref, error) {
	ref := Ref{Slug: text}
	owner, slug, owned := strings.Cut(text, "/")
	if owned {
		ref = Ref{strings.TrimPrefix(owner, "@"), slug}
	}
	if !IsSlug(ref.Slug) || owned && !IsSlug(ref.Owner) {
		return Ref{}, fmt.Errorf("%.100q is not a skill's name, such as weather or @owner/weather", text)
	}
	return ref, nil
}

// PageName returns the name of the skill whose page on the public registry is at address, or "" for any other text.
func PageName(address string) string {
	page, err := url.Parse(address)
	if err != nil || !IsPublic(address) {
		return ""
	}
	return strings.Trim(strings.Replace(page.Path, "/skills/", "/", 1), "/")
}

func (r Ref) String() string {
	if r.Owner == "" {
		return r.Slug
	}
	return "@" + r.Owner + "/" + r.Slug
}

// IsSlug reports whether name has the form of a slug, which makes it safe in a URL and as a folder's name.
func IsSlug(name string) bool {
	const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	return name != "" && len(name) <= 200 && strings.Contains(alphanumeric, name[:1]) &&
		strings.Trim(name, alphanumeric+"._-") == "" && !strings.Contains(name, "..")
}
