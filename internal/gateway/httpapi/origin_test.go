package httpapi

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chela-agent/chela/internal/config"
)

// A configuredGateway has only a config.
type configuredGateway struct {
	Gateway
	config *config.Config
}

func (g configuredGateway) Config() *config.Config { return g.config }

func TestFaultyOriginsAreLoggedOnceForEachConfig(t *testing.T) {
	home := t.TempDir()
	if err := os.Mkdir(filepath.Join(home, ".chela"), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(home, ".chela", "chela.json"), []byte(`{gateway: {controlUi: {allowedOrigins: 5}}}`), 0o600); err != nil {
		t.Fatal(err)
	}
	var log strings.Builder
	s := &server{Options: Options{Log: slog.New(slog.NewTextHandler(&log, nil)), Page: Page{Protect: func(http.Header) {}}}}
	for configs := 1; configs <= 2; configs++ {
		cfg, err := config.Load(config.Host{Home: home})
		if err != nil {
			t.Fatal(err)
		}
		s.Gateway = configuredGateway{config: cfg}
		for range 3 {
			s.sameOrigin(http.NotFoundHandler()).ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "http://127.0.0.1/", nil))
		}
		if got := strings.Count(log.String(), "the page allows no other origin"); got != configs {
			t.Fatalf("%d configs gave %d lines:\n%s", configs, got, &log)
		}
	}
}
