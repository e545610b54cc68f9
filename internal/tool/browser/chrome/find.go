package chrome

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
)

// A MissingError says that there is no browser to start, and how to get one.
type MissingError struct{ configured string }

func (e MissingError) Error() string {
	if e.configured != "" {
		return fmt.Sprintf("there is no program at %s, which the config gives as the browser's executablePath", e.configured)
	}
	how := "install Chromium (on Debian, `sudo apt install chromium`) or Google Chrome"
	switch runtime.GOOS {
	case "darwin":
		how = "install Google Chrome (`brew install --cask google-chrome`)"
	case "windows":
		how = "install Google Chrome (`winget install Google.Chrome`)"
	}
	return "no browser is installed; " + how + ", or name one in browser.executablePath"
}

// ForOwner marks the error as one that only the owner can mend.
func (MissingError) ForOwner() {}

// Find returns the path of the configured program or, if that is "", of an installed browser. Its error is a [MissingError].
func Find(configured string) (string, error) {
	names := []string{configured}
	if configured == "" {
		names = candidates()
	}
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", MissingError{configured}
}

func candidates() (names []string) {
	switch runtime.GOOS {
	case "darwin":
		for _, app := range []string{"Google Chrome", "Chromium", "Brave Browser", "Microsoft Edge"} {
			inside := filepath.Join("Applications", app+".app", "Contents", "MacOS", app)
			names = append(names, "/"+inside, filepath.Join(os.Getenv("HOME"), inside))
		}
	case "windows":
		for _, program := range []string{
			`Google\Chrome\Application\chrome.exe`, `Chromium\Application\chrome.exe`,
			`BraveSoftware\Brave-Browser\Application\brave.exe`, `Microsoft\Edge\Application\msedge.exe`,
		} {
			for _, variable := range []string{"ProgramFiles", "ProgramFiles(x86)", "LocalAppData"} {
				names = append(names, filepath.Join(os.Getenv(variable), program))
			}
		}
	}
	return append(names, "google-chrome", "google-chrome-stable", "chromium", "chromium-browser", "brave-browser", "microsoft-edge")
}
