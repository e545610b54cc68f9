package config_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chela-agent/chela/internal/config"
)

func heartbeatOf(t *testing.T, block string) (config.Heartbeat, error) {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "chela.json"), []byte(`{agents: {defaults: {userTimezone: "Asia/Tokyo", heartbeat: {`+block+`}}}}`), 0o600); err != nil {
		t.Fatal(err)
	}
	cfg, err := config.Load(config.Host{Home: dir, Environ: []string{"CHELA_STATE_DIR=" + dir, "TZ=Europe/Berlin"}})
	if err != nil {
		t.Fatal(err)
	}
	a, err := cfg.Agents.Get("")
	if err != nil {
		t.Fatal(err)
	}
	return a.Heartbeat.Get()
}

func TestHeartbeatInterval(t *testing.T) {
	for block, want := range map[string]time.Duration{
		``: 30 * time.Minute, `every: "0m"`: 0, `every: 0`: 0, `every: "1s"`: time.Second, `every: "15"`: 15 * time.Minute,
		`every: "1H30M"`: 90 * time.Minute, `every: "1d12h"`: 36 * time.Hour,
	} {
		if h, err := heartbeatOf(t, block); err != nil || h.Every != want {
			t.Errorf("%s: %v, %v", block, h.Every, err)
		}
	}
}

func TestActiveHours(t *testing.T) {
	for block, want := range map[string]string{ // a mark for every third hour from midnight UTC
		``:                                "########",
		`start: "09:00", end: "18:00"`:    "###.....",
		`start: "18:00", end: "24:00"`:    "...##...",
		`start: "21:00", end: "6:00"`:     "....###.",
		`start: "12:00", timezone: "UTC"`: "....####",
		`end: "04:00", timezone: "local"`: "#.......",
	} {
		h, err := heartbeatOf(t, "activeHours: {"+block+"}")
		got := ""
		for hour := 0; hour < 24; hour += 3 {
			got += map[bool]string{true: "#", false: "."}[h.Hours.Contain(time.Date(2027, 1, 11, hour, 0, 0, 0, time.UTC))]
		}
		if err != nil || got != want {
			t.Errorf("%s: %s, want %s (%v)", block, got, want, err)
		}
	}
}

func TestAFaultyHeartbeatIsOffAndNamesItsKey(t *testing.T) {
	for block, key := range map[string]string{
		`every: "soon"`: "every", `every: "10ms"`: "every", `every: "-5m"`: "every", `ackMaxChars: -1`: "ackMaxChars",
		`activeHours: {start: "9am"}`: "activeHours.start", `activeHours: {start: "08:00", end: "08:00"}`: "activeHours.end",
		`activeHours: {start: "24:00"}`: "activeHours.start", `activeHours: {timezone: "Mars"}`: "activeHours.timezone",
	} {
		if h, err := heartbeatOf(t, block); err == nil || h.Every != 0 || !strings.Contains(err.Error(), "heartbeat."+key) {
			t.Errorf("%s: every %v, %v", block, h.Every, err)
		}
	}
}
