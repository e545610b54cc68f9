package install

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/chela-agent/chela/internal/base/textfile"
	"github.com/chela-agent/chela/internal/setup/clawhub"
)

// A Fetcher gets skills from their sources, and writes nothing of the user's.
type Fetcher struct {
	Hub     clawhub.Client
	Environ []string // for git
}

// A Bundle is a skill that has been fetched and found sound.
type Bundle struct {
	source  Source
	files   []file
	origin  origin
	warning string
}

// Fetch gets a skill. Force accepts one that ClawHub calls suspicious or wants reviewed, but never one that it calls malware.
func (f Fetcher) Fetch(ctx context.Context, s Source, force bool) (Bundle, error) {
	return f.fetch(ctx, s, force, "")
}

// fetch gets a skill, but not its files if ClawHub's version is the installed one.
func (f Fetcher) fetch(ctx context.Context, s Source, force bool, installed string) (b Bundle, err error) {
	switch s.Kind {
	case Hub:
		b, err = f.fromHub(ctx, s, force, installed)
	case Git:
		b, err = f.fromGit(ctx, s)
	default:
		b, err = fromDisk(s)
	}
	b.source, b.origin.Path = s, s.Path
	return b, err
}

func (f Fetcher) fromHub(ctx context.Context, s Source, force bool, installed string) (Bundle, error) {
	ref, err := clawhub.ParseRef(s.Location)
	if err != nil {
		return Bundle{}, err
	}
	listing, err := f.Hub.Listing(ctx, ref)
	if err != nil {
		return Bundle{}, err
	}
	// The publisher is recorded, so that an update cannot come from another who takes the same slug.
	if clawhub.IsSlug(listing.Owner.Handle) {
		ref.Owner = cmp.Or(ref.Owner, strings.ToLower(listing.Owner.Handle))
	}
	version := cmp.Or(s.Version, listing.Latest.Version)
	verdict, err := f.Hub.Verdict(ctx, ref, listing, version)
	if err != nil {
		return Bundle{}, err
	}
	b := Bundle{warning: verdict.Flag(), origin: origin{Registry: f.Hub.URL, Slug: ref.Slug, Owner: ref.Owner, Release: version}}
	switch {
	case verdict.Malware:
		return Bundle{}, errors.New(b.warning)
	case version != "" && version == installed:
		return b, nil
	case b.warning != "" && !force:
		return Bundle{}, fmt.Errorf("%s; read it on ClawHub, and use --force if you trust it", b.warning)
	}
	b.files, b.origin.Release, err = f.download(ctx, ref, version, s.Path)
	return b, err
}

func (f Fetcher) download(ctx context.Context, ref clawhub.Ref, version, dir string) (files []file, release string, err error) {
	archive, err := f.Hub.Download(ctx, ref, version)
	if err != nil {
		return nil, "", err
	}
	entries, err := listZip(archive.Zip)
	if err != nil {
		return nil, "", err
	}
	if archive.Repository && len(entries) > 0 {
		top, _, _ := strings.Cut(entries[0].name, "/")
		dir = path.Join(top, archive.Path)
	}
	files, err = unpack(entries, dir)
	for i := range files { // The registry keeps no file modes.
		files[i].executable = files[i].executable || bytes.HasPrefix(files[i].data, []byte("#!"))
	}
	return files, cmp.Or(archive.Version, "latest"), err
}

func (f Fetcher) fromGit(ctx context.Context, s Source) (Bundle, error) {
	archive, commit, err := gitArchive(ctx, f.Environ, s.Location, s.Version)
	if err != nil {
		return Bundle{}, err
	}
	entries, err := listZip(archive)
	if err != nil {
		return Bundle{}, err
	}
	files, err := unpack(entries, s.Path)
	return Bundle{files: files, origin: origin{Kind: Git, Spec: s.Location, Git: gitOrigin{s.Location, s.Version, commit}}}, err
}

func fromDisk(s Source) (Bundle, error) {
	if s.Version != "" {
		return Bundle{}, errors.New("a folder or zip file has no versions")
	}
	entries, err := listPath(s.Location)
	if err != nil {
		return Bundle{}, err
	}
	files, err := unpack(entries, s.Path)
	return Bundle{files: files, origin: origin{Kind: Local, Spec: s.Location}}, err
}

func listPath(location string) ([]entry, error) {
	info, err := os.Stat(location)
	switch {
	case err != nil:
		return nil, errors.Unwrap(err)
	case info.IsDir():
		return listFolder(location, isExcluded)
	case !isZip(location):
		return nil, errors.New("it is neither a folder nor a zip file")
	}
	data, err := textfile.Bytes(os.DirFS(filepath.Dir(location)), filepath.Base(location), maxBytes)
	if err != nil {
		return nil, err
	}
	return listZip(data)
}
