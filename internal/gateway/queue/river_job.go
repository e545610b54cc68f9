package queue

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
)

const (
	// riverKind is River's kind for all of chela's jobs. Their own [Kind] is in their arguments, and names their queue.
	riverKind = "chela"
	// jobVersion is the version of [storedJob] that this chela writes, and the only one that it reads.
	jobVersion = 1
	// ownQueuePrefix, followed by a gateway's id, names the queue of the turns that only that gateway takes.
	ownQueuePrefix = string(Turn) + "-"
)

// A storedJob is the arguments of a River job.
type storedJob struct {
	Version int    `json:"version"`
	Work    Kind   `json:"kind"`
	Key     string `json:"key"`
}

func (storedJob) Kind() string { return riverKind }

// rawJob accepts any arguments, so that the worker gets to see, and set aside, those that are no [storedJob].
type rawJob struct{}

func (rawJob) Kind() string                { return riverKind }
func (*rawJob) UnmarshalJSON([]byte) error { return nil }

// decodeJob reads the arguments of a job that one of the workers can do.
func decodeJob(args []byte, workers map[Kind]Worker) (Job, error) {
	var stored storedJob
	if err := json.Unmarshal(args, &stored); err != nil {
		return Job{}, err
	}
	if stored.Version != jobVersion {
		return Job{}, fmt.Errorf("it has version %d, and this chela reads version %d", stored.Version, jobVersion)
	}
	if _, known := workers[stored.Work]; !known {
		return Job{}, fmt.Errorf("its kind, %.40q, is unknown", stored.Work)
	}
	return Job{Kind: stored.Work, Key: stored.Key}, nil
}

// onePerLane has River drop a job whose lane has an unfinished one.
var onePerLane = river.UniqueOpts{ByArgs: true, ByState: []rivertype.JobState{
	rivertype.JobStateAvailable, rivertype.JobStatePending, rivertype.JobStateRetryable,
	rivertype.JobStateRunning, rivertype.JobStateScheduled,
}}

// insertParams describes jobs to River, each lane once. Inserting a job locks the one that its lane may have,
// so they are sorted: two transactions then cannot wait for each other.
func insertParams(jobs []Job) []river.InsertManyParams {
	compare := func(a, b Job) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Key, b.Key)) }
	jobs = slices.SortedStableFunc(slices.Values(jobs), compare)
	jobs = slices.CompactFunc(jobs, func(a, b Job) bool { return compare(a, b) == 0 })

	params := make([]river.InsertManyParams, len(jobs))
	for i, job := range jobs {
		opts := &river.InsertOpts{Queue: string(job.Kind), UniqueOpts: onePerLane, MaxAttempts: math.MaxInt16}
		if job.Gateway != "" {
			opts.Queue = ownQueuePrefix + job.Gateway
		}
		params[i] = river.InsertManyParams{Args: storedJob{Version: jobVersion, Work: job.Kind, Key: job.Key}, InsertOpts: opts}
	}
	return params
}
