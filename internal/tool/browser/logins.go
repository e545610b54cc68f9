package browser

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/chela-agent/chela/internal/base/atomicfile"
	"github.com/chela-agent/chela/internal/guard/outsider"
)

const (
	// loginsFile lies in the profile's folder, so that it is deleted with the cookies. It has one site on each line.
	loginsFile = "chela-logins.txt"
	everySite  = "*"
)

// loginSites are the sites on which a profile may hold a login. Cookies cannot tell, since nearly every site sets some, so these
// are the sites on which a sign-in may have taken place. It is safe for concurrent use. A temporary profile's is nil, and stays empty.
type loginSites struct {
	path string
	// isVisible says that the browser has a window, in which a person can sign in anywhere.
	isVisible bool

	mu      sync.Mutex
	sites   []string
	unsaved bool
}

// openLoginSites reads the list of the profile in dir. A profile that has been used without one may be logged in anywhere.
func openLoginSites(dir string, isVisible bool) (*loginSites, error) {
	l := &loginSites{path: filepath.Join(dir, loginsFile), isVisible: isVisible}
	data, err := os.ReadFile(l.path)
	if !errors.Is(err, fs.ErrNotExist) {
		l.sites = strings.Fields(string(data))
		return l, err
	}
	if _, err := os.Stat(filepath.Join(dir, "Default")); err == nil {
		l.sites = []string{everySite}
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	l.unsaved = true
	return l, l.save()
}

func (l *loginSites) isEmpty() bool {
	if l == nil {
		return true
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.sites) == 0
}

// has reports whether a page is on one of the sites. One without an address may have been written by any of them.
func (l *loginSites) has(page string) bool {
	if l.isEmpty() {
		return false
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	site := outsider.Site(page)
	return site == "" || slices.Contains(l.sites, site) || slices.Contains(l.sites, everySite)
}

// add adds the sites of some pages, and saves the list unless it is saved already.
func (l *loginSites) add(pages ...string) error {
	if l == nil {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, page := range pages {
		if site := outsider.Site(page); site != "" && !slices.Contains(l.sites, site) {
			l.sites, l.unsaved = append(l.sites, site), true
		}
	}
	if !l.unsaved {
		return nil
	}
	if err := atomicfile.Write(l.path, []byte(strings.Join(l.sites, "\n")+"\n")); err != nil {
		return fmt.Errorf("cannot save the list of sites where the browser may be logged in: %w", err)
	}
	l.unsaved = false
	return nil
}

// save saves the list, unless it is saved already.
func (l *loginSites) save() error { return l.add() }

// noteVisit is the [driver.Visit] of the profile's browser. A site that has a login can pass it on, as in single sign-on.
func (l *loginSites) noteVisit(page, sentBy string) {
	if l != nil && (l.isVisible || maySignIn(page) || outsider.Site(sentBy) != "" && l.has(sentBy)) {
		_ = l.add(page) // The next call tries again, and reports a failure.
	}
}

// signInWords are what a link that signs its reader in says of itself, less any "-" or "_".
var signInWords = []string{
	"token", "login", "signin", "magic", "oauth", "/auth/", "authent", "verif", "confirm", "session", "ticket", "code=",
}

// maySignIn reports whether opening an address may be enough to log in: it has a user's name, or a word for signing in and a secret,
// as a link in an email does. Either of those two alone is common in ordinary addresses.
func maySignIn(address string) bool {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil {
		return false
	}
	query, _ := url.QueryUnescape(u.RawQuery)
	rest := strings.ToLower(u.Path + "?" + cmp.Or(query, u.RawQuery) + "#" + u.Fragment)
	joined := strings.NewReplacer("-", "", "_", "").Replace(rest)
	saysSo := slices.ContainsFunc(signInWords, func(word string) bool { return strings.Contains(joined, word) })
	parts := strings.FieldsFunc(rest, func(r rune) bool { return (r < 'a' || r > 'z') && !unicode.IsDigit(r) })
	return u.User != nil || saysSo && slices.ContainsFunc(parts, mayBeSecret)
}

// mayBeSecret reports whether a run of letters and digits is unlike a word. The last group of a UUID has 12.
func mayBeSecret(run string) bool {
	return len(run) >= 24 || len(run) >= 12 && strings.ContainsFunc(run, unicode.IsDigit)
}

// mayIdentify reports whether a text may be an email address, a phone number or a one-time code, as the words of a search are not.
func mayIdentify(text string) bool {
	const shortestCode = 6
	digits := 0
	for _, r := range text {
		if unicode.IsDigit(r) {
			digits++
		}
	}
	return digits >= shortestCode || strings.Contains(text, "@")
}
