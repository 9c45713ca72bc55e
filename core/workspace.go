package core

import (
	"slices"
	"time"
)

// Team is all that the config says about who works where. It is never
// changed: a reload makes a new one.
type Team struct {
	Workspaces []*Workspace
	Zone       *time.Location
}

// Workspace returns the workspace of that name, or nil.
func (t *Team) Workspace(name string) *Workspace {
	return find(t.Workspaces, func(w *Workspace) bool { return w.Name == name })
}

// Owning returns the workspace that the channel belongs to, or nil.
func (t *Team) Owning(c Channel) *Workspace {
	return find(t.Workspaces, func(w *Workspace) bool { return slices.Contains(w.Channels, c) })
}

// Everyone in a workspace's users stands for the team's own members.
const Everyone UserID = "*"

// HandoffMode says what a call in an agent's result does.
type HandoffMode string

const (
	HandoffAuto HandoffMode = "auto"
	HandoffAsk  HandoffMode = "ask"
	HandoffOff  HandoffMode = "off"
)

// Workspace is a folder with its channels, people and agents. Defaults are filled in.
type Workspace struct {
	Name     string
	Dir      string // absolute
	Channels []Channel
	Users    []UserID
	Lead     string // always the name of one of Agents
	Agents   []*Agent

	Handoff          HandoffMode
	MaxHandoffs      int
	MaxDailyHandoffs int
	IssueBudgetUSD   float64 // 0: none
	DailyBudgetUSD   float64 // 0: none
	ApprovalTimeout  time.Duration
	TrustRepoConfig  bool

	Shared bool     // agents work in Dir itself, even if it is a git repository
	Base   string   // what an issue's branch starts from; "" is the current HEAD
	Copy   []string // patterns of ignored files to copy into a new worktree
	Setup  []string // a command, with its arguments, that prepares a new worktree
}

// Agent returns the agent of exactly that name, or nil.
func (w *Workspace) Agent(name string) *Agent {
	return find(w.Agents, func(a *Agent) bool { return a.Name == name })
}

// Roster returns the agents' names in the config's order.
func (w *Workspace) Roster() []string {
	names := make([]string, len(w.Agents))
	for i, a := range w.Agents {
		names[i] = a.Name
	}
	return names
}

// Allows reports whether someone on a platform may call, command or press a button here.
func (w *Workspace) Allows(p Platform, a Author) bool {
	listed := func(id UserID) bool { return slices.Contains(w.Users, id) }
	if a.Owner || listed(a.ID) {
		return true
	}
	if a.Bot || !a.Member {
		return false
	}
	// A member of a Slack team is nobody to a workspace that lives on Discord.
	present := slices.ContainsFunc(w.Channels, func(c Channel) bool { return c.Platform == p })
	return present && listed(Everyone) || slices.ContainsFunc(a.Groups, listed)
}

// RuntimeName says which kind of program an agent is.
type RuntimeName string

const (
	Claude     RuntimeName = "claude"
	Codex      RuntimeName = "codex"
	Gemini     RuntimeName = "gemini"
	ACP        RuntimeName = "acp"
	AnyCommand RuntimeName = "command"
)

// Access is what an agent may do without asking.
type Access string

const (
	Read Access = "read"
	Edit Access = "edit"
	Full Access = "full"
)

// Agent is a named member of a workspace's team.
type Agent struct {
	Name         string
	Runtime      RuntimeName
	Instructions string
	Access       Access
	Model        string
	Command      []string // required for acp and command; otherwise replaces the CLI's usual name
	Args         []string // added to the command line
	PassEnv      []string
	Timeout      time.Duration
}

func find[T any](list []*T, match func(*T) bool) *T {
	if i := slices.IndexFunc(list, match); i >= 0 {
		return list[i]
	}
	return nil
}
