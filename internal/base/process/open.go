package process

import (
	"os/exec"
	"runtime"
)

// Open shows a file in the desktop's program for it, which outlives chela and a Ctrl-C.
func Open(path string, env []string) error {
	cmd := exec.Command("xdg-open", path)
	switch runtime.GOOS {
	case "darwin":
		cmd = exec.Command("open", path)
	case "windows":
		cmd = exec.Command("rundll32", "url.dll,FileProtocolHandler", path)
	}
	cmd.Env, cmd.SysProcAttr = env, detached()
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }() // The opener may last as long as the program that it starts.
	return nil
}
