//go:build unix

package sandbox_test

import (
	"testing"

	"github.com/chela-agent/chela/internal/guard/sandbox"
)

func TestPathsMapBothWays(t *testing.T) {
	mounts := sandbox.Mounts{
		{Host: "/home/w", Guest: "/workspace"},
		{Host: "/state/docs/", Guest: "/workspace/docs"},
		{Host: "/home/w/skills", Guest: "/skills"},
	}
	for guest, want := range map[string]string{
		"/workspace": "/home/w", "/workspace/a/../b": "/home/w/b", "/workspace/docs/a": "/state/docs/a", "/skills/x": "/home/w/skills/x",
		"/workspace/../etc": "", "/workspace2": "", "relative": "", "": "",
	} {
		if got, ok := mounts.ToHost(guest); got != want || ok != (want != "") {
			t.Errorf("ToHost(%q) = %q, %v", guest, got, ok)
		}
	}
	for host, want := range map[string]string{
		"/home/w": "/workspace", "/state/docs/a": "/workspace/docs/a", "/home/w/skills/x": "/skills/x",
		"/home/w/docs/covered": "", "/home/w2": "", "/home/w/..": "",
	} {
		if got, ok := mounts.ToGuest(host); got != want || ok != (want != "") {
			t.Errorf("ToGuest(%q) = %q, %v", host, got, ok)
		}
	}
}

func TestParseBind(t *testing.T) {
	for bind, want := range map[string]sandbox.Mount{
		"/a:/b":        {Host: "/a", Guest: "/b", Writable: true},
		"/a:/b:rw":     {Host: "/a", Guest: "/b", Writable: true},
		"/a:1,2:/b:ro": {Host: "/a:1,2", Guest: "/b"},
		"volume:/b":    {}, "/a": {}, "/a:b": {}, "/a:/b:ro,z": {},
	} {
		if got, err := sandbox.ParseBind(bind); got != want || (err != nil) != (want == sandbox.Mount{}) {
			t.Errorf("%s: got %+v, %v", bind, got, err)
		}
	}
}
