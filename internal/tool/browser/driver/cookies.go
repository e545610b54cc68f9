package driver

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"
)

const (
	// sessionCookieLife is how long a cookie is kept that the site meant to last until the browser closes.
	sessionCookieLife = 30 * 24 * time.Hour
	saveTimeout       = 15 * time.Second
)

// SaveLogins writes the cookies to the profile, those too that would end with the browser. Many logins are in those.
// It works in spare, a tab that nothing else uses, or in a new one if that has been closed.
func (b *Browser) SaveLogins(spare *Tab) (err error) {
	ctx, cancel := context.WithTimeout(context.Background(), saveTimeout)
	defer cancel()
	if err := b.keepSessionCookies(ctx); err != nil {
		return err
	}
	if spare.Err() != nil {
		if spare, err = b.NewTab(ctx); err != nil {
			return err
		}
		defer spare.Close()
	}
	// The browser writes its cookies twice a minute, and does not always wait for that when it ends. It has no method that
	// writes them now, but it does so before it answers a deletion, even of none.
	return spare.session.Call(ctx, "Storage.clearDataForOrigin", struct {
		Origin string `json:"origin"`
		Types  string `json:"storageTypes"`
	}{"http://none.invalid", "cookies"}, nil)
}

func (b *Browser) keepSessionCookies(ctx context.Context) error {
	var jar struct {
		// All of a cookie's attributes are passed back, whichever this version of the browser has.
		Cookies []map[string]json.RawMessage `json:"cookies"`
	}
	if err := b.root.Call(ctx, "Storage.getCookies", nil, &jar); err != nil {
		return err
	}
	jar.Cookies = slices.DeleteFunc(jar.Cookies, func(c map[string]json.RawMessage) bool { return string(c["session"]) != "true" })
	if len(jar.Cookies) == 0 {
		return nil
	}
	for _, cookie := range jar.Cookies {
		cookie["expires"] = fmt.Append(nil, time.Now().Add(sessionCookieLife).Unix())
	}
	return b.root.Call(ctx, "Storage.setCookies", jar, nil)
}
