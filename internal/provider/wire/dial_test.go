package wire

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

// A secureServer is an [answering] one that speaks HTTP/2 over TLS, and reports each connection that opens or closes.
type secureServer struct {
	*httptest.Server
	opened, closed chan struct{}
}

func startSecure(t *testing.T) secureServer {
	t.Helper()
	s := secureServer{answering(), make(chan struct{}, 10), make(chan struct{}, 10)}
	s.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			s.opened <- struct{}{}
		}
		if state == http.StateClosed {
			s.closed <- struct{}{}
		}
	}
	s.EnableHTTP2 = true
	s.StartTLS()
	t.Cleanup(s.Close)
	t.Setenv("SSL_CERT_FILE", saveRoot(t, s.Certificate().Raw))
	return s
}

func saveRoot(t *testing.T, certificate []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "root.pem")
	if err := os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestRequestsUseTheEarlyConnection(t *testing.T) {
	server, p := startSecure(t), newPool()
	p.dialer.expired = func() <-chan time.Time { return nil }
	target := at(server.URL)
	p.preconnect(target.URL)
	<-server.opened
	for range 2 {
		if err := target.stream(t.Context(), p.Client, "hello", &untilEnd{}); err != nil {
			t.Fatal(err)
		}
		p.preconnect(target.URL)
	}
	if more := len(server.opened); more > 0 {
		t.Errorf("%d more connections were opened", more)
	}
}

func TestAnEarlyConnectionThatWaitsTooLongIsReplaced(t *testing.T) {
	server, p := startSecure(t), newPool()
	p.dialer.expired = func() <-chan time.Time { return time.After(0) }
	target := at(server.URL)
	p.preconnect(target.URL)
	<-server.closed
	if err := target.stream(t.Context(), p.Client, "hello", &untilEnd{}); err != nil {
		t.Fatal(err)
	}
}

// One test has all the cases, since a process loads the system's pool only once.
func TestCertificatesAreChecked(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only on Linux is the system's pool read from SSL_CERT_DIR")
	}
	server := startSecure(t)
	call := func(address string) string {
		return outcome(at(address).stream(t.Context(), newPool().Client, "hello", &untilEnd{}))
	}
	inBundle := call(server.URL)
	if strings.Contains(inBundle, "certificate") {
		t.Errorf("with its root in the bundle: %s", inBundle)
	}

	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{
		RawSubject: server.Certificate().RawIssuer, NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	}
	namesake, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("SSL_CERT_DIR", filepath.Dir(os.Getenv("SSL_CERT_FILE")))
	t.Setenv("SSL_CERT_FILE", filepath.Join(t.TempDir(), "none.pem"))
	if got := call(server.URL); got != inBundle {
		t.Errorf("with its root only in the system's pool: %s", got)
	}

	if got := call(strings.Replace(server.URL, "127.0.0.1", "localhost", 1)); !strings.Contains(got, "is not trusted") {
		t.Errorf("under another name: %s", got)
	}
	impostor, err := x509.ParseCertificate(namesake)
	if err != nil {
		t.Fatal(err)
	}
	bundle := []*pem.Block{{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}}
	if verifyChain([]*x509.Certificate{impostor}, "127.0.0.1", bundle) == nil {
		t.Error("a certificate that only names a trusted issuer was accepted")
	}
}
