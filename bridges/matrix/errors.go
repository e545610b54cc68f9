package main

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"maunium.net/go/mautrix"

	"github.com/chela-agent/chela/bridge"
)

func permanent(format string, args ...any) error {
	return &bridge.Error{Kind: bridge.Permanent, Message: fmt.Sprintf(format, args...)}
}

const signInHint = "; sign in with `chela channels add matrix`"

func signedOut(cause string) error {
	return &bridge.Error{Kind: bridge.SignedOut, Message: cause + signInHint}
}

// classify says whether trying again can help. Whatever the homeserver did not refuse outright may pass.
func classify(err error) *bridge.Error {
	if known, ok := errors.AsType[*bridge.Error](err); ok {
		return known
	}
	failure := &bridge.Error{Kind: bridge.Transient, Message: err.Error()}
	unreached, isUnreached := errors.AsType[*url.Error](err)
	response, ok := errors.AsType[mautrix.HTTPError](err)
	switch {
	case isUnreached:
		failure.Message = "the homeserver cannot be reached: " + unreached.Err.Error()
	case !ok || response.Response == nil:
	case response.IsStatus(http.StatusTooManyRequests):
		failure.RetryAfter = retryAfter(response)
	case response.IsStatus(http.StatusRequestEntityTooLarge):
		failure.Kind, failure.Message = bridge.Permanent, "it is larger than the homeserver takes"
	case response.RespError == nil: // A proxy answers so while the homeserver is down, and its page is of no use in a message.
		const format = "the answer (HTTP %d) is not a Matrix homeserver's; it is down, or homeserver has the wrong address"
		failure.Message = fmt.Sprintf(format, response.Response.StatusCode)
	case response.Response.StatusCode < http.StatusInternalServerError && !response.IsStatus(http.StatusUnauthorized):
		failure.Kind = bridge.Permanent
	}
	return failure
}

// isPermanent reports whether err is a failure that would only be repeated.
func isPermanent(err error) bool { return err != nil && classify(err).Kind == bridge.Permanent }

// retryAfter reads the wait from the body, which is more exact, or else from the header that newer servers send alone.
func retryAfter(response mautrix.HTTPError) time.Duration {
	if response.RespError != nil {
		if ms, ok := response.RespError.ExtraData["retry_after_ms"].(float64); ok {
			return time.Duration(ms) * time.Millisecond
		}
	}
	seconds, _ := strconv.Atoi(response.Response.Header.Get("Retry-After")) // Zero leaves the wait to chela.
	return time.Duration(seconds) * time.Second
}

// isSoftLogout reports whether a token has only expired, so that its device and that device's keys remain.
func isSoftLogout(err error) bool {
	response, ok := errors.AsType[mautrix.RespError](err)
	return ok && response.ExtraData["soft_logout"] == true
}
