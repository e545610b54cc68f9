package bridgetest

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/chela-agent/chela/bridge"
	"github.com/chela-agent/chela/internal/base/linerpc"
)

// sampleBytes is too much for one line in base64, and less than the smallest limit that a service is likely to have.
const sampleBytes = 900 << 10

// A sample is a file of random bytes, in a folder of its own.
type sample struct {
	bridge.File
	content []byte
}

func newSample() (sample, error) {
	dir, err := os.MkdirTemp("", "bridgetest")
	if err != nil {
		return sample{}, err
	}
	const name = "sample.bin"
	s := sample{
		File:    bridge.File{Path: filepath.Join(dir, name), Name: name, MediaType: "application/octet-stream", Size: sampleBytes},
		content: make([]byte, sampleBytes),
	}
	rand.Read(s.content)
	if err := os.WriteFile(s.Path, s.content, 0o600); err != nil {
		s.remove()
		return sample{}, err
	}
	return s, nil
}

func (s sample) remove() { os.RemoveAll(filepath.Dir(s.Path)) }

// A download collects the chunks of one fetch. It is safe for concurrent use.
type download struct {
	mu       sync.Mutex
	transfer int64 // zero while there is no fetch
	content  []byte
}

// replace has the chunks of another transfer collected, and returns the content of the last.
func (d *download) replace(transfer int64) (content []byte) {
	d.mu.Lock()
	defer d.mu.Unlock()
	content = d.content
	d.transfer, d.content = transfer, nil
	return content
}

func (d *download) add(r linerpc.Request) error {
	var chunk bridge.Chunk
	if err := r.Decode(&chunk); err != nil {
		return err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.transfer == 0 || chunk.Transfer != d.transfer || r.ID == 0 {
		return errors.New("a chunk must come before the answer to its fetch, name that transfer, and have an id")
	}
	d.content = append(d.content, chunk.Data...)
	return nil
}

func (p *process) fetch(ref string) ([]byte, error) {
	fetch := bridge.Fetch{Ref: ref, Transfer: 7}
	p.download.replace(fetch.Transfer)
	err := p.call(bridge.MethodFetch, fetch, nil)
	return p.download.replace(0), err
}

func fetchesAfterRestart(t *trial) error {
	if t.Attach == nil {
		return skip("it needs a way to send the account a file")
	}
	s, err := newSample()
	if err != nil {
		return err
	}
	defer s.remove()
	attachment, err := t.hearFile(s)
	if err != nil {
		return err
	}
	p, err := t.start()
	switch {
	case err != nil:
		return err
	case !p.has(bridge.MethodFetch):
		return errors.New("a bridge that delivers attachments needs the capability fetch")
	case attachment.Size != 0 && attachment.Size != s.Size:
		return fmt.Errorf("size is %d, want %d or none", attachment.Size, s.Size)
	}
	content, err := p.fetch(attachment.Ref)
	if err == nil && !bytes.Equal(content, s.content) {
		return fmt.Errorf("the %d bytes that were fetched are not the %d that were sent", len(content), s.Size)
	}
	return err
}

// hearFile returns a file that the person has sent, as a bridge delivered it which has since been killed.
func (t *trial) hearFile(s sample) (bridge.Attachment, error) {
	p, _, err := t.converse() // That clears away any file of an earlier run.
	if err != nil {
		return bridge.Attachment{}, err
	}
	defer p.kill()
	if err := t.Attach(t.ctx, s.Path); err != nil {
		return bridge.Attachment{}, err
	}
	d, err := p.awaitMatch("a message with an attachment", "", func(m bridge.Message) bool { return len(m.Attachments) > 0 })
	if err != nil {
		return bridge.Attachment{}, err
	}
	return d.Attachments[0], p.acknowledge(d)
}

func sendsFileWhole(t *trial) error {
	if t.SeenFile == nil {
		return skip("it needs a way to read the account's files")
	}
	p, d, err := t.converse()
	if err != nil {
		return err
	}
	s, err := newSample()
	if err != nil {
		return err
	}
	err = p.call(bridge.MethodSend, bridge.Outgoing{Key: newKey(), Chat: d.Chat, File: &s.File}, nil)
	s.remove() // chela keeps its copy only until the answer.
	if err != nil {
		return err
	}
	return t.poll("the person to get the file whole", func() (bool, error) {
		content, err := t.SeenFile(t.ctx)
		return bytes.Equal(content, s.content), err
	})
}
