package browser

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"testing"
	"time"

	"github.com/chela-agent/chela/internal/guard/netgate"
)

func TestAConnectionEndsWithTheLastGrantOfItsHost(t *testing.T) {
	h := newHomeWithoutBrowser(t, "")
	site, err := url.Parse(h.site)
	h.check(err)
	n, err := startNetwork(hostRules{}, nil)
	h.check(err)
	defer n.close()
	n.setGranted("first", []netgate.Destination{netgate.DestinationAt(site)})
	n.setGranted("second", []netgate.Destination{netgate.DestinationAt(site)})

	tunnel, err := net.Dial("tcp", n.address)
	h.check(err)
	defer tunnel.Close()
	h.check(tunnel.SetDeadline(time.Now().Add(time.Minute)))
	answers := bufio.NewReader(tunnel)
	request := func(method, target string) {
		t.Helper()
		fmt.Fprintf(tunnel, "%s %s HTTP/1.1\r\nHost: %s\r\n\r\n", method, target, site.Host)
		response, err := http.ReadResponse(answers, &http.Request{Method: http.MethodHead}) // Neither answer has a body.
		h.check(err)
		h.check(response.Body.Close())
		if response.StatusCode != http.StatusOK {
			t.Fatalf("%s gave %s", method, response.Status)
		}
	}
	request(http.MethodConnect, site.Host)
	n.setGranted("first", nil)
	request(http.MethodHead, "/whoami")
	n.setGranted("second", nil)
	if _, err := answers.ReadByte(); !errors.Is(err, io.EOF) {
		t.Errorf("the tunnel was not closed: %v", err)
	}
}

// Only the rules are asked, so that nothing is dialled.
func TestNoGrantOpensAMetadataService(t *testing.T) {
	var rules hostRules
	for host, isRefused := range map[string]bool{
		"169.254.169.254": true, "::ffff:169.254.169.254": true, "fd00:ec2::254": true, "metadata.google.internal": true,
		"192.168.1.2": false, "nas.lan": false, "example.org": false,
	} {
		if err := rules.checkName(netgate.DestinationOf(host, 80)); (err != nil) != isRefused {
			t.Errorf("%s gave %v", host, err)
		}
	}
	linkLocal := netgate.DestinationOf("printer.example.org", 80).LeadingTo(netip.MustParseAddr("169.254.7.7"))
	if rules.checkName(linkLocal) == nil {
		t.Error("a public name led to a link-local address")
	}
	rules.private.AllowPrivate = true
	if err := rules.checkName(linkLocal); err != nil {
		t.Errorf("the config's own permission gave %v", err)
	}
}

func TestAnUntrustedCertificateIsNamedAndCannotBePassed(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the site got a request") }))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	const why = "certificate is not trusted (net::ERR_CERT_AUTHORITY_INVALID)"
	c := newHome(t, allowLocal).chat("main", "")
	c.open(c.pageOn("SITE", `<a href="`+server.URL+`">Onward</a>`))
	c.callUntil(`{"action":"click","ref":"<Onward>"}`, why)
	c.call(`{"action":"evaluate","fn":"async () => certificateErrorPageController.proceed()"}`)
	c.call(`{"action":"open","url":"`+server.URL+`"}`, "Error", why)
}
