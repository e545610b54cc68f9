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

// An Explainer turns what went wrong with one request into an [*llm.Error] that says what to do, and holds no secret.
type Explainer struct {
	model     llm.Model
	url       *url.URL
	service   Service
	traits    Trait
	successor string
	sent      Authorization
}

// explainer returns the one for a request to t that was sent so.
func (t Target) explainer(sent Authorization) Explainer {
	return Explainer{model: t.Model, url: t.URL, service: t.Service, traits: t.Traits, successor: t.Successor, sent: sent}
}

func (e Explainer) has(trait Trait) bool { return e.traits&trait != 0 }

func failure(kind llm.Kind, format string, args ...any) *llm.Error {
	return &llm.Error{Kind: kind, Message: fmt.Sprintf(format, args...)}
}

func rejection(blame llm.Blame, format string, args ...any) *llm.Error {
	return &llm.Error{Kind: llm.Rejected, Blame: blame, Message: fmt.Sprintf(format, args...)}
}

func (e Explainer) where() string { return e.model.Provider + " at " + public(e.url) }

func (e Explainer) setting(name string) string {
	return "models.providers." + e.model.Provider + "." + name
}

// public leaves out the parts of u that may hold credentials.
func public(u *url.URL) string { return u.Scheme + "://" + u.Host + u.EscapedPath() }

// authError classifies an authorizer's failure.
func (e Explainer) authError(err error) *llm.Error {
	denied := failure(llm.Denied, "cannot sign in to %s: %s", e.where(), e.quote(err.Error()))
	if classified, ok := errors.AsType[*llm.Error](err); ok {
		denied.Kind, denied.RetryAfter = classified.Kind, classified.RetryAfter
	}
	return denied
}

// connectionError explains a request that got no response.
func (e Explainer) connectionError(err error) error {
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
		return failure(llm.Unreachable, "the certificate of %s is not trusted (%s); check %s, or name its authority's file in SSL_CERT_FILE",
			e.where(), e.quote(certificate.Err.Error()), e.setting("baseUrl"))
	case op != nil && op.Op == "proxyconnect":
		return failure(llm.Unreachable, "cannot reach the proxy for %s (%s); check HTTPS_PROXY, HTTP_PROXY and NO_PROXY",
			e.where(), e.quote(op.Err.Error()))
	case notTLS || errors.Is(err, http.ErrSchemeMismatch):
		return failure(llm.Unreachable, "%s does not speak TLS; write http:// in %s", e.where(), e.setting("baseUrl"))
	case op != nil && op.Op == "dial":
		return failure(llm.Unreachable, "cannot reach %s (%s); check that the server is up and that %s is right",
			e.where(), e.quote(op.Err.Error()), e.setting("baseUrl"))
	}
	return failure(llm.Transient, "the connection to %s failed (%s); try again", e.where(), e.quote(err.Error()))
}

func (e Explainer) statusError(res *http.Response, body []byte) error {
	if to, err := res.Location(); err == nil && res.StatusCode/100 == 3 {
		return rejection(llm.BlameForm, "%s redirects to %s; if you trust that address, put it in %s",
			e.where(), e.quote(public(to)), e.setting("baseUrl"))
	}
	f := ParseFault(body)
	f.status = res.StatusCode
	f.message = cmp.Or(f.message, http.StatusText(f.status))
	err := e.explain(f)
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

func (e Explainer) eventError(err error) error {
	if f, ok := errors.AsType[*Fault](err); ok {
		return e.explain(f)
	}
	return failure(llm.Transient, "%s sent a broken event (%s); try again", e.where(), e.quote(err.Error()))
}

// noEventsError explains a 200 that held no event.
func (e Explainer) noEventsError(res *http.Response, body []byte) error {
	body = bytes.TrimSpace(body)
	switch {
	case bytes.Contains(body, []byte(`"error"`)) && !bytes.HasPrefix(body, []byte("<")) && !bytes.Contains(body, []byte(`"usage"`)):
		return e.explain(ParseFault(body))
	case len(body) == 0 || strings.HasPrefix(res.Header.Get("Content-Type"), "text/event-stream"):
		return e.cutError()
	}
	return rejection(llm.BlameForm, "%s answered with %s, not an event stream; check %s and %s", e.where(),
		e.quote(cmp.Or(res.Header.Get("Content-Type"), "text")), e.setting("baseUrl"), e.setting("api"))
}

func (e Explainer) cutError() error {
	return failure(llm.Transient, "the answer from %s broke off before its end; try again", e.where())
}

// explain classifies what a server reported.
func (e Explainer) explain(f *Fault) *llm.Error {
	if ofPlan := e.explainPlan(f); ofPlan != nil {
		return ofPlan
	}
	provider, said := e.model.Provider, e.quote(f.message)
	switch {
	case f.badKey() && e.sent.keySource == "":
		return failure(llm.Denied, "%s wants a key; set %s", e.where(), e.setting("apiKey"))
	case f.badKey(): // The server is not quoted, since some echo parts of the key.
		return failure(llm.Denied, "%s refused the key from %s; put a valid key there", e.where(), e.sent.keySource)
	case f.outOfCredit():
		return failure(llm.Denied, "the %s account is out of credit or over its spend limit (%s); add credit or raise the limit",
			provider, said)
	case f.exceedsTokenRate():
		return failure(llm.Denied, "this one request is over the %s account's rate limit on tokens a minute (%s); raise the limit, "+
			"or set contextWindow and maxTokens for %s below it", provider, said, e.model.Ref())
	case f.status == http.StatusTooManyRequests || f.tokenRate():
		return failure(llm.Transient, "%s is limiting requests (%s); try again later", provider, said)
	case f.overflow():
		return failure(llm.Overflow, "the request is too large for %s (%s)", e.model.Ref(), said)
	case f.filtered():
		return rejection(llm.BlameContent, "the content filter of %s turned the request down (%s)", provider, said)
	}
	return e.explainStatus(f)
}

// explainStatus classifies a report whose wording has not settled it.
func (e Explainer) explainStatus(f *Fault) *llm.Error {
	provider, said := e.model.Provider, e.quote(f.message)
	switch {
	case f.status == http.StatusRequestEntityTooLarge:
		return rejection(llm.BlameBytes, "the request has too many bytes for %s (%s)", e.where(), said)
	case f.status == http.StatusGone:
		return failure(llm.Denied, "%s no longer serves %q (%s); choose another model", e.where(), e.model.ID, said)
	case f.unknownModel(e.model.ID):
		return failure(llm.Denied, "%s has no model %q (%s); %s", e.where(), e.model.ID, said, e.modelFix())
	case f.status == http.StatusNotFound || f.status == http.StatusMethodNotAllowed:
		return failure(llm.Denied, "%s does not serve %s (%s); check %s and %s",
			e.where(), e.model.API, said, e.setting("baseUrl"), e.setting("api"))
	case f.status == http.StatusForbidden:
		return failure(llm.Denied, "%s denied access to %s (%s); check what the account and its key may use", e.where(), e.model.ID, said)
	case f.transient():
		return failure(llm.Transient, "%s failed to answer (%s); try again later", provider, said)
	case f.malformed():
		return rejection(llm.BlameForm, "%s rejected the request: %s", provider, said)
	}
	return failure(llm.Rejected, "%s rejected the request: %s", provider, said)
}

func (e Explainer) modelFix() string {
	if e.service == Ollama {
		return "run `ollama pull " + e.model.ID + "`, or correct the name"
	}
	if e.successor != "" {
		return "use its successor, " + e.successor
	}
	return "correct the model's name in the config"
}

// quote makes another program's words fit to show: one short line, with no
// secret and no terminal control code.
func (e Explainer) quote(text string) string {
	words := strings.FieldsFunc(e.Redact(text), func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	runes := []rune(strings.TrimSuffix(strings.Join(words, " "), "."))
	if len(runes) > maxQuoteRunes {
		return string(runes[:maxQuoteRunes]) + "…"
	}
	return string(runes)
}

// Redact hides whatever the server was sent that may be a credential.
func (e Explainer) Redact(text string) string {
	for _, secret := range e.secrets() {
		text = strings.ReplaceAll(text, secret, "[redacted]")
	}
	return text
}

// secrets lists whatever the server was sent that may be a credential, longest
// first. Placeholders such as "x" are left out: they would match any text.
func (e Explainer) secrets() []string {
	password, _ := e.url.User.Password()
	found := []string{password}
	for _, values := range e.url.Query() {
		found = append(found, values...)
	}
	for name, values := range e.sent.Header {
		if !strings.HasPrefix(name, "Anthropic-") {
			for _, value := range values {
				found = append(found, strings.TrimPrefix(value, "Bearer "))
			}
		}
	}
	slices.SortFunc(found, func(a, b string) int { return len(b) - len(a) })
	return slices.DeleteFunc(found, func(s string) bool { return len(s) < 4 })
}
