package meter

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"time"
)

// systemRoots is where Debian and Ubuntu keep their bundle of root certificates.
const systemRoots = "/etc/ssl/certs/ca-certificates.crt"

// startTLS starts a server as hosted providers run theirs: with HTTP/2, and a certificate two steps from its root.
// It writes the system's roots and then that one to rootsFile, so that a client has as many to load as it would have in use.
func startTLS(server *httptest.Server, rootsFile string) error {
	roots, err := os.ReadFile(systemRoots)
	if err != nil {
		return fmt.Errorf("a day over TLS needs the system's root certificates: %w", err)
	}
	var chain [3]tls.Certificate
	var issuer *tls.Certificate
	for i, name := range []string{"root", "intermediate", "provider"} {
		chain[i], err = issue(name, issuer, i < len(chain)-1)
		if err != nil {
			return err
		}
		issuer = &chain[i]
	}
	root, intermediate, leaf := chain[0], chain[1], chain[2]
	leaf.Certificate = append(leaf.Certificate, intermediate.Leaf.Raw)
	server.TLS, server.EnableHTTP2 = &tls.Config{Certificates: []tls.Certificate{leaf}}, true
	server.StartTLS()
	return writeFile(rootsFile, append(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Leaf.Raw})...))
}

// issue makes a certificate for the loopback address. Without an issuer, it signs itself.
func issue(name string, issuer *tls.Certificate, isCA bool) (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(0, 0, 7), IsCA: isCA, BasicConstraintsValid: true,
	}
	if issuer == nil {
		issuer = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, issuer.Leaf, key.Public(), issuer.PrivateKey)
	if err != nil {
		return tls.Certificate{}, err
	}
	leaf, err := x509.ParseCertificate(der)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}, err
}
