package store

import (
	"errors"
	"io/fs"
	"os"
	"time"
)

// usedSuffix names the empty file beside a SQLite file which says that there has been a database.
const usedSuffix = ".used"

// markUsed lets [sqlite.vanished] tell a lost database from a new state folder. A folder that cannot be written goes without.
func (e sqlite) markUsed() {
	if mark, err := os.OpenFile(e.path+usedSuffix, os.O_CREATE, 0o600); err == nil {
		_ = mark.Close() // Nothing was written.
	}
}

func (e sqlite) vanished() bool {
	// The mark is looked at first: another process makes it only after it has filled the file.
	if _, err := os.Stat(e.path + usedSuffix); err != nil {
		return false
	}
	file, err := os.Stat(e.path)
	return errors.Is(err, fs.ErrNotExist) || err == nil && file.Size() == 0
}

// vanishedNotice is the first row of a database that takes the place of a lost one.
func vanishedNotice(path string) Notice {
	return Notice{
		ID: "database vanished", At: time.Now(), Problem: true,
		Text: "⚠️ The database " + path + " was missing or empty, so chela began a new one, without the earlier conversations, " +
			"reminders and jobs. If you have a backup, stop the gateway and put it in this file's place.",
	}
}
