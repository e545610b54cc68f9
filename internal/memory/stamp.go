package memory

import (
	"io/fs"
	"os"
	"runtime"
	"sync"
	"time"
)

// A stamp changes whenever a file does.
type stamp uint64

// unsettled is the stamp of a file whose times prove nothing, so that it must be read again.
const unsettled stamp = 0

// newStamp mixes a file's facts. A file that changed within the present tick of
// its file system's clock could change again unnoticed, so it is unsettled.
func newStamp(now, changed time.Time, facts ...int64) stamp {
	tick := 30 * time.Millisecond
	if changed.Nanosecond() == 0 { // FAT, HFS+ and some network drives
		tick = 3 * time.Second
	}
	if now.Sub(changed).Abs() < tick {
		return unsettled
	}
	mixed := uint64(changed.UnixNano())
	for _, fact := range facts {
		mixed = (mixed^mixed>>31)*0x9E3779B97F4A7C15 + uint64(fact)
	}
	return stamp(mixed)
}

// stamps asks the system about a folder's entries, on several cores: with years
// of notes, that is most of the time that a search takes.
func stamps(dir *os.File, entries []fs.DirEntry) []stamp {
	const leastShare = 256
	all, now := make([]stamp, len(entries)), time.Now()
	share := max(leastShare, len(entries)/runtime.GOMAXPROCS(0)+1)
	var workers sync.WaitGroup
	for start := 0; start < len(entries); start += share {
		workers.Go(func() {
			for i := start; i < min(start+share, len(entries)); i++ {
				all[i] = stampOf(dir, entries[i], now)
			}
		})
	}
	workers.Wait()
	return all
}
