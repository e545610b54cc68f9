package browser

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/chela-agent/chela/internal/guard/outsider"
	"github.com/chela-agent/chela/internal/tool/browser/driver"
)

const nameTheSite = "The user can also name the site in a message."

// confirmStep asks, if need be, before a step puts text on a page, or may change something where the profile is logged in.
func (c *call) confirmStep(ctx context.Context, s step) error {
	switch s.Kind {
	case "type", "fill":
		return c.confirmTyping(ctx, s)
	case "press":
		return c.confirmKey(ctx, s)
	case "click":
		return c.confirmUse(ctx, s, "click this")
	case "select":
		return c.confirmUse(ctx, s, "choose from this list")
	case "drag":
		if err := c.confirmUse(ctx, step{Ref: s.StartRef}, "drag this"); err != nil {
			return err
		}
		return c.confirmUse(ctx, step{Ref: s.EndRef}, "drop something on this")
	case "clickCoords":
		return c.confirmInAnyFrame(ctx, "click at this point", fmt.Sprintf("%v, %v", s.X, s.Y))
	}
	return nil
}

// confirmChange asks, if need be, before an act that may change something on those of some pages where the profile may be logged in.
func (c *call) confirmChange(ctx context.Context, what, detail string, pages ...string) error {
	for _, page := range pages {
		if !c.logins().has(page) {
			continue
		}
		act := outsider.Act{What: what, Detail: detail, Instead: nameTheSite}
		if err := c.run.Outsiders(toolName).ConfirmChange(ctx, act, page); err != nil {
			return err
		}
	}
	return nil
}

// confirmInAnyFrame is [call.confirmChange] for an act that any of the tab's frames may get.
func (c *call) confirmInAnyFrame(ctx context.Context, what, detail string) error {
	if !c.guardsLogins() {
		return nil
	}
	pages, err := ask(ctx, c, c.tab.Sites)
	if err != nil {
		return err
	}
	return c.confirmChange(ctx, what, detail, pages...)
}

func (c *call) guardsLogins() bool {
	return c.run.Outsiders(toolName).Active() && !c.logins().isEmpty()
}

// confirmUse is [call.confirmChange] for a step's element. Following a link is only reading.
func (c *call) confirmUse(ctx context.Context, s step, what string) error {
	if !c.guardsLogins() {
		return nil
	}
	e, err := c.optionalElement(ctx, s.Ref, s.Selector)
	if err != nil || e == nil { // The step itself says that it lacks one.
		return err
	}
	target, err := ask(ctx, c, e.Target)
	if err != nil {
		return err
	}
	detail := strings.Join(append([]string{target.Label}, s.Values...), "\n")
	switch {
	case target.HasFrame:
		return c.confirmInAnyFrame(ctx, what, detail)
	case target.IsLink && s.Kind == "click" && c.in.Action == "act":
		return nil
	}
	return c.confirmChange(ctx, what, detail, e.Site())
}

// confirmInput asks, if need be, before a page is given text or files, and notes what may be part of a sign-in.
func (c *call) confirmInput(ctx context.Context, page, what, detail string, isPlain bool) error {
	act := outsider.Act{What: what, Detail: detail, Instead: nameTheSite}
	err := c.run.Outsiders(toolName).ConfirmInput(ctx, outsider.Input{Act: act, Page: page, IsPlain: isPlain})
	if err == nil && outsider.Site(page) != "" { // For any other page, the owner has just been asked.
		err = c.confirmChange(ctx, what, detail, page)
	}
	if err != nil || isPlain && !mayIdentify(detail) {
		return err
	}
	return c.noteSignIn(ctx, page)
}

// noteSignIn notes that a frame's site may have a login from now on, and so may that of the page around it.
func (c *call) noteSignIn(ctx context.Context, frame string) error {
	info, err := c.tab.Info(ctx)
	if err != nil {
		return err
	}
	return c.logins().add(frame, info.URL)
}

// noteScreenshot takes a picture of a site that the owner has named for a sign-in, since it may show them a QR code.
func (c *call) noteScreenshot(ctx context.Context) error {
	info, err := c.tab.Info(ctx)
	if err != nil || !c.run.Outsiders(toolName).IsOwnersChoice(ctx, info.URL) {
		return err
	}
	return c.logins().add(info.URL)
}

// confirmTyping judges the text of each field by the site of the field's own frame.
func (c *call) confirmTyping(ctx context.Context, s step) error {
	var sites []string
	texts, hasPassword := map[string][]string{}, map[string]bool{}
	for _, entry := range s.entries() {
		e, err := c.elementOrDocument(ctx, entry)
		if err != nil {
			return err
		}
		isPassword, err := ask(ctx, c, e.IsPassword)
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
		if err := c.confirmInput(ctx, site, "type this", strings.Join(texts[site], "\n"), !hasPassword[site]); err != nil {
			return err
		}
	}
	return nil
}

// confirmKey treats no letter as harmless, since enough of them spell anything.
func (c *call) confirmKey(ctx context.Context, s step) error {
	const what = "press this key"
	key, err := driver.ParseKey(s.Key)
	if err != nil || key.Leaves() || !key.Writes() && !c.guardsLogins() {
		return err
	}
	e, err := c.elementOrDocument(ctx, s)
	if err != nil {
		return err
	}
	describe := e.Target
	if s.Ref+s.Selector == "" {
		describe = e.FocusedTarget
	}
	target, err := ask(ctx, c, describe)
	switch {
	case err != nil:
		return err
	case key.Writes() && target.HasFrame && c.run.Outsiders(toolName).Active():
		return errors.New("the focus is in a frame; give the ref of the field that is to get the key")
	case key.Writes():
		return c.confirmInput(ctx, e.Site(), what, s.Key, false)
	case key.Scrolls() && !target.IsChoice:
		return nil
	case target.HasFrame:
		return c.confirmInAnyFrame(ctx, what, s.Key)
	}
	return c.confirmChange(ctx, what, s.Key+", at: "+target.Label, e.Site())
}

// ask puts a question to a call's page.
func ask[Answer any](ctx context.Context, c *call, question func(context.Context) (Answer, error)) (answer Answer, err error) {
	err = c.do(ctx, func(ctx context.Context) error {
		answer, err = question(ctx)
		return err
	})
	return answer, err
}
