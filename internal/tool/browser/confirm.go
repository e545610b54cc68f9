package browser

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/chela-agent/chela/internal/guard/outsider"
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/internal/tool/browser/driver"
)

const nameTheSite = "The user can also name the site in a message."

// An actGuard asks the owner, where the rules on outsiders' text require it, before something is done on a page.
// It also notes the sites on which that may be a sign-in.
type actGuard struct {
	run    *tool.Run
	logins *loginSites
	// clicksForFile says that the call clicks to download or upload a file, which is more than following a link.
	clicksForFile bool
}

// outsiders is asked for anew each time, so that it knows of all the text that has arrived.
func (g actGuard) outsiders() outsider.Guard { return g.run.Outsiders(toolName) }

// confirmStep asks, if need be, before a step puts text on a page, or may change something where the profile is logged in.
func (g actGuard) confirmStep(ctx context.Context, p page, s step) error {
	switch s.Kind {
	case "type", "fill":
		return g.confirmTyping(ctx, p, s)
	case "press":
		return g.confirmKey(ctx, p, s)
	case "click":
		return g.confirmUse(ctx, p, s, "click this")
	case "select":
		return g.confirmUse(ctx, p, s, "choose from this list")
	case "drag":
		if err := g.confirmUse(ctx, p, step{Ref: s.StartRef}, "drag this"); err != nil {
			return err
		}
		return g.confirmUse(ctx, p, step{Ref: s.EndRef}, "drop something on this")
	case "clickCoords":
		return g.confirmInAnyFrame(ctx, p, "click at this point", fmt.Sprintf("%v, %v", s.X, s.Y))
	}
	return nil
}

// confirmChange asks, if need be, before an act that may change something at these addresses, if the profile may be logged in there.
func (g actGuard) confirmChange(ctx context.Context, what, detail string, addresses ...string) error {
	for _, address := range addresses {
		if !g.logins.has(address) {
			continue
		}
		act := outsider.Act{What: what, Detail: detail, Instead: nameTheSite}
		if err := g.outsiders().ConfirmChange(ctx, act, address); err != nil {
			return err
		}
	}
	return nil
}

// confirmInAnyFrame is [actGuard.confirmChange] for an act that any of the tab's frames may get.
func (g actGuard) confirmInAnyFrame(ctx context.Context, p page, what, detail string) error {
	if !g.guardsLogins() {
		return nil
	}
	addresses, err := query(ctx, p, p.DOM.Sites)
	if err != nil {
		return err
	}
	return g.confirmChange(ctx, what, detail, addresses...)
}

func (g actGuard) guardsLogins() bool {
	return g.outsiders().Active() && !g.logins.isEmpty()
}

// confirmUse is [actGuard.confirmChange] for a step's element. Following a link is only reading.
func (g actGuard) confirmUse(ctx context.Context, p page, s step, what string) error {
	if !g.guardsLogins() {
		return nil
	}
	e, err := p.optionalElement(ctx, s.Ref, s.Selector)
	if err != nil || e == nil { // The step itself says that it lacks one.
		return err
	}
	target, err := query(ctx, p, e.Target)
	if err != nil {
		return err
	}
	detail := strings.Join(append([]string{target.Label}, s.Values...), "\n")
	switch {
	case target.HasFrame:
		return g.confirmInAnyFrame(ctx, p, what, detail)
	case target.IsLink && s.Kind == "click" && !g.clicksForFile:
		return nil
	}
	return g.confirmChange(ctx, what, detail, e.Site())
}

// confirmInput asks, if need be, before a page is given text or files, and notes what may be part of a sign-in.
func (g actGuard) confirmInput(ctx context.Context, p page, address, what, detail string, isPlain bool) error {
	act := outsider.Act{What: what, Detail: detail, Instead: nameTheSite}
	err := g.outsiders().ConfirmInput(ctx, outsider.Input{Act: act, Page: address, IsPlain: isPlain})
	if err == nil && outsider.Site(address) != "" { // For any other page, the owner has just been asked.
		err = g.confirmChange(ctx, what, detail, address)
	}
	if err != nil || isPlain && !mayIdentify(detail) {
		return err
	}
	return g.noteSignIn(ctx, p, address)
}

// noteSignIn notes that a frame's site may have a login from now on, and so may that of the page around it.
func (g actGuard) noteSignIn(ctx context.Context, p page, frame string) error {
	info, err := p.Info(ctx)
	if err != nil {
		return err
	}
	return g.logins.add(frame, info.URL)
}

// noteScreenshot counts a picture of a site that the owner has named as a sign-in, since it may show them a QR code.
func (g actGuard) noteScreenshot(ctx context.Context, p page) error {
	info, err := p.Info(ctx)
	if err != nil || !g.outsiders().IsOwnersChoice(ctx, info.URL) {
		return err
	}
	return g.logins.add(info.URL)
}

// confirmTyping judges the text of each field by the site of the field's own frame.
func (g actGuard) confirmTyping(ctx context.Context, p page, s step) error {
	var sites []string
	texts, hasPassword := map[string][]string{}, map[string]bool{}
	for _, entry := range s.entries() {
		e, err := p.elementOrDocument(ctx, entry)
		if err != nil {
			return err
		}
		isPassword, err := query(ctx, p, e.IsPassword)
		if err != nil {
			return err
		}
		site, text := e.Site(), entry.text()
		if isPassword {
			hasPassword[site], text = true, "(a password)"
		}
		if texts[site] == nil {
			sites = append(sites, site)
		}
		texts[site] = append(texts[site], text)
	}
	for _, site := range sites {
		if err := g.confirmInput(ctx, p, site, "type this", strings.Join(texts[site], "\n"), !hasPassword[site]); err != nil {
			return err
		}
	}
	return nil
}

// confirmKey treats no letter as harmless, since enough of them spell anything.
func (g actGuard) confirmKey(ctx context.Context, p page, s step) error {
	const what = "press this key"
	key, err := driver.ParseKey(s.Key)
	if err != nil || key.Leaves() || !key.Writes() && !g.guardsLogins() {
		return err
	}
	e, err := p.elementOrDocument(ctx, s)
	if err != nil {
		return err
	}
	describe := e.Target
	if s.Ref+s.Selector == "" {
		describe = e.FocusedTarget
	}
	target, err := query(ctx, p, describe)
	switch {
	case err != nil:
		return err
	case key.Writes() && target.HasFrame && g.outsiders().Active():
		return errors.New("the focus is in a frame; give the ref of the field that is to get the key")
	case key.Writes():
		return g.confirmInput(ctx, p, e.Site(), what, s.Key, false)
	case key.Scrolls() && !target.IsChoice:
		return nil
	case target.HasFrame:
		return g.confirmInAnyFrame(ctx, p, what, s.Key)
	}
	return g.confirmChange(ctx, what, s.Key+", at: "+target.Label, e.Site())
}

// confirmScript is for a script that does more than read. That can send anything anywhere, with the site's login, so it is asked
// about whichever the site is.
func (g actGuard) confirmScript(ctx context.Context, p page, address, script string) error {
	act := outsider.Act{
		What: "run this script in " + outsider.Page(address), Detail: script,
		Instead: "A script that only reads needs no yes, and the kinds click, press (PageDown scrolls) and scrollIntoView seldom do.",
	}
	if err := g.outsiders().Confirm(ctx, act); err != nil {
		return err
	}
	return g.noteSignIn(ctx, p, address)
}

func (g actGuard) confirmAnswer(ctx context.Context, p page, dialog *driver.Dialog, accept bool, text string) error {
	switch {
	case strings.TrimSpace(text) != "":
		return g.confirmInput(ctx, p, dialog.URL, "type this", text, true)
	case accept:
		return g.confirmChange(ctx, "accept this dialog", dialog.Message, dialog.URL)
	}
	return nil
}

// confirmNextAnswer is for an answer whose dialog is yet to open, and returns which pages may get it. A yes is kept from any site with
// a login but the present one, since the owner has not been asked about those.
func (g actGuard) confirmNextAnswer(ctx context.Context, p page, accept bool) (isFor func(address string) bool, err error) {
	info, err := p.Info(ctx)
	if err == nil && accept && outsider.Site(info.URL) != "" {
		err = g.confirmChange(ctx, "accept the next dialog", info.URL, info.URL)
	}
	if err != nil {
		return nil, err
	}
	logins := g.logins
	return func(address string) bool {
		return !accept || !logins.has(address) || outsider.Page(address) == outsider.Page(info.URL)
	}, nil
}
