//go:build linux || darwin

package process

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// The size of a job's terminal. It is wide, so that programs cut few of their lines.
const terminalRows, terminalColumns = 40, 160

// spawnOnTerminal starts the command with a new pseudo-terminal as its controlling one.
func (r *run) spawnOnTerminal() error {
	master, err := unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	if err != nil {
		return fmt.Errorf("cannot open a terminal: %w", err)
	}
	defer unix.Close(master)
	terminal, err := openTerminal(master)
	if err != nil {
		return fmt.Errorf("cannot open a terminal: %w", err)
	}
	defer terminal.Close()
	r.pipe, err = pollableCopy(master)
	if err != nil {
		return err
	}
	r.stdin, err = pollableCopy(master)
	if err != nil {
		return err
	}
	r.cmd.Stdin, r.cmd.Stdout, r.cmd.Stderr = terminal, terminal, terminal
	r.cmd.SysProcAttr.Setctty = true
	r.group, err = startGroup(r.cmd)
	return err
}

// openTerminal returns the command's end of a pseudo-terminal.
func openTerminal(master int) (*os.File, error) {
	path, err := unlockTerminal(master)
	if err != nil {
		return nil, err
	}
	fd, err := unix.Open(path, unix.O_RDWR|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	_ = unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Row: terminalRows, Col: terminalColumns}) // Programs have a default.
	return os.NewFile(uintptr(fd), path), nil
}

// pollableCopy duplicates a descriptor as a file whose Close interrupts a read or a write.
func pollableCopy(fd int) (*os.File, error) {
	copied, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	err = unix.SetNonblock(copied, true)
	return os.NewFile(uintptr(copied), "terminal"), err
}
