package store_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/store/storetest"
	"github.com/chela-agent/chela/llm"
)

func picture(content string) llm.Image {
	return llm.Image{MediaType: "image/png", Data: []byte(content)}
}

// show stores a message with pictures under a key.
func show(t *testing.T, s *store.Store, key string, contents ...string) error {
	c, err := s.Load(t.Context(), key, "", false)
	if err != nil {
		return err
	}
	m := llm.Message{Role: llm.User, Text: "look"}
	for _, content := range contents {
		m.Images = append(m.Images, picture(content))
	}
	c.Window.Append(m, time.Now())
	return s.Commit(t.Context(), c)
}

// shown returns the text of a key's entries, each followed by its pictures.
func shown(t *testing.T, s *store.Store, key string) (all []string) {
	c, err := s.Load(t.Context(), key, "", false)
	if err != nil {
		t.Error(err)
	}
	for _, e := range c.Window.Entries {
		all = append(all, e.Text)
		for _, image := range e.Images {
			all = append(all, string(image.Data))
		}
	}
	return all
}

func erase(t *testing.T, s *store.Store, key string) error {
	sessions, err := s.Sessions().Current(t.Context(), key)
	return errors.Join(err, s.Sessions().Erase(t.Context(), erasureRules, sessions...))
}

// wantBlobs checks the content of every blob in a state folder.
func wantBlobs(t *testing.T, dir string, want ...string) {
	t.Helper()
	files, _ := os.ReadDir(filepath.Join(dir, store.BlobsName))
	var got []string
	for _, file := range files {
		if data, err := os.ReadFile(filepath.Join(dir, store.BlobsName, file.Name())); err == nil {
			got = append(got, string(data))
		}
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("the blobs are %.40q, want %.40q", got, want)
	}
}

func TestAPictureGoesWithTheLastConversationThatShowsIt(t *testing.T) {
	dir := t.TempDir()
	s := connect(t, storetest.New(t), dir)
	must(t, errors.Join(show(t, s, "a", "both", "own"), show(t, s, "a", "own"), show(t, s, "b", "both")))
	must(t, s.Blobs().Collect(t.Context()))
	wantBlobs(t, dir, "both", "own")

	must(t, erase(t, s, "a"))
	wantBlobs(t, dir, "both")
	if got := shown(t, s, "b"); !slices.Equal(got, []string{"look", "both"}) {
		t.Errorf("the other conversation has %q", got)
	}
	must(t, erase(t, s, "b"))
	wantBlobs(t, dir)
}

func TestAPictureInTheInboxIsKeptUntilHandled(t *testing.T) {
	dir, ctx := t.TempDir(), t.Context()
	s := connect(t, storetest.New(t), dir)
	images, save := s.Blobs().SaveImages([]llm.Image{picture("queued")})
	must(t, s.Apply(ctx, save, store.Receive(store.Incoming{Lane: "key", State: store.Waiting, Body: images, Limit: 1})))
	must(t, s.Blobs().Collect(ctx))
	if m, err := s.Blobs().LoadImages(llm.Message{Images: images}); err != nil || string(m.Images[0].Data) != "queued" || images[0].Data != nil {
		t.Errorf("%+v was loaded as %+v, %v", images, m, err)
	}
	must(t, errors.Join(s.Apply(ctx, store.Handle("key", 1)), s.Blobs().Collect(ctx)))
	wantBlobs(t, dir)
}

func TestAFileIsKeptForItsTurnAndItsDelivery(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, ctx := t.TempDir(), t.Context()
		s := open(t, dir)
		owed, err := s.Blobs().SaveFile(ctx, &store.Conversation{}, "a.txt", strings.NewReader("owed"))
		must(t, err)
		_, err = s.Blobs().SaveFile(ctx, &store.Conversation{}, "b.txt", strings.NewReader("never posted"))
		must(t, errors.Join(err, s.Blobs().Collect(ctx)))
		wantBlobs(t, dir, "never posted", "owed")

		must(t, s.Apply(ctx, store.Post("any lane", time.Now(), channel.Outbound{File: &owed})))
		<-time.After(25 * time.Hour)
		must(t, s.Blobs().Collect(ctx))
		wantBlobs(t, dir, "owed")

		must(t, errors.Join(s.Apply(ctx, store.Posted(store.Item{ID: 1})), s.Blobs().Collect(ctx)))
		wantBlobs(t, dir)
		_, err = s.Blobs().ResolveFile(owed).Open()
		if !errors.Is(err, store.ErrFileGone) {
			t.Errorf("opening a file that is gone: %v", err)
		}
	})
}

func TestCollectingNeverTakesAPictureFromAWriter(t *testing.T) {
	db, dir := storetest.New(t), t.TempDir()
	var processes sync.WaitGroup
	for i := range 3 {
		s, key := connect(t, db, dir), fmt.Sprint(i)
		processes.Go(func() {
			for range 15 {
				err := show(t, s, key, "same")
				got := shown(t, s, key)
				sessions, listErr := s.Sessions().Current(t.Context(), key)
				err = errors.Join(err, listErr, s.Apply(t.Context(), store.Drop(sessions[0])), s.Blobs().Collect(t.Context()))
				if err != nil || !slices.Equal(got, []string{"look", "same"}) {
					t.Errorf("read back %q, %v", got, err)
				}
			}
		})
	}
	processes.Wait()
	wantBlobs(t, dir)
}

func TestAnotherDatabaseLeavesTheBlobsAlone(t *testing.T) {
	dir := t.TempDir()
	first := open(t, dir)
	must(t, errors.Join(show(t, first, "a", "kept"), first.Close()))
	must(t, os.Rename(filepath.Join(dir, store.FileName), filepath.Join(dir, "set aside")))

	second := open(t, dir)
	must(t, errors.Join(show(t, second, "b", "new"), erase(t, second, "b")))
	wantBlobs(t, dir, "kept")
}

func TestAMissingPictureLeavesANote(t *testing.T) {
	dir := t.TempDir()
	s := connect(t, storetest.New(t), dir)
	must(t, errors.Join(show(t, s, "a", "lost"), os.RemoveAll(filepath.Join(dir, store.BlobsName))))
	if got := shown(t, s, "a"); !slices.Equal(got, []string{"look\n[an image is missing from the state folder]"}) {
		t.Errorf("the conversation has %q", got)
	}
}

func TestABackupHoldsTheBlobs(t *testing.T) {
	s, restoredDir, ctx := empty(t), t.TempDir(), t.Context()
	large := bytes.Repeat([]byte("several parts\x00\xff"), 200_000)
	file, err := s.Blobs().SaveFile(ctx, &store.Conversation{}, "large", bytes.NewReader(large))
	must(t, errors.Join(err, show(t, s, "a", "pixels")))
	_, err = s.Maintenance().BackUp(ctx, filepath.Join(restoredDir, store.FileName))
	must(t, err)
	wantBlobs(t, restoredDir)

	restored := open(t, restoredDir)
	if got := shown(t, restored, "a"); !slices.Equal(got, []string{"look", "pixels"}) {
		t.Errorf("the restored conversation has %q", got)
	}
	content, err := restored.Blobs().ResolveFile(file).Open()
	must(t, err)
	defer content.Close()
	if got, err := io.ReadAll(content); !bytes.Equal(got, large) {
		t.Errorf("the restored file has %d bytes of %d (%v)", len(got), len(large), err)
	}

	must(t, errors.Join(erase(t, restored, "a"), restored.Close()))
	shown(t, open(t, restoredDir), "a") // a second start brings nothing back
	wantBlobs(t, restoredDir, string(large))
}
