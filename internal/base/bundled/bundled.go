// Package bundled holds the files that ship inside the binary: the manual, the
// bundled skills and the starter workspace.
package bundled

import (
	"embed"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/gofrs/flock"

	"github.com/chela-agent/chela/docs"
)

//go:embed skills starter
var files embed.FS

func folder(name string) fs.FS {
	sub, err := fs.Sub(files, name)
	if err != nil {
		panic(err) // the name is a constant
	}
	return sub
}

// dirName is the folder, in the state folder, that [Unpack] owns.
const dirName = "bundled"

// Dirs are the unpacked folders.
type Dirs struct{ Docs, Skills string }

// Unpack puts the manual and the skills where tools can read them, unless this
// build's are there already.
func Unpack(stateDir string) (Dirs, error) {
	root := filepath.Join(stateDir, dirName)
	dirs := Dirs{filepath.Join(root, "docs"), filepath.Join(root, "skills")}
	stamp := filepath.Join(dirs.Docs, fmt.Sprintf(".unpacked-%08x", checksum()))
	if exists(stamp) {
		return dirs, nil
	}

	if err := os.MkdirAll(root, 0o700); err != nil {
		return Dirs{}, err
	}
	lock := flock.New(filepath.Join(root, ".lock"))
	if err := lock.Lock(); err != nil {
		return Dirs{}, err
	}
	defer lock.Close()
	if exists(stamp) {
		return dirs, nil
	}
	err := errors.Join(os.RemoveAll(dirs.Docs), os.RemoveAll(dirs.Skills),
		os.CopyFS(dirs.Docs, docs.Pages), os.CopyFS(dirs.Skills, folder("skills")))
	if err == nil {
		err = os.WriteFile(stamp, nil, 0o600)
	}
	if err != nil {
		return Dirs{}, err
	}
	return dirs, nil
}

// checksum tells this build's manual and skills from another's. Only its first call takes time.
var checksum = sync.OnceValue(func() uint32 {
	sum, buffer := crc32.NewIEEE(), make([]byte, 4<<10)
	for _, tree := range []fs.FS{docs.Pages, folder("skills")} {
		err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			fmt.Fprint(sum, name)
			file, err := tree.Open(name)
			if err == nil {
				_, err = io.CopyBuffer(sum, file, buffer)
			}
			return err
		})
		if err != nil {
			panic(err) // they are embedded
		}
	}
	return sum.Sum32()
})

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
