package cdp

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestCallsGetTheirOwnAnswersAndEndWithTheBrowser(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fromBrowser, browser := io.Pipe()
		sent, toBrowser := io.Pipe()
		defer sent.Close()
		var events []string
		s := New(fromBrowser, toBrowser, func(e Event) { events = append(events, e.Session.ID+" "+e.Method) }).Session("tab")

		calls := bufio.NewReader(sent)
		first, _ := s.Start(t.Context(), "A", nil)
		if got, _ := calls.ReadString(0); got != `{"id":1,"sessionId":"tab","method":"A"}`+"\x00" {
			t.Errorf("sent %q", got)
		}
		second, _ := s.Start(t.Context(), "B", nil)
		fmt.Fprint(browser, `{"id":2,"result":7}`+"\x00"+`{"method":"E","sessionId":"tab"}`+"\x00"+`{"id":1,"result":{broken`+"\x00")
		var n int
		if err := second.Wait(t.Context(), &n); err != nil || n != 7 {
			t.Errorf("the second call got %d, %v", n, err)
		}
		if _, refused := errors.AsType[*Error](first.Wait(t.Context(), nil)); !refused || len(events) != 1 || events[0] != "tab E" {
			t.Errorf("the first call was refused: %t, and the events were %q", refused, events)
		}

		// The browser has stopped reading.
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if err := s.Call(ctx, "C", nil, nil); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		browser.Close()
		if err := s.Call(t.Context(), "D", nil, nil); !errors.Is(err, ErrClosed) {
			t.Errorf("got %v", err)
		}
	})
}

func FuzzMessages(f *testing.F) {
	f.Add(`{"id":1,"result":{}}` + "\x00" + `{"method":"E","params":[]}` + "\x00" + `{"id":2,"error":`)
	f.Fuzz(func(t *testing.T, noise string) {
		last := ""
		conn := New(strings.NewReader(noise+"\x00"+`{"method":"Last"}`+"\x00"), io.Discard, func(e Event) { last = e.Method })
		<-conn.Session("").Done()
		if last != "Last" {
			t.Errorf("the event after the noise was lost; the last was %q", last)
		}
	})
}
