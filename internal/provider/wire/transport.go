package wire

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/http"
	"os"
	"sync"
)

// shared serves every model, so that connections are reused. It honours the proxy variables.
var shared = &http.Client{
	Transport:     &bundleFirst{},
	CheckRedirect: sameOrigin,
}

// sameOrigin follows a redirect only if it repeats the POST at the same server.
// The standard policy would forward x-api-key, and the conversation, anywhere.
func sameOrigin(next *http.Request, via []*http.Request) error {
	first := via[0]
	if len(via) > 3 || next.Method != first.Method || next.URL.Scheme != first.URL.Scheme || next.URL.Host != first.URL.Host {
		return http.ErrUseLastResponse
	}
	return nil
}

// bundleFirst checks certificates against the system's bundle file, and against
// all its roots only if that fails. On Debian the file loads in 2 ms; the whole
// pool, for which Go reads every certificate twice, takes 9.
type bundleFirst struct {
	once sync.Once
	fast http.RoundTripper // nil if there is no bundle
}

func (b *bundleFirst) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.URL.Scheme != "https" {
		return http.DefaultTransport.RoundTrip(req)
	}
	b.once.Do(func() { b.fast = bundleTransport() })
	if b.fast == nil {
		return http.DefaultTransport.RoundTrip(req)
	}
	res, err := b.fast.RoundTrip(req)
	if _, unknown := errors.AsType[x509.UnknownAuthorityError](err); !unknown {
		return res, err
	}
	// The handshake failed, so nothing was sent.
	again := req.Clone(req.Context())
	again.Body, err = req.GetBody()
	if err != nil {
		return nil, err
	}
	return http.DefaultTransport.RoundTrip(again)
}

func bundleTransport() http.RoundTripper {
	paths := []string{"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt"}
	if path := os.Getenv("SSL_CERT_FILE"); path != "" {
		paths = []string{path}
	}
	roots := x509.NewCertPool()
	for _, path := range paths {
		if pem, err := os.ReadFile(path); err == nil && roots.AppendCertsFromPEM(pem) {
			transport := http.DefaultTransport.(*http.Transport).Clone()
			transport.TLSClientConfig = &tls.Config{RootCAs: roots}
			return transport
		}
	}
	return nil
}
