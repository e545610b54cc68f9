package web

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/chela-agent/chela/internal/guard/netgate"
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/internal/tool/browser"
	"github.com/chela-agent/chela/internal/tool/web/fetch"
)

// render returns a page that needs scripts as a browser shows it, with a note for the model. If no browser can, the page stays
// as it is, and the note says why. Any other page has no note.
func render(
	ctx context.Context, run *tool.Run, page fetch.Page, in fetchInput, granted []netgate.Destination,
) (_ fetch.Page, note string, err error) {
	if !page.NeedsScripts || page.Status >= http.StatusMultipleChoices {
		return page, "", nil
	}
	address, _, _ := strings.Cut(page.URL, "#") // Redirects have been judged and followed.
	if _, route, found := strings.Cut(strings.TrimSpace(in.URL), "#"); found {
		if err := run.Outsiders(fetchName).ConfirmPage(ctx, in.URL); err != nil {
			return page, "", err
		}
		address += "#" + route
	}
	html, at, err := browser.Render(ctx, run, address, granted...)
	if err != nil {
		why, _, _ := strings.Cut(err.Error(), "\n")
		return page, fmt.Sprintf("\n[the page needs scripts to show its content, and they were not run: %.300s]", why), context.Cause(ctx)
	}
	base, err := url.Parse(at)
	if err != nil {
		return page, "", err
	}
	page.URL, page.Text = base.Redacted(), fetch.Readable(html, base, in.Mode == "text")
	return page, "\n[the page needs scripts, so a browser without logins ran them]", nil
}
