// Package testenv lets a test depend on an outside program. Where the program is
// missing the test is skipped, except with CI=true: there a skip would pass unseen.
package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"testing"
)

// Need ends the test unless program is installed.
func Need(t testing.TB, program string) {
	t.Helper()
	if found, err := Has(program); err != nil {
		t.Fatal(err)
	} else if !found {
		t.Skipf("%s is not installed", program)
	}
}

// Has reports whether program is installed. It fits testscript's Params.Condition,
// so that a script can begin with "[!bwrap] skip".
func Has(program string) (bool, error) {
	_, err := exec.LookPath(program)
	if err != nil && os.Getenv("CI") == "true" {
		return false, fmt.Errorf("CI must have %s installed: %w", program, err)
	}
	return err == nil, nil
}
