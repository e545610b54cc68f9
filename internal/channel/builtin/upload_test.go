package builtin_test

import (
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/chela-agent/chela/internal/base/blob"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/builtin"
	"github.com/chela-agent/chela/internal/channel/channeltest"
)

// The services' fakes keep what they are sent, which would hide what an adapter allocates. This server only counts it.
func TestNoAdapterHoldsAFileInMemory(t *testing.T) {
	const size = 45 << 20
	var received atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		n, _ := io.Copy(io.Discard, r.Body)
		received.Add(n)
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"ok":true,"upload_url":"http://%s/upload","file_id":"F1","files":[{"id":"F1"}]}`, r.Host)
	}))
	defer server.Close()
	config := fmt.Sprintf(`{channels: {
		telegram: {apiRoot: %[1]q, botToken: "1:a"},
		discord: {apiRoot: %[1]q, token: "a"},
		slack: {apiRoot: %[1]q, botToken: "xoxb-a", appToken: "xapp-a"},
	}}`, server.URL)
	file := &blob.File{Name: "large", Size: size, Open: func() (io.ReadCloser, error) {
		return io.NopCloser(io.LimitReader(rand.Reader, size)), nil
	}}

	for _, service := range builtin.Services() {
		if service.ProgramKeys != nil { // Its bridge does the uploading.
			continue
		}
		adapter := channeltest.Only(t, channeltest.Accounts(t, service, config))
		received.Store(0)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		err := adapter.Send(t.Context(), channel.Outbound{Chat: channel.Chat{Kind: channel.Room, ID: "1"}, File: file})
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; err != nil || received.Load() < size || allocated > size/10 {
			t.Errorf("%s sent %d bytes and allocated %d: %v", service.Name, received.Load(), allocated, err)
		}
	}
}
