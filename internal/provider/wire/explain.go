package wire

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/chela-agent/chela/llm"
)

const maxQuoteRunes = 300

func (Target) fail(kind llm.Kind, format string, args ...any) *llm.Error {
	return &llm.Error{Kind: kind, Message: fmt.Sprintf(format, args...)}
}

func (t Target) reject(blame llm.Blame, format string, args ...any) *llm.Error {
	err := t.fail(llm.Rejected, format, args...)
	err.Blame = blame
	return err
}

func (t Target) where() string { return t.Model.Provider + " at " + public(t.URL) }

func (t Target) setting(name string) string {
	return "models.providers." + t.Model.Provider + "." + name
}

// public leaves out the parts of u that may hold credentials.
func public(u *url.URL) string { return u.Scheme + "://" + u.Host + u.EscapedPath() }

// connectionError explains a request that got no response.
func (t Target) connectionError(err error) error {
	if explained, ok := errors.AsType[*llm.Error](err); ok {
		return explained // The authorizer failed.
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // without the URL
	}
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	certificate, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	op, _ := errors.AsType[*net.OpError](err)
	switch {
	case untrusted:
		return t.fail(llm.Unreachable, "the certificate of %s is not trusted (%s); check %s, or name its authority's file in SSL_CERT_FILE",
			t.where(), t.quote(certificate.Err.Error()), t.setting("baseUrl"))
	case op != nil && op.Op == "proxyconnect":
		return t.fail(llm.Unreachable, "cannot reach the proxy for %s (%s); check HTTPS_PROXY, HTTP_PROXY and NO_PROXY",
			t.where(), t.quote(op.Err.Error()))
	case notTLS || errors.Is(err, http.ErrSchemeMismatch):
		return t.fail(llm.Unreachable, "%s does not speak TLS; write http:// in %s", t.where(), t.setting("baseUrl"))
	case op != nil && op.Op == "dial":
		return t.fail(llm.Unreachable, "cannot reach %s (%s); check that the server is up and that %s is right",
			t.where(), t.quote(op.Err.Error()), t.setting("baseUrl"))
	}
	return t.fail(llm.Transient, "the connection to %s failed (%s); try again", t.where(), t.quote(err.Error()))
}

func (t Target) statusError(res *http.Response, body []byte) error {
	if to, err := res.Location(); err == nil && res.StatusCode/100 == 3 {
		return t.reject(llm.BlameForm, "%s redirects to %s; if you trust that address, put it in %s",
			t.where(), t.quote(public(to)), t.setting("baseUrl"))
	}
	f := ParseFault(body)
	f.status = res.StatusCode
	f.message = cmp.Or(f.message, http.StatusText(f.status))
	err := t.explain(f)
	switch advice := res.Header.Get("X-Should-Retry"); {
	case advice == "true" && err.Kind == llm.Rejected:
		err.Kind = llm.Transient
	case advice == "false" && err.Kind == llm.Transient:
		err.Kind = llm.Denied // A retry will not help, but another model may.
	}
	if err.Kind == llm.Transient {
		err.RetryAfter = cmp.Or(retryAfter(res.Header), f.retryDelay)
	}
	return err
}

func (t Target) eventError(err error) error {
	if f, ok := errors.AsType[*Fault](err); ok {
		return t.explain(f)
	}
	return t.fail(llm.Transient, "%s sent a broken event (%s); try again", t.where(), t.quote(err.Error()))
}

// noEventsError explains a 200 that held no event.
func (t Target) noEventsError(res *http.Response, body []byte) error {
	body = bytes.TrimSpace(body)
	switch {
	case bytes.Contains(body, []byte(`"error"`)) && !bytes.HasPrefix(body, []byte("<")) && !bytes.Contains(body, []byte(`"usage"`)):
		return t.explain(ParseFault(body))
	case len(body) == 0 || strings.HasPrefix(res.Header.Get("Content-Type"), "text/event-stream"):
		return t.cutError()
	}
	return t.reject(llm.BlameForm, "%s answered with %s, not an event stream; check %s and %s", t.where(),
		t.quote(cmp.Or(res.Header.Get("Content-Type"), "text")), t.setting("baseUrl"), t.setting("api"))
}

func (t Target) cutError() error {
	return t.fail(llm.Transient, "the answer from %s broke off before its end; try again", t.where())
}

// explain classifies what a server reported.
func (t Target) explain(f *Fault) *llm.Error {
	if ofPlan := t.explainPlan(f); ofPlan != nil {
		return ofPlan
	}
	provider, said := t.Model.Provider, t.quote(f.message)
	switch {
	case f.badKey() && t.keySource == "":
		return t.fail(llm.Denied, "%s wants a key; set %s", t.where(), t.setting("apiKey"))
	case f.badKey(): // The server is not quoted, since some echo parts of the key.
		return t.fail(llm.Denied, "%s refused the key from %s; put a valid key there", t.where(), t.keySource)
	case f.outOfCredit():
		return t.fail(llm.Denied, "the %s account is out of credit or over its spend limit (%s); add credit or raise the limit",
			provider, said)
	case f.exceedsTokenRate():
		return t.fail(llm.Denied, "this one request is over the %s account's rate limit on tokens a minute (%s); raise the limit, "+
			"or set contextWindow and maxTokens for %s below it", provider, said, t.Model.Ref())
	case f.status == http.StatusTooManyRequests || f.tokenRate():
		return t.fail(llm.Transient, "%s is limiting requests (%s); try again later", provider, said)
	case f.overflow():
		return t.fail(llm.Overflow, "the request is too large for %s (%s)", t.Model.Ref(), said)
	case f.filtered():
		return t.reject(llm.BlameContent, "the content filter of %s turned the request down (%s)", provider, said)
	}
	return t.explainStatus(f)
}

// explainStatus classifies a report whose wording has not settled it.
func (t Target) explainStatus(f *Fault) *llm.Error {
	provider, said := t.Model.Provider, t.quote(f.message)
	switch {
	case f.status == http.StatusRequestEntityTooLarge:
		return t.reject(llm.BlameBytes, "the request has too many bytes for %s (%s)", t.where(), said)
	case f.status == http.StatusGone:
		return t.fail(llm.Denied, "%s no longer serves %q (%s); choose another model", t.where(), t.Model.ID, said)
	case f.unknownModel(t.Model.ID):
		return t.fail(llm.Denied, "%s has no model %q (%s); %s", t.where(), t.Model.ID, said, t.modelFix())
	case f.status == http.StatusNotFound || f.status == http.StatusMethodNotAllowed:
		return t.fail(llm.Denied, "%s does not serve %s (%s); check %s and %s",
			t.where(), t.Model.API, said, t.setting("baseUrl"), t.setting("api"))
	case f.status == http.StatusForbidden:
		return t.fail(llm.Denied, "%s denied access to %s (%s); check what the account and its key may use", t.where(), t.Model.ID, said)
	case f.transient():
		return t.fail(llm.Transient, "%s failed to answer (%s); try again later", provider, said)
	case f.malformed():
		return t.reject(llm.BlameForm, "%s rejected the request: %s", provider, said)
	}
	return t.fail(llm.Rejected, "%s rejected the request: %s", provider, said)
}

func (t Target) modelFix() string {
	if t.Service == Ollama {
		return "run `ollama pull " + t.Model.ID + "`, or correct the name"
	}
	if t.Successor != "" {
		return "use its successor, " + t.Successor
	}
	return "correct the model's name in the config"
}

// quote makes another program's words fit to show: one short line, with no
// secret and no terminal control code.
func (t Target) quote(text string) string {
	words := strings.FieldsFunc(t.Redact(text), func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	runes := []rune(strings.TrimSuffix(strings.Join(words, " "), "."))
	if len(runes) > maxQuoteRunes {
		return string(runes[:maxQuoteRunes]) + "…"
	}
	return string(runes)
}

// Redact hides whatever the server was sent that may be a credential.
func (t Target) Redact(text string) string {
	for _, secret := range t.secrets() {
		text = strings.ReplaceAll(text, secret, "[redacted]")
	}
	return text
}

// secrets lists whatever the server was sent that may be a credential, longest
// first. Placeholders such as "x" are left out: they would match any text.
func (t Target) secrets() []string {
	password, _ := t.URL.User.Password()
	found := []string{password}
	for _, values := range t.URL.Query() {
		found = append(found, values...)
	}
	for name, values := range t.Header {
		if !strings.HasPrefix(name, "Anthropic-") {
			for _, value := range values {
				found = append(found, strings.TrimPrefix(value, "Bearer "))
			}
		}
	}
	slices.SortFunc(found, func(a, b string) int { return len(b) - len(a) })
	return slices.DeleteFunc(found, func(s string) bool { return len(s) < 4 })
}
