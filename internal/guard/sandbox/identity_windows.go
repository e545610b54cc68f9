package sandbox

import "io/fs"

// identify finds no hard links on Windows, whose listings do not count them.
func identify(fs.FileInfo) (id fileID, linked bool) { return fileID{}, false }
