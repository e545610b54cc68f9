// Package panics keeps a bug in one piece of work from ending the process.
package panics

import (
	"fmt"
	"runtime/debug"
)

// An Error is a panic that was caught. Its first line is fit for a person, and the stack follows.
type Error struct {
	Value any
	Stack []byte
}

func (e *Error) Error() string { return fmt.Sprintf("a bug in chela: %v\n%s", e.Value, e.Stack) }

// Catch runs work, and returns its error or its panic.
func Catch(work func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = &Error{value, debug.Stack()}
		}
	}()
	return work()
}
