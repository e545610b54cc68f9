package browser

import (
	"context"
	"errors"
	"strings"

	"github.com/chela-agent/chela/internal/guard/outsider"
	"github.com/chela-agent/chela/internal/tool/browser/driver"
)

func (c *call) confirmInput(ctx context.Context, page, what, detail string, isPlain bool) error {
	act := outsider.Act{What: what, Detail: detail, Instead: "The user can also name the site in a message."}
	return c.run.Outsiders(toolName).ConfirmInput(ctx, outsider.Input{Act: act, Page: page, IsPlain: isPlain})
}

// confirmTyping asks, if need be, before a step puts text on a page. The site that counts is that of the field's own frame.
func (c *call) confirmTyping(ctx context.Context, s step) error {
	if !c.run.Outsiders(toolName).Active() {
		return nil
	}
	if s.Kind == "press" {
		return c.confirmKey(ctx, s)
	}
	var sites []string
	texts, hasPassword := map[string][]string{}, map[string]bool{}
	for _, entry := range s.entries() {
		e, err := c.elementOrDocument(ctx, entry)
		if err != nil {
			return err
		}
		isPassword, err := c.ask(ctx, e.IsPassword)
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
	key, err := driver.ParseKey(s.Key)
	if err != nil || !key.Writes() {
		return err
	}
	e, err := c.elementOrDocument(ctx, s)
	if err != nil {
		return err
	}
	if inFrame, err := c.ask(ctx, e.FocusIsInFrame); err != nil {
		return err
	} else if inFrame {
		return errors.New("the focus is in a frame; give the ref of the field that is to get the key")
	}
	return c.confirmInput(ctx, e.Site(), "press this key", s.Key, false)
}

// ask puts a question to the call's page.
func (c *call) ask(ctx context.Context, question func(context.Context) (bool, error)) (yes bool, err error) {
	err = c.do(ctx, func(ctx context.Context) error {
		yes, err = question(ctx)
		return err
	})
	return yes, err
}
