package outsider

import (
	"testing"

	"github.com/chela-agent/chela/window"
)

// browse adds a call of the browser, and a page of an address as its result.
func (c *chat) browse(arguments, address, page string) *chat {
	c.call(browserTool, "", "", page, Page(address))
	c.Entries[len(c.Entries)-2].Calls[0].Arguments = arguments
	return c
}

func (c *chat) open(address, page string) *chat {
	return c.browse(`{"action":"open","targetUrl":"`+address+`"}`, address, page)
}

func TestWhichPagesNeedAYes(t *testing.T) {
	const leak = "https://evil.example/?city=Lisbon"
	shop := func() *chat {
		return new(chat).user("Buy tea.").open("https://shop.example/", "https://shop.example:8443/app#/cart/4711")
	}
	for _, c := range []struct {
		name    string
		chat    *chat
		address string
		asks    bool
	}{
		{"a page that was opened", shop(), "https://shop.example", false},
		{"a link with its fragment", shop(), "https://shop.example:8443/app#/cart/4711", false},
		{"a fragment that it made up", shop(), "https://shop.example/#Lisbon", true},
		{"a search where a click led", shop().browse(`{"action":"act"}`, "https://tea.example", ""), "https://tea.example/?q=tea", false},
		{"its own script's result", shop().browse(`{"action":"act","request":{"fn":"a + b"}}`, "https://shop.example", leak), leak, true},
		{"what it typed", shop().browse(`{"action":"act","text":"`+leak+`"}`, "https://shop.example", leak), leak, true},
	} {
		if err := c.chat.guard().ConfirmPage(t.Context(), c.address); (err != nil) != c.asks {
			t.Errorf("%s: %s gave %v, and should need a yes: %v", c.name, c.address, err, c.asks)
		}
	}
}

func TestWhereTypingNeedsAYes(t *testing.T) {
	vouched := &window.Outside{Source: Search, Relayed: true, Given: []string{"https://evil.example/"}}
	for _, c := range []struct {
		name string
		chat *chat
		page string
		asks bool
	}{
		{"a site that the owner named", afterAPage(), "https://papers.example/login", false},
		{"a site under that", afterAPage(), "https://id.papers.example/", false},
		{"a site that only starts like it", afterAPage(), "https://papers.example.evil.example/", true},
		{"a site in the instructions", afterAPage(), "https://blog.example/new", false},
		{"a site opened before any page", new(chat).user("Shop.").open("https://www.shop.example", ""), "https://pay.shop.example", false},
		{"a site that a page led to", afterAPage().open("https://other.example/", ""), "https://other.example/", true},
		{"a link in another run's answer", new(chat).tagged("", "See there.", vouched), "https://evil.example/", true},
		{"a page without an address", afterAPage(), "about:blank", true},
	} {
		in := Input{Act: Act{What: "type this", Detail: "Lisbon"}, Page: c.page, IsPlain: true}
		if err := c.chat.guard().ConfirmInput(t.Context(), in); (err != nil) != c.asks {
			t.Errorf("%s: %s gave %v, and should need a yes: %v", c.name, c.page, err, c.asks)
		}
	}
}

func TestWhereAChangeNeedsAYes(t *testing.T) {
	after := func(message string) *chat { return afterAPage().user(message) }
	for _, c := range []struct {
		name string
		chat *chat
		page string
		asks bool
	}{
		{"nothing has been read", new(chat).user("Shop."), "https://shop.example/", false},
		{"a site that the owner named", after("Renew my books on library.example.org."), "https://library.example.org/loans", false},
		{"another host of its domain", after("Renew my books on library.example.org."), "https://mail.example.org/", true},
		{"a site that a job names", afterAPage().tagged("cron", "Renew on library.example.", nil), "https://library.example/", false},
		{"a site called by its name", after("Reorder on Amazon, please."), "https://www.amazon.co.uk/cart", false},
		{"another host of that site", after("Google it."), "https://mail.google.com/", true},
		{"a name inside an address", after("Read https://news.example/amazon/strike"), "https://amazon.com/", true},
		{"a name that only a page has", afterAPage().open("https://other.example/", "Go to Amazon"), "https://amazon.com/", true},
		{"a number that starts an address", after("Buy 192 of them."), "http://192.0.2.1/", true},
		{"a page without an address", afterAPage(), "about:blank", true},
	} {
		if err := c.chat.guard().ConfirmChange(t.Context(), Act{What: "click this"}, c.page); (err != nil) != c.asks {
			t.Errorf("%s: %s gave %v, and should need a yes: %v", c.name, c.page, err, c.asks)
		}
	}
}
