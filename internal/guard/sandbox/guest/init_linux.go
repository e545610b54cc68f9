package guest

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// runInit is the sandbox's first process. When it exits, the kernel ends all the others.
func runInit() int {
	runtime.LockOSThread() // The filter binds one thread, and the script must be started from that one.
	config, err := prepare()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	fmt.Print("\x00") // See process.Spec.LaunchError.
	pid, err := start(config)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	go exitWithParent()
	return reap(pid, config.Lingers)
}

func prepare() (config Config, err error) {
	// No process of the sandbox may then read this one's memory or descriptors.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return config, err
	}
	for _, fd := range []int{ControlFD, ConfigFD, ProgramFD} {
		unix.CloseOnExec(fd)
	}
	if err := json.NewDecoder(os.NewFile(ConfigFD, "config")).Decode(&config); err != nil {
		return config, fmt.Errorf("reading what to run: %w", err)
	}
	if err := errors.Join(checkMounts(config.Mounts), enforce(config.Limits, config.Mounts)); err != nil {
		return config, err
	}
	if config.Networked {
		return config, handOverNetwork()
	}
	_, err = installFilter(false)
	return config, err
}

func checkMounts(mounts []Mounted) error {
	for _, m := range mounts {
		var found unix.Stat_t
		err := unix.Lstat(string(m.Path), &found)
		if err != nil || uint64(found.Dev) != m.Device || found.Ino != m.Inode { //nolint:unconvert // Dev's type depends on the processor.
			return fmt.Errorf("%s changed while it was being mounted; try again", m.Path)
		}
	}
	return nil
}

func start(config Config) (pid int, err error) {
	if err := os.Chdir(config.Workdir); err != nil {
		return 0, fmt.Errorf("cannot work in %s: %w", config.Workdir, errors.Unwrap(err))
	}
	// A request to end reaches the script's processes too, and they are given time to tidy up.
	signal.Notify(make(chan os.Signal, 1), unix.SIGTERM, unix.SIGINT, unix.SIGHUP, unix.SIGQUIT)
	argv := append(shell(config.Env), "-c", config.Script)
	program := argv[0]
	argv[0] = filepath.Base(program) // The shell starts its messages with this.
	attributes := &syscall.ProcAttr{Env: config.Env, Files: []uintptr{0, 1, 2}}
	if _, err := unix.IoctlGetTermios(0, unix.TCGETS); err == nil {
		// The script gets the terminal's foreground to itself, or Ctrl-C would end bubblewrap too.
		attributes.Sys = &syscall.SysProcAttr{Foreground: true}
	}
	return syscall.ForkExec(program, argv, attributes)
}

// shell returns the arguments that start the system's bash or else one on the script's PATH, as on NixOS, or else sh.
func shell(env []string) []string {
	dirs := []string{"/bin", "/usr/bin"}
	for _, pair := range env {
		if path, isPath := strings.CutPrefix(pair, "PATH="); isPath {
			dirs = append(dirs, filepath.SplitList(path)...)
		}
	}
	for _, dir := range dirs {
		if bash := filepath.Join(dir, "bash"); filepath.IsAbs(dir) && unix.Access(bash, unix.X_OK) == nil {
			return []string{bash, "--noprofile", "--norc"}
		}
	}
	return []string{"/bin/sh"}
}

// exitWithParent ends the sandbox when the process outside has gone, even if that was killed.
func exitWithParent() {
	for {
		if n, err := unix.Read(ControlFD, make([]byte, 1)); n <= 0 && !errors.Is(err, unix.EINTR) {
			os.Exit(1)
		}
	}
}

// reap collects processes until the script has ended, and returns its exit status. With lingers it
// goes on until none is left, and meanwhile sends the status to the process outside.
func reap(script int, lingers bool) (code int) {
	for pid := 0; pid != script; {
		var status unix.WaitStatus
		pid, _ = unix.Wait4(-1, &status, 0, nil) // While the script runs, only a signal makes this fail.
		code = status.ExitStatus()
		if status.Signaled() {
			code = 128 + int(status.Signal())
		}
	}
	if !lingers {
		return code
	}
	for options := unix.WNOHANG; ; {
		pid, err := unix.Wait4(-1, nil, options, nil)
		switch {
		case errors.Is(err, unix.ECHILD):
			return code
		case pid == 0 && err == nil:
			_, _ = unix.Write(ControlFD, []byte{byte(code)}) // If nobody is there, exitWithParent acts.
			options = 0
		}
	}
}
