package browser

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/chela-agent/chela/internal/guard/address"
	"github.com/chela-agent/chela/internal/guard/netgate"
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/internal/tool/browser/driver"
)

// renderings bounds the browsers that run for web_fetch at once, as each takes a few hundred megabytes.
var renderings = make(chan struct{}, 2)

// Render loads a page for web_fetch, lets its scripts run, and returns its HTML and the address at which it ended up.
// The browser lasts for this one page, has no logins, and reaches only what web_fetch may: what its config allows, and the local
// hosts that are granted.
func Render(ctx context.Context, run *tool.Run, pageURL string, granted ...netgate.Destination) (html, at string, err error) {
	if err := whyOff(run); err != nil {
		return "", "", err
	}
	if decision := run.Policy.Permits(toolName); !decision.Allowed {
		return "", "", fmt.Errorf("the browser is refused (%s)", decision.Reason)
	}
	p, err := findProfile(run.Config, "")
	if err != nil {
		return "", "", err
	}
	select {
	case renderings <- struct{}{}:
		defer func() { <-renderings }()
	case <-ctx.Done():
		return "", "", context.Cause(ctx)
	}
	p.name, p.headed = temporaryProfile, false
	fetch, rules := run.Config.Web.Fetch.Value, hostRulesOf(run.Config)
	rules.private = address.Guard(fetch.Guard)
	in, err := launch{config: run.Config, profile: p, rules: rules, onePage: true}.start(ctx)
	if err != nil {
		return "", "", err
	}
	defer in.close()
	in.network.setGranted("", granted)
	t, err := in.browser.NewTab(ctx)
	if err != nil {
		return "", "", err
	}
	limit := time.Duration(fetch.TimeoutSeconds) * time.Second
	err = t.Do(ctx, limit, func(ctx context.Context) error {
		_, err := t.Loader.Navigate(ctx, pageURL)
		return err
	})
	if err != nil && t.Dialogs.Current() == nil {
		return "", "", err
	}
	return readRendered(ctx, t, limit)
}

func readRendered(ctx context.Context, t *driver.Tab, limit time.Duration) (html, at string, err error) {
	const maxDialogs = 3
	for range maxDialogs {
		err = t.Do(ctx, limit, func(ctx context.Context) error {
			if err := t.Loader.Settle(ctx, limit/2); err != nil {
				return err
			}
			doc, err := t.DOM.Document(ctx)
			if err == nil {
				html, err = doc.HTML(ctx)
				at = doc.Site()
			}
			return err
		})
		if t.Dialogs.Current() == nil || t.Dialogs.Answer(ctx, false, "") != nil {
			break
		}
	}
	if err != nil {
		return "", "", err
	}
	info, _ := t.Info(ctx) // The page has been read, whatever its status.
	if _, err := parsePage(at); err != nil || info.Status >= http.StatusBadRequest {
		return "", "", errors.New("its scripts led to a page that could not be loaded")
	}
	return html, at, nil
}
