package execenv

import (
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/guard/fileaccess"
	"github.com/chela-agent/chela/internal/guard/outsider"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/guard/sandbox"
	"github.com/chela-agent/chela/internal/store/attachments"
	"github.com/chela-agent/chela/llm"
)

// attachmentsMount is where a sandbox has the conversation's attachments.
const attachmentsMount = "/attachments"

// AttachmentsOf returns the folder of the files that were sent to a run's conversation, which its sub-agents and jobs share.
func AttachmentsOf(cfg *config.Config, audience policy.Audience) attachments.Folder {
	key, shared := audience.Root().Key, audience.Shared
	if key.IsJob() && !shared { // Only the main conversation's jobs run under a key of their own.
		key, _ = policy.LocalKey(key.Agent, "") // The agent's id comes from a valid key.
	}
	return attachments.Of(cfg.StateDir, key.String(), shared)
}

// AttachmentPath returns the path at which a run's tools find a file of its folder.
func AttachmentPath(folder attachments.Folder, file attachments.File, sandboxed bool) string {
	if !sandboxed {
		return file.Path
	}
	return path.Join(attachmentsMount, filepath.ToSlash(file.Path[len(folder.Path()):]))
}

// attachmentsMountOf returns the mount of a run's attachments. It is laid out even while there are none, as one may come in mid-turn.
func attachmentsMountOf(access *fileaccess.Rules) sandbox.Mount {
	return sandbox.Mount{Host: fileaccess.RealPath(access.Attachments), Guest: attachmentsMount}
}

// withoutAbsentAttachments returns the mounts that a command can have, since only what exists can be mounted.
func withoutAbsentAttachments(mounts sandbox.Mounts) sandbox.Mounts {
	return slices.DeleteFunc(slices.Clone(mounts), func(m sandbox.Mount) bool {
		if m.Guest != attachmentsMount {
			return false
		}
		_, err := os.Stat(m.Host)
		return err != nil
	})
}

// ReadsDocument reports whether a call reads an attachment that is outsiders' text, as is any but an owner's own voice or picture.
func (e *Environment) ReadsDocument(call llm.ToolCall) bool {
	mount := ""
	if e.Policy.Sandboxed {
		mount = attachmentsMount
	}
	named := outsider.FilesNamedBy(call)
	return named != "" && AttachmentsOf(e.Config, e.Policy.Audience).NamesDocument(named, mount)
}
