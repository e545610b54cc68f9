//go:build unix

package channels

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheInstallCommandRunsInTheCheckout(t *testing.T) {
	checkout := filepath.Join(t.TempDir(), "Ann's $code")
	if err := os.Mkdir(checkout, 0o700); err != nil {
		t.Fatal(err)
	}
	_, line, _ := strings.Cut(howToRun("pwd", checkout), "\n")
	out, err := exec.CommandContext(t.Context(), "sh", "-c", line).Output()
	if got := strings.TrimSpace(string(out)); err != nil || got != checkout {
		t.Errorf("%s ran in %q (%v)", line, got, err)
	}
}
