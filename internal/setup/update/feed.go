package update

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"runtime"
	"strings"
	"time"

	"golang.org/x/mod/semver"
)

const (
	maxChecksums = 1 << 20
	maxBinary    = 256 << 20 // packed or not
)

// A feed is a folder on the web with checksums.txt and the archives that it lists.
type feed struct {
	root    *url.URL
	version string // the running binary's
	// These describe the newest archive for this system.
	archive, checksum string
}

func newFeed(address, version string) (*feed, error) {
	root, err := url.Parse(address)
	if err != nil || !isSecure(root) {
		return nil, errors.New("update.feed must be an https URL, as the checksums come from there too")
	}
	return &feed{root: root, version: version}, nil
}

// isSecure reports whether nobody on the way can change what a URL gives.
func isSecure(u *url.URL) bool {
	ip, _ := netip.ParseAddr(u.Hostname())
	return u.Scheme == "https" || u.Scheme == "http" && (ip.IsLoopback() || u.Hostname() == "localhost")
}

func (f *feed) latest(ctx context.Context) (Result, error) {
	shown := url.URL{Scheme: f.root.Scheme, Host: f.root.Host, Path: f.root.Path}
	r := Result{From: f.version, Source: shown.String()}
	list, err := f.download(ctx, "checksums.txt", maxChecksums)
	if err != nil {
		return r, err
	}
	suffix := "_" + runtime.GOOS + "_" + runtime.GOARCH + archiveExtension
	r.To, f.archive, f.checksum = newest(string(list), suffix)
	if r.To == "" {
		return r, fmt.Errorf("checksums.txt at %s lists no chela_VERSION%s", r.Source, suffix)
	}
	if semver.Compare(r.To, r.From) <= 0 { // Any release is later than "dev".
		r.To = r.From
	}
	return r, nil
}

// newest finds the latest chela_VERSION archive with a suffix in the output of sha256sum.
func newest(checksums, suffix string) (version, archive, checksum string) {
	for line := range strings.Lines(strings.TrimPrefix(checksums, "\uFEFF")) {
		sum, name, _ := strings.Cut(line, " ")
		name = strings.TrimPrefix(strings.TrimSpace(name), "*")
		rest, isOurs := strings.CutPrefix(name, "chela_")
		number, fits := strings.CutSuffix(rest, suffix)
		v := "v" + strings.TrimPrefix(number, "v")
		if isOurs && fits && semver.Compare(v, version) > 0 {
			version, archive, checksum = v, name, sum
		}
	}
	return version, archive, checksum
}

func (f *feed) fetch(ctx context.Context, path string) error {
	data, err := f.download(ctx, f.archive, maxBinary)
	if err != nil {
		return err
	}
	sum := sha256.Sum256(data)
	if !strings.EqualFold(hex.EncodeToString(sum[:]), f.checksum) {
		return fmt.Errorf("%s does not match its checksum, so it is not used", f.archive)
	}
	binary, err := binaryIn(bytes.NewReader(data))
	if err == nil {
		err = writeProgram(path, binary)
	}
	if err != nil {
		return fmt.Errorf("unpacking %s: %w", f.archive, err)
	}
	return nil
}

func (*feed) commit(context.Context) error { return nil }

func (f *feed) download(ctx context.Context, name string, limit int64) (data []byte, err error) {
	defer func() {
		if failed, ok := errors.AsType[*url.Error](err); ok {
			err = failed.Err // The URL may hold a token.
		}
		if err != nil {
			err = fmt.Errorf("getting %s from update.feed: %w", name, err)
		}
	}()
	client := http.Client{Timeout: 10 * time.Minute, CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
		if !isSecure(next.URL) || len(earlier) == 10 {
			return errors.New("it redirects too often, or to a URL without https")
		}
		return nil
	}}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, f.root.JoinPath(name).String(), nil)
	if err != nil {
		return nil, err
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, errors.New(response.Status)
	}
	if response.ContentLength <= limit {
		data, err = io.ReadAll(io.LimitReader(response.Body, limit+1))
	}
	if max(response.ContentLength, int64(len(data))) > limit {
		return nil, fmt.Errorf("it is over %d MiB", limit>>20)
	}
	return data, err
}

func writeProgram(path string, content io.Reader) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o755)
	if err != nil {
		return err
	}
	size, err := io.Copy(file, io.LimitReader(content, maxBinary+1))
	if size > maxBinary {
		err = fmt.Errorf("the binary is over %d MiB", maxBinary>>20)
	}
	return errors.Join(err, file.Sync(), file.Close())
}
