package undo

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/chela-agent/chela/internal/base/subpath"
	"github.com/chela-agent/chela/internal/store/undo/baseline"
)

const (
	runningName = "running"
	// heartbeat is how often a run's file is touched. If the process is killed, the file's time says when.
	heartbeat = 100 * time.Millisecond
)

// A run is a command under way. Its file has the run's JSON form, followed by a [Report] for each time that others found changes.
type run struct {
	Command
	Turn    Turn      `json:"turn"` // It has no changes.
	Since   time.Time `json:"since"`
	Started time.Time `json:"started"`

	name   string
	report Report
	// died is zero while the run's process lives, and otherwise the latest time at which it may have.
	died time.Time
}

func (r *run) has(path string) bool {
	return slices.ContainsFunc(r.Roots, func(root Root) bool { return root.Path == path })
}

// leavesOut returns the paths that a root's baseline need not have for the run: the hidden ones, and those that have their own.
func (r *run) leavesOut(root string) []string {
	paths := slices.Clone(r.Hidden)
	for _, other := range r.Roots {
		paths = append(paths, other.Path)
	}
	return slices.DeleteFunc(paths, func(path string) bool { return path == root || !subpath.Within(path, root) })
}

func (s *Store) runPath(name string) string { return filepath.Join(s.Dir, runningName, name) }

func holdName(name string) string { return DirName + " " + name }

// announce writes a run's file, and shows that the run is alive until stop is called.
func (s *Store) announce(r *run, baselines []baseline.Baseline) (stop func(), err error) {
	data, err := json.Marshal(r)
	if err != nil {
		return nil, err
	}
	release, err := s.Hold(holdName(r.name))
	if err != nil {
		return nil, err
	}
	path := s.runPath(r.name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, data, 0o600)); err != nil {
		release()
		return nil, err
	}
	stopped := make(chan struct{})
	go beat(path, baselines, stopped)
	return sync.OnceFunc(func() {
		close(stopped)
		release()
	}), nil
}

// beat touches a run's file. Once the run has lasted, it also makes the file and the indexes safe
// from a power cut, for which a short command need not wait. A failure loses only that safety.
func beat(path string, baselines []baseline.Baseline, stopped <-chan struct{}) {
	ticker := time.NewTicker(heartbeat)
	defer ticker.Stop()
	for first := true; ; first = false {
		select {
		case <-stopped:
			return
		case now := <-ticker.C:
			_ = os.Chtimes(path, now, now)
		}
		if first {
			go syncRun(path, baselines)
		}
	}
}

func syncRun(path string, baselines []baseline.Baseline) {
	if file, err := os.Open(path); err == nil {
		_ = file.Sync()
		file.Close()
	}
	for _, b := range baselines {
		_ = b.Sync()
	}
}

// loadRuns returns the commands that are under way or were when their process died, oldest first. It needs the store's lock.
func (s *Store) loadRuns() (runs []*run) {
	files, _ := os.ReadDir(s.path(runningName)) // Most stores have no such folder.
	for _, file := range files {
		info, statErr := file.Info()
		data, err := os.ReadFile(s.runPath(file.Name()))
		if err != nil || statErr != nil {
			continue
		}
		r := &run{name: file.Name()}
		decoder := json.NewDecoder(bytes.NewReader(data))
		if decoder.Decode(r) != nil { // It was never written whole, so its command did not start.
			_ = os.Remove(s.runPath(r.name))
			continue
		}
		for more := new(Report); decoder.Decode(more) == nil; more = new(Report) {
			r.report.add(*more)
		}
		if held, err := s.Held(holdName(r.name)); err == nil && !held {
			r.died = info.ModTime().Add(heartbeat + heartbeat/2)
		}
		runs = append(runs, r)
	}
	slices.SortFunc(runs, func(a, b *run) int { return a.Started.Compare(b.Started) })
	return runs
}

func (r *Report) add(more Report) {
	r.Changed, r.Edited, r.Notes = append(r.Changed, more.Changed...), append(r.Edited, more.Edited...), append(r.Notes, more.Notes...)
}

// addToRun leaves a report for a run's process to find when the command ends.
func (s *Store) addToRun(r *run, more Report) error {
	file, err := os.OpenFile(s.runPath(r.name), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(file).Encode(more), file.Close())
}

// Busy returns the roots in which a command is running, or was when its process died, each with its [Inspection.Dir]. It takes no lock.
func (s *Store) Busy() map[string]string {
	busy := map[string]string{}
	files, _ := os.ReadDir(s.path(runningName)) // Most stores have no such folder.
	for _, file := range files {
		var r run
		data, _ := os.ReadFile(s.runPath(file.Name()))
		_ = json.NewDecoder(bytes.NewReader(data)).Decode(&r) // A run that cannot be read has ended, or has not started.
		for _, root := range r.Roots {
			busy[root.Path] = s.baselineDir(root.Path)
		}
	}
	return busy
}

// Recover records what commands had changed when their processes were killed, and leaves news for their conversations.
// It costs one look at a folder while no command is under way.
func (s *Store) Recover() error {
	if files, _ := os.ReadDir(s.path(runningName)); len(files) == 0 {
		return nil
	}
	unlock, err := s.Lock()
	if err != nil {
		return err
	}
	defer unlock()
	return s.track().recoveryErr
}
