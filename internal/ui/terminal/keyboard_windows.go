package terminal

import (
	"time"

	"golang.org/x/sys/windows"
)

func discardTyped(fd int) error { return windows.FlushConsoleInputBuffer(windows.Handle(fd)) }

// setMode changes how the console takes input. Ctrl-C stays a signal in every mode.
func setMode(fd int, m mode) (restore func(), err error) {
	var before uint32
	if err := windows.GetConsoleMode(windows.Handle(fd), &before); err != nil {
		return nil, err
	}
	next := before &^ (windows.ENABLE_ECHO_INPUT | windows.ENABLE_LINE_INPUT)
	if m.echo {
		next |= windows.ENABLE_ECHO_INPUT
	}
	if m.lines {
		next |= windows.ENABLE_LINE_INPUT
	}
	return func() { _ = windows.SetConsoleMode(windows.Handle(fd), before) }, windows.SetConsoleMode(windows.Handle(fd), next)
}

func awaitInput(fd int, within time.Duration) (bool, error) {
	event, err := windows.WaitForSingleObject(windows.Handle(fd), uint32(within.Milliseconds()))
	return event == windows.WAIT_OBJECT_0, err
}

// takesEscapes switches escape sequences on, and reports whether the console has them.
func takesEscapes(fd int) bool {
	var mode uint32
	return windows.GetConsoleMode(windows.Handle(fd), &mode) == nil &&
		windows.SetConsoleMode(windows.Handle(fd), mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}
