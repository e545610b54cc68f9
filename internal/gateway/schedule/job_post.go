package schedule

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/chela-agent/chela/internal/base/timespan"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/gateway/cron"
	"github.com/chela-agent/chela/internal/guard/address"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/tool/web/fetch"
)

const postTries, postTimeout = 3, 10 * time.Second

// A finishedEvent is what a job's webhook gets. Its fields are among those of OpenClaw's event.
type finishedEvent struct {
	Action     string `json:"action"`
	JobID      string `json:"jobId"`
	Status     string `json:"status"`
	Summary    string `json:"summary"`
	RunAtMs    int64  `json:"runAtMs"`
	DurationMs int64  `json:"durationMs"`
	// Job has only what identifies the job. Its address may hold a key.
	Job            postedJob `json:"job"`
	Delivered      bool      `json:"delivered"`
	DeliveryStatus string    `json:"deliveryStatus"`
}

type postedJob struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

// post sends a run's reply to the job's URL. It tries again after a failure that may be temporary, under the same Idempotency-Key.
func (t *jobTask) post(ctx context.Context, reply string) error {
	rt := t.run.Runtime
	p, err := newPoster(rt.Config)
	if err != nil {
		return err
	}
	body, err := json.Marshal(finishedEvent{
		Action: "finished", JobID: t.job.ID, Status: cron.OK, Summary: rt.Mask(reply),
		RunAtMs: t.began.UnixMilli(), DurationMs: rt.Now().Sub(t.began).Milliseconds(),
		Job: postedJob{ID: t.job.ID, Name: rt.Mask(t.job.Name)}, Delivered: true, DeliveryStatus: "delivered",
	})
	if err != nil {
		return err
	}
	key := fmt.Sprintf("%s-%d", t.job.ID, t.sent.Run.Seq)
	for try := 1; ; try++ {
		temporary, err := p.send(ctx, t.job.Delivery.To, key, body)
		if err == nil {
			return nil
		}
		if !temporary || try == postTries || ctx.Err() != nil {
			return fmt.Errorf("its reply was not posted: %w", err)
		}
		timespan.Wait(ctx, t.modelRetry*time.Duration(try))
	}
}

// A poster posts to the addresses that the config allows.
type poster struct {
	guard address.Guard
	token string
}

// newPoster also keeps to the hosts that are blocked for web_fetch, so that a job is no way round that list.
func newPoster(cfg *config.Config) (poster, error) {
	settings, err := cfg.CronWebhooks.Get()
	if err != nil {
		return poster{}, err
	}
	web, err := cfg.Web.Fetch.Get()
	if err != nil {
		return poster{}, err
	}
	p := poster{guard: address.Guard(settings.Guard)}
	p.guard.Blocked = slices.Concat(p.guard.Blocked, web.Guard.Blocked)
	p.token, err = settings.Token.Value()
	return p, err
}

// send follows no redirect, since nobody has agreed to its address. Its errors leave out the URL, which may hold a key.
func (p poster) send(ctx context.Context, to, key string, body []byte) (temporary bool, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, to, bytes.NewReader(body))
	if err != nil {
		return false, errors.New("delivery.to is not a URL")
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Idempotency-Key", key)
	if p.token != "" {
		req.Header.Set("Authorization", "Bearer "+p.token)
	}
	client := http.Client{
		Transport: fetch.Transport(p.guard), Timeout: postTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	res, err := client.Do(req)
	if _, refused := errors.AsType[policy.Refusal](err); refused {
		return false, refusedHost(req.URL.Hostname())
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	if err != nil {
		return true, fmt.Errorf("%.300s", err.Error())
	}
	defer res.Body.Close()
	if res.StatusCode < http.StatusMultipleChoices {
		return false, nil
	}
	temporary = res.StatusCode >= http.StatusInternalServerError || res.StatusCode == http.StatusTooManyRequests
	return temporary, fmt.Errorf("%s answered with status %d", req.URL.Hostname(), res.StatusCode)
}

func refusedHost(host string) error {
	return policy.Refusal(fmt.Sprintf("%.100s is blocked, or is not a public address; "+
		"the owner can list a private one in cron.webhookSsrfPolicy.allowedHostnames", host))
}

// checkPostAddress returns the refusal that a post is sure to meet, as far as that is known without a look-up.
func checkPostAddress(cfg *config.Config, to string) error {
	p, err := newPoster(cfg)
	if err != nil {
		return err
	}
	link, err := url.Parse(to)
	if err != nil {
		return err
	}
	if (fetch.Settings{WebFetch: config.WebFetch{Guard: config.SSRFPolicy(p.guard)}}).CheckSpelling(to) != nil {
		return refusedHost(link.Hostname())
	}
	return nil
}
