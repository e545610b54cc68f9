package wire

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"os"
	"slices"
)

// verifyChain checks a server's certificates, leaf first, as crypto/tls does. It tries the roots that they name in the system's bundle
// file first, and all of the system's only if those fail. On Debian, parsing the whole bundle takes 2 ms, and loading the system's
// pool takes 9.
func verifyChain(chain []*x509.Certificate, host string, bundle []*pem.Block) error {
	if len(chain) == 0 || host == "" {
		return errors.New("tls: there is no certificate, or no name to check it against")
	}
	options := x509.VerifyOptions{DNSName: host, Intermediates: x509.NewCertPool(), Roots: issuersIn(bundle, chain)}
	for _, certificate := range chain[1:] {
		options.Intermediates.AddCert(certificate)
	}
	if _, err := chain[0].Verify(options); err == nil {
		return nil
	}
	options.Roots = nil
	if _, err := chain[0].Verify(options); err != nil {
		return &tls.CertificateVerificationError{UnverifiedCertificates: chain, Err: err}
	}
	return nil
}

// issuersIn returns the certificates of a PEM bundle that bear the name of an issuer in the chain.
func issuersIn(bundle []*pem.Block, chain []*x509.Certificate) *x509.CertPool {
	roots := x509.NewCertPool()
	for _, block := range bundle {
		named := slices.ContainsFunc(chain, func(c *x509.Certificate) bool { return bytes.Contains(block.Bytes, c.RawIssuer) })
		if named {
			roots.AppendCertsFromPEM(pem.EncodeToMemory(block))
		}
	}
	return roots
}

// readBundle returns the roots in the system's bundle file, unparsed, or none where there is no such file.
func readBundle() (blocks []*pem.Block) {
	paths := []string{"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt"}
	if path := os.Getenv("SSL_CERT_FILE"); path != "" {
		paths = []string{path}
	}
	for _, path := range paths {
		text, _ := os.ReadFile(path) // Without it there is still the system's pool.
		for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
			blocks = append(blocks, block)
		}
		if blocks != nil {
			break
		}
	}
	return blocks
}
