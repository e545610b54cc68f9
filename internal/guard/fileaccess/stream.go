package fileaccess

import (
	"errors"
	"os"
)

// Stream opens the regular file at a path that the model gave, under the rules of [Rules.Read]. The caller closes it.
func (r *Rules) Stream(given string) (file *os.File, size int64, err error) {
	err = r.open(given, false, func(root *os.Root, name string) error {
		info, err := root.Stat(name) // first, since opening a pipe would block
		if err != nil {
			return err
		}
		if !info.Mode().IsRegular() {
			return errors.New("not a regular file")
		}
		size = info.Size()
		file, err = root.Open(name)
		return err
	})
	return file, size, err
}
