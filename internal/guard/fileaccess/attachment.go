package fileaccess

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/chela-agent/chela/internal/guard/policy"
)

// OpenAttachment opens a regular file that is to be sent as it is. It is stricter than [Rules.Read], whose
// callers mask keys in what they show: a shared run is refused a file that holds one. The caller closes the file.
func (r *Rules) OpenAttachment(given string) (file *os.File, size int64, err error) {
	if err := r.CheckAttach(given); err != nil {
		return nil, 0, err
	}
	opened, err := r.Read(given)
	if err == nil && opened.Content == nil {
		err = fmt.Errorf("%s: not a regular file", given)
	}
	return opened.Content, opened.Size, err
}

const errHoldsKey policy.Refusal = "it holds a key, and others can read this chat; the owner can ask in a private chat"

// CheckAttach refuses a shared run a file that holds a key.
func (r *Rules) CheckAttach(given string) error {
	if !r.Shared {
		return nil
	}
	at, err := r.locate(given, false)
	if err == nil && r.privacy().scanner().fileHasKey(filepath.Join(at.base, at.name)) {
		err = errHoldsKey
	}
	if err != nil {
		return fmt.Errorf("%s: %w", given, err)
	}
	return nil
}
