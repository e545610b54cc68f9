package openclaw

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/base/json5"
	"github.com/chela-agent/chela/internal/base/textfile"
	"github.com/chela-agent/chela/internal/gateway/cron"
	"github.com/chela-agent/chela/internal/gateway/cron/cronstore"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/store"
)

// A job is a cron job as OpenClaw stores it, with the fields that chela's lack.
type job struct {
	cron.Job
	Enabled *bool `json:"enabled"` // true unless set
	// DeclarationKey marks one that OpenClaw or a plugin made for itself.
	DeclarationKey string `json:"declarationKey"`
	// Trigger is a script that decides whether the job runs.
	Trigger    json.RawMessage `json:"trigger"`
	SessionKey string          `json:"sessionKey"`
	Owner      struct {
		SessionKey string `json:"sessionKey"`
	} `json:"owner"`
}

const skipUpkeep = skip("OpenClaw or a plugin made it for its own upkeep")

func (im *importer) jobs(ctx context.Context) {
	const table = "cron_jobs"
	var text []byte
	inDatabase := false
	im.check(Job, table, im.state.each(ctx, table, `SELECT job_json FROM `+table+` ORDER BY sort_order, job_id`, []any{&text}, func() error {
		inDatabase = true
		im.record(im.job(ctx, text))
		return nil
	}))
	if inDatabase {
		im.checklists(ctx)
		return
	}
	path := filepath.Join(im.Dir, "cron", "jobs.json")
	jobs, err := readJobs(path)
	im.check(Job, path, err)
	for _, text := range jobs {
		im.record(im.job(ctx, text))
	}
}

// checklists names what later releases keep in place of HEARTBEAT.md.
func (im *importer) checklists(ctx context.Context) {
	const table = "cron_job_scratch"
	var name, id string
	query := `SELECT name, job_id FROM ` + table + ` JOIN cron_jobs USING (store_key, job_id) WHERE trim(content) != '' ORDER BY name`
	im.check(Other, table, im.state.each(ctx, table, query, []any{&name, &id}, func() error {
		im.record(Item{Kind: Other, Name: "the notes of job " + name},
			skip(fmt.Sprintf("jobs have no notes here; `openclaw cron scratch %s` prints them, and a heartbeat's belong in HEARTBEAT.md", id)))
		return nil
	}))
}

func readJobs(path string) ([]json.RawMessage, error) {
	file, err := textfile.ReadFile(path, maxSettingsBytes)
	if err != nil || strings.TrimSpace(file.Content) == "" {
		return nil, err
	}
	value, err := json5.Parse(file.Content)
	if err != nil {
		return nil, err
	}
	var list struct {
		Jobs []json.RawMessage `json:"jobs"`
	}
	plain, err := json.Marshal(value)
	if err == nil {
		err = json.Unmarshal(plain, &list)
	}
	return list.Jobs, err
}

// job imports a job, unless an earlier import has. From then on it is chela's to change.
func (im *importer) job(ctx context.Context, text []byte) (Item, error) {
	var j job
	err := json.Unmarshal(text, &j) // it fills in what it can, such as the name
	item := Item{Kind: Job, Name: fmt.Sprintf("%.80s", cmp.Or(j.Name, j.ID, "without a name")), Outcome: Unchanged}
	switch {
	case j.DeclarationKey != "":
		return item, skipUpkeep
	case err != nil:
		return item, err
	case j.ID == "":
		return item, errors.New("it has no id")
	}
	memo := memoName(Job, j.ID)
	if before, err := im.Store.Memos().Recall(ctx, memo, new(bool)); before || err != nil {
		return item, err
	}
	item.Notes, err = im.adapt(&j)
	if err != nil {
		return item, skip(err.Error())
	}
	err = im.apply(ctx, cronstore.Add(j.Job), store.Remember(memo, true))
	if errors.Is(err, store.ErrJobExists) {
		return item, nil
	}
	item.Outcome, item.Job = Imported, &j.Job
	im.addedJobs = append(im.addedJobs, j.Job)
	return item, err
}

// adapt makes a job chela's. One that could do more here than it could there is disabled.
func (im *importer) adapt(j *job) (notes []string, err error) {
	agent, err := im.Config.Agents.Get(j.AgentID)
	if err != nil {
		return nil, err
	}
	if len(j.Trigger) > 0 && string(j.Trigger) != "null" {
		return nil, errors.New("it depends on a trigger script, which chela does not run")
	}
	j.Job.Enabled, j.Creator = j.Enabled == nil || *j.Enabled, cron.Creator{}
	disable := func(cause string) {
		j.Job.Enabled, notes = false, append(notes, "it is disabled, as "+cause+"; `chela cron enable` starts it")
	}
	if allowed := j.Payload.ToolsAllow; allowed != nil && j.Payload.Kind != cron.AgentTurn && !slices.Contains(allowed, "*") {
		disable("it was held to some tools, and would have all here")
		j.Payload.ToolsAllow = nil
	}
	if key, err := policy.ParseKey(cmp.Or(j.Owner.SessionKey, j.SessionKey), agent.ID); err == nil {
		j.Creator.Key = key.String()
		if policy.NewAudience(im.Config, key, "").Shared {
			disable("it was made in a chat with others, and would act for an owner here")
		}
	}
	if at, err := time.Parse(time.RFC3339, j.Schedule.At); err == nil && j.Job.Enabled && !at.After(im.Now) {
		j.Job.Enabled, notes = false, append(notes, "it is disabled, as its time has passed")
	}
	return notes, j.Prepare(im.Now, time.Local)
}
