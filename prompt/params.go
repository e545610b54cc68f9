package prompt

// Mode says how much of the prompt a run gets.
type Mode string

// The modes. The zero value means [Full].
const (
	Full    Mode = "full"
	Minimal Mode = "minimal" // for sub-agents
	None    Mode = "none"    // the identity line alone
)

// Params describes one run. A section whose fields are zero is left out, so
// set only what works in that run: the model will believe all of it.
type Params struct {
	Mode Mode

	// Identity opens the prompt, in place of chela's own first line.
	Identity string
	// Sections are added to the built-in ones, or replace those of the same name.
	Sections []CustomSection
	// Omit names sections to leave out. A section's name is its heading.
	Omit []string
	// Order names the sections that come first, in that order, and the rest follow
	// as usual. The identity stays ahead of them all unless it is named too.
	Order []string

	// Tools are the tools permitted in this run, in any order. Other sections
	// name a tool only if it is here.
	Tools []Tool
	// Skills are the eligible skills. Those that come last are the first to be
	// left out of a full catalog.
	Skills []Skill
	// SkillIndex is a path at which the model can read every skill's entry. It
	// is named only if the catalog leaves some out.
	SkillIndex string
	// Files are injected in this order.
	Files  []File
	Limits Limits
	Tokens TokenLimits

	Aliases   []Alias
	Workspace string // the working directory
	Docs      Docs
	Sandbox   *Sandbox
	Owners    []string // sender ids
	TimeZone  string   // an IANA name

	ReplyTags bool   // the channel can thread replies
	Messaging bool   // the run can send messages
	Extra     string // about the group or, in [Minimal], the sub-agent's task
	Silent    bool   // the run may stay silent
	Heartbeat string // the message that a heartbeat sends, if heartbeats are on

	Runtime   Runtime
	Reasoning string // the visibility level; empty means "off"
}

// A Tool is a line of the Tooling section.
type Tool struct {
	Name      string
	Summary   string
	Signature string // the usual arguments of an on-demand tool, such as "{url, offset?}"
	OwnerOnly bool   // refused when anyone else sent the message
	OnDemand  bool   // has no schema in the request; reached through [DispatchTool]
}

// DispatchTool names the tool that describes and calls on-demand tools.
const DispatchTool = "tool"

// A Skill is an entry of the catalog.
type Skill struct {
	Name        string
	Description string
	Location    string // the path that the model reads
}

// A File is a bootstrap file. One with no text, unless Missing, is left out.
type File struct {
	Name    string // such as "AGENTS.md"
	Path    string // where the model can read it; empty means Name
	Content string
	Missing bool
	// Unreadable says that a Missing file exists, so that the model does not overwrite it with a new one.
	Unreadable bool
	// Virtual says that Content is not what Path holds, as after a hook, so that
	// the model is neither told the path nor sent there for a part that was cut.
	Virtual bool
}

// Limits are budgets in Unicode code points, markers included. Zero means the default.
type Limits struct {
	FileChars  int // for each file; [DefaultFileChars]
	TotalChars int // for all files; [DefaultTotalChars]
	// WindowChars is a second total, for when the model's window is the tighter
	// bound. It has no default.
	WindowChars int
	SkillChars  int // for the catalog's entries; [DefaultSkillChars]
	Skills      int // the most entries in the catalog; no default
}

// The default limits.
const (
	DefaultFileChars  = 20_000
	DefaultTotalChars = 150_000
	DefaultSkillChars = 30_000
)

// An Alias is a short name for a model.
type Alias struct {
	Name  string
	Model string // "provider/model"
}

// Docs says where the runtime's manual is. Without a Path there is no section.
type Docs struct {
	Path      string // a folder that holds README.md
	CanStatus bool   // the model can run `chela status`
	// Links that this build really has.
	Mirror, Source, Community string
}

// Sandbox describes the sandbox that a run's tools work in.
type Sandbox struct {
	Workdir  string // the working directory, as the tools see it
	Access   string // to the user's workspace: "none", "ro" or "rw"
	Mount    string // where that workspace appears, unless Access is "none"
	Offline  bool   // there is no network
	Elevated bool   // exec can be asked to run on the host
}

// Runtime fills the Runtime line. Empty fields are left out.
type Runtime struct {
	Host, OS, Version, Model, Repo, Thinking string
}
