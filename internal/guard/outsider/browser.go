package outsider

import (
	"context"
	"net/netip"
	"slices"
	"strings"
	"unicode"

	netaddress "github.com/chela-agent/chela/internal/guard/address"
	"github.com/chela-agent/chela/internal/guard/grant"
	"github.com/chela-agent/chela/llm"
)

const (
	browserTool = "browser"
	onNoAddress = " on a page that has no address"
)

// ConfirmPage is [Guard.ConfirmAddress] for a page whose scripts will run, and so can read the part of its address after "#".
func (g Guard) ConfirmPage(ctx context.Context, text string) error {
	if _, err := g.ConfirmAddress(ctx, text); err != nil {
		return err
	}
	a, valid := parseAddress(text)
	_, fragment, _ := strings.Cut(strings.TrimSpace(text), "#")
	if !g.Active() || !valid || fragment == "" {
		return nil
	}
	ev := g.evidence(ctx)
	_, afterHost, _ := strings.Cut(strings.TrimSpace(text), "//")
	if at := strings.IndexAny(afterHost, "/?#"); ev.gave(a.withPath(afterHost[at:])) {
		return nil
	}
	a.rest = fragment
	return g.confirmHost(ctx, ev, a, text)
}

// withPath returns the address of the same host and port with another path, as it is written.
func (a address) withPath(path string) address {
	a.rest = path
	if at := strings.LastIndexByte(a.authority, ':'); at >= 0 && !strings.HasSuffix(a.authority, a.host) {
		a.rest = a.authority[at:] + path
	}
	return a
}

// An Input is something that the model enters on a web page.
type Input struct {
	Act
	// Page is the address of the page or frame that gets it.
	Page string
	// IsPlain says that Detail is all of it, and no password. A few harmless words then pass, as they would in an address.
	IsPlain bool
}

// ConfirmInput is [Guard.Confirm] for typing on a site, or giving it files. It needs no yes if the owner has named or granted the site.
func (g Guard) ConfirmInput(ctx context.Context, in Input) error {
	if !g.Active() {
		return nil
	}
	a, valid := parseAddress(in.Page)
	if !valid {
		in.What += onNoAddress
		return g.Confirm(ctx, in.Act)
	}
	ev := g.evidence(ctx)
	a.rest, a.user = in.Detail, ""
	if ev.namedSite(a) || in.IsPlain && ev.vocabularyFor(a).tellsLittle(a) {
		return nil
	}
	in.What += " on " + a.authority + ", which you did not name"
	return g.require(ctx, in.Act, grant.Grant{Kind: grant.Host, Target: a.authority})
}

// ConfirmChange is [Guard.Confirm] for an act that may change something on a page where the browser may be logged in. It needs no
// yes if the site is the owner's choice, or granted.
func (g Guard) ConfirmChange(ctx context.Context, act Act, page string) error {
	if g.IsOwnersChoice(ctx, page) {
		return nil
	}
	a, valid := parseAddress(page)
	if !valid {
		act.What += onNoAddress
		return g.Confirm(ctx, act)
	}
	act.What += " on " + a.authority + ", which you did not name and where I may be logged in"
	return g.require(ctx, act, grant.Grant{Kind: grant.Host, Target: a.authority})
}

// IsOwnersChoice reports whether no outsider can have chosen a page's site: none has been read, or the owner has named it.
func (g Guard) IsOwnersChoice(ctx context.Context, page string) bool {
	if !g.Active() {
		return true
	}
	a, valid := parseAddress(page)
	if !valid {
		return false
	}
	ev := g.evidence(ctx)
	return ev.namedSite(a) || ev.calledByName(a)
}

// Site returns the domain that somebody has registered for a page's host, or the host if there is none. It is "" for no web address.
func Site(page string) string {
	a, _ := parseAddress(page)
	return netaddress.Site(a.host)
}

// calledByName reports whether the owner has written the name of a site's main host as a word, as in "reorder on Amazon". Anyone can
// register that name under another ending, so this is no reason to send the site any text. Other hosts do not count, or else
// "google it" would open the owner's mail.
func (ev evidence) calledByName(a address) bool {
	const shortest = 3
	name, _, _ := strings.Cut(a.host, ".")
	if a.host != netaddress.Site(a.host) || len(name) < shortest || !strings.ContainsFunc(name, unicode.IsLetter) {
		return false
	}
	return slices.ContainsFunc(ev.items, func(it item) bool {
		return it.Outside == nil && slices.ContainsFunc(strings.Fields(it.ownersWords()), func(word string) bool {
			return strings.EqualFold(name, strings.TrimFunc(word, unicode.IsPunct))
		})
	})
}

// namedSite reports whether the owner has named an address's host or a domain above it. So they have if the model opened the
// site before it had read any outsiders' text, as it does for "look on Amazon".
func (ev evidence) namedSite(a address) bool {
	for {
		if slices.ContainsFunc(ev.standingWords(), a.hostIsAddressedIn) || ev.openedUnexposed(a) ||
			slices.ContainsFunc(ev.items, func(it item) bool { return it.namesHost(a) }) {
			return true
		}
		_, parent, _ := strings.Cut(a.host, ".")
		if _, err := netip.ParseAddr(a.host); err == nil || !strings.Contains(parent, ".") {
			return false
		}
		a.host = parent
	}
}

// namesHost reports whether the owner wrote a host in an item. What another run vouches for may be a link that a page gave it.
func (it item) namesHost(a address) bool { return it.Outside == nil && a.hostIsIn(it.ownersWords()) }

func (ev evidence) openedUnexposed(a address) bool {
	for _, it := range ev.items {
		if it.Outside != nil {
			return it.fetched().host == a.host
		}
	}
	return false
}

// opened returns the address that a call of the browser loads, or "".
func opened(call llm.ToolCall) string {
	in := argumentsOf(call)
	if call.Name != browserTool || in.Action != "open" && in.Action != "navigate" {
		return ""
	}
	if in.URL != "" {
		return in.URL
	}
	return in.TargetURL
}

// isPageOf reports whether an item is what the browser showed of a host, however it got there.
func (it item) isPageOf(a address) bool {
	return it.call.Name == browserTool && it.Outside != nil && it.Outside.Source == Page("http://"+a.authority)
}

// composes reports whether a call of the browser can put any text on a page or in its result, by a script or key by key.
func composes(call llm.ToolCall) bool {
	arguments := strings.ToLower(call.Arguments)
	return call.Name == browserTool && (strings.Contains(arguments, `"fn"`) || strings.Count(arguments, `"press"`) > 1)
}
