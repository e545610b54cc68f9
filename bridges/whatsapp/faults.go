package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"go.mau.fi/whatsmeow"
	"go.mau.fi/whatsmeow/types/events"

	"github.com/chela-agent/chela/bridge"
)

const (
	// shortestBan is the wait after a ban whose length WhatsApp does not give.
	shortestBan = time.Hour
	// missedPings is how many pings in a row may go unanswered before the connection counts as dead.
	missedPings = 3

	outdated = "WhatsApp refuses this version of " + program + "; install a newer one, and restart the gateway"
)

// notLinked returns the error of an account that has no keys. ended is why it lost them, or "" if it never had any.
func notLinked(ended string) error {
	ended = cmp.Or(ended, "WhatsApp is not linked, and a link that OpenClaw made cannot be used")
	return &bridge.Error{Kind: bridge.SignedOut, Message: ended} // chela adds the command that links it.
}

func logoutReason(reason events.ConnectFailureReason) string {
	switch reason {
	case events.ConnectFailureUnknownLogout:
		return "WhatsApp logged chela out with code 406, which it gives for a banned number"
	case events.ConnectFailureMainDeviceGone:
		return "WhatsApp logged chela out with code 403, which it gives after a change of phones or a ban"
	}
	return "WhatsApp logged chela out, as it does when the device is removed on the phone or the phone is long unused"
}

func banned(link linkState) error {
	const format = "WhatsApp has banned this number for a time (%s); chela stays away until %s"
	message := fmt.Sprintf(format, link.Ban, link.BannedUntil.UTC().Format("2006-01-02 15:04 UTC"))
	return &bridge.Error{Kind: bridge.Transient, Message: message, RetryAfter: time.Until(link.BannedUntil)}
}

// connectionFault returns why an event ends a connection whose keys are still good, or nil if it does not.
func connectionFault(event any) error {
	switch e := event.(type) {
	case *events.StreamReplaced:
		return permanent("another program has connected to WhatsApp with a copy of this link; stop it, and restart the gateway")
	case *events.ClientOutdated:
		return permanent(outdated)
	case *events.ConnectFailure:
		return fmt.Errorf("WhatsApp refused the connection (%s)", strings.TrimSpace(e.Reason.String()+" "+e.Message))
	case *events.StreamError:
		return fmt.Errorf("WhatsApp ended the connection with code %s", e.Code)
	case *events.Disconnected, *events.ManualLoginReconnect:
		return errors.New("the connection to WhatsApp was closed")
	case *events.KeepAliveTimeout:
		if e.ErrorCount >= missedPings {
			return errors.New("WhatsApp has stopped answering")
		}
	}
	return nil
}

// whileOffline returns the error of a request that got no session. The fault is the connection's, so the request may yet work.
func whileOffline(err error) error {
	if kindOf(err) == bridge.Permanent {
		return errors.New(err.Error())
	}
	return err
}

// sendFault says whether a message that failed could go later.
func sendFault(err error) error {
	if errors.Is(err, whatsmeow.ErrNotInGroup) || errors.Is(err, whatsmeow.ErrGroupNotFound) {
		return permanent("the linked number is not in that WhatsApp group, or the group is gone")
	}
	if !errors.Is(err, whatsmeow.ErrServerReturnedError) {
		return fmt.Errorf("WhatsApp did not confirm the message: %w", err)
	}
	text := err.Error()
	code, _ := strconv.Atoi(text[strings.LastIndexByte(text, ' ')+1:]) // The library has the code only as text.
	message := fmt.Sprintf("WhatsApp refused the message with code %d", code)
	switch {
	case code == http.StatusTooManyRequests:
		return &bridge.Error{Kind: bridge.Transient, Message: message, RetryAfter: time.Minute}
	case code >= http.StatusBadRequest && code < http.StatusInternalServerError:
		return permanent("%s", message)
	}
	return errors.New(message)
}
