// Package config reads config.toml and the .env beside it. It returns either
// a whole Config with every default filled in, or every problem at once, each
// with its place, cause and cure. No problem quotes a secret.
package config

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"baton/core"
	"baton/core/schedule/when"
)

// Config is all that baton is told at start-up.
type Config struct {
	Path             string   // absolute; "" without a file
	Includes         []string // the agents' instruction files
	DataDir          string   // absolute
	FirstRuns        string   // holds the data folders of this user's runs with no file; "" with no home folder
	Workers          int
	WarmProcesses    int
	Listen           string
	Slack            Slack
	Discord          Discord
	DatabaseURL      string
	Environ          []string // the environment, and what the .env adds to it
	KeepFilesFor     time.Duration
	Lease, MoveAfter time.Duration // only with a DatabaseURL
	Team             *core.Team

	// AtStart sums up the settings that only a restart applies, as they were
	// read: flags may change the fields above afterwards.
	AtStart [sha256.Size]byte
}

// Secrets returns baton's own, for masking.
func (c *Config) Secrets() []string {
	secrets := []string{c.Slack.BotToken, c.Slack.AppToken, c.Discord.Token, c.DatabaseURL}
	if u, err := url.Parse(c.DatabaseURL); err == nil {
		// postgres:postgres is no secret, and masking the word would garble every mention of it.
		if password, _ := u.User.Password(); password != u.User.Username() {
			secrets = append(secrets, password)
		}
	}
	return secrets
}

// Name is the file that is read if none is named.
const Name = "config.toml"

// Files returns the places of the config and its .env. With no config, it is one that has appeared since.
func (c *Config) Files() []string {
	path := cmp.Or(c.Path, filepath.Join(c.Team.Workspaces[0].Dir, Name))
	if _, err := os.Lstat(path); err != nil && c.Path == "" {
		return nil
	}
	return []string{path, filepath.Join(filepath.Dir(path), ".env")}
}

// Mark is the place for a mark on dir, out of its agents' reach. It is "" with no home folder.
func Mark(dir string, environ []string) string {
	firstRuns := (&reader{environ: environ}).firstRuns()
	dir, err := filepath.Abs(dir)
	if err != nil || firstRuns == "" {
		return ""
	}
	return filepath.Join(firstRuns, "marks", fmt.Sprintf("%.12x", sha256.Sum256([]byte(core.Resolve(dir)))))
}

func (r *reader) firstRuns() string {
	if shared := r.getenv("XDG_DATA_HOME"); filepath.IsAbs(shared) {
		return filepath.Join(shared, "baton")
	}
	if r.getenv("HOME") == "" {
		return ""
	}
	return r.resolve(0, usualFirstRuns)
}

// Slack is on when its tokens are set. APIURL ends in a slash.
type Slack struct{ APIURL, BotToken, AppToken string }

// Discord is on when its token is set. APIURL ends in a slash, and Token has no "Bot ".
type Discord struct{ APIURL, Token string }

const (
	day            = 24 * time.Hour
	shortestLease  = 6 * time.Second
	usualFirstRuns = "~/.local/share/baton"
)

// Load reads the config file at path. If the file is missing the error matches
// fs.ErrNotExist; if it has mistakes the error is a Problems.
func Load(path string, environ []string) (*Config, error) {
	text, err := readText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("no config file (run `baton init`, or name one with --config): %w", err)
	}
	if err != nil {
		return nil, Problems{{path, 0, err.Error(), textCure}}
	}
	c := &Config{}
	if c.Path, err = filepath.Abs(path); err != nil {
		return nil, err
	}
	r := &reader{file: path, dir: filepath.Dir(c.Path), environ: environ}
	r.readDotenv(filepath.Join(filepath.Dir(path), ".env"))
	r.secrets(c)
	r.refuseTokens(text)
	if top := r.parse(text); top != nil {
		r.settings(c, top)
		c.Team.Workspaces = r.workspaces(top)
		c.Includes = r.includes
		r.refuseUnknownKeys()
	}
	c.AtStart = sha256.Sum256(fmt.Appendln(nil, c.DataDir, c.Workers, c.WarmProcesses, c.Listen, c.Slack, c.Discord, c.KeepFilesFor, c.Lease, c.MoveAfter, c.Environ))
	return r.result(c)
}

// Default is the config of a run with no file: the agents work in one
// workspace on dir, and the data lives in the user's data folder. It reads no
// .env, since one in dir belongs to the project there.
func Default(dir string, environ []string, agents []*core.Agent) (*Config, error) {
	if len(agents) == 0 {
		return nil, errors.New("there is no agent to run: install Claude Code, Codex or Gemini CLI, or write a config with `baton init`")
	}
	dir, err := filepath.Abs(dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir) // one folder has one history, by whatever link it is reached
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use the folder: %w", err)
	}
	r := &reader{file: dir, dir: dir, environ: environ}
	c := &Config{}
	r.secrets(c)
	r.settings(c, r.section(&node{}, topLevel))

	w := &core.Workspace{Name: folderName(filepath.Base(dir)), Dir: dir, Lead: agents[0].Name}
	r.requireFolder(0, dir)
	r.policies(w, r.section(&node{}, workspaceTable))
	for _, given := range agents {
		a := *given
		fillAgent(&a)
		w.Agents = append(w.Agents, &a)
	}
	c.Team.Workspaces = []*core.Workspace{w}

	if c.FirstRuns == "" {
		c.FirstRuns = r.resolve(0, usualFirstRuns) // which says what is missing
	}
	sum := sha256.Sum256([]byte(dir))
	c.DataDir = filepath.Join(c.FirstRuns, fmt.Sprintf("%s-%x", w.Name, sum[:6]))
	return r.result(c)
}

func (r *reader) settings(c *Config, top *table) {
	c.DataDir = r.resolve(top.lineOf("data_dir"), top.text("data_dir", "data"))
	if info, err := os.Stat(c.DataDir); err == nil && !info.IsDir() && c.Path != "" {
		top.fail("data_dir", c.DataDir+" is a file", "set data_dir to a folder")
	}
	c.FirstRuns = r.firstRuns()
	c.Team = &core.Team{Zone: r.zone(top)}
	c.Workers = top.count("workers", 4)
	c.WarmProcesses = top.count("warm_processes", 4)
	c.KeepFilesFor = top.duration("keep_files_for", 30*day)
	c.Lease, c.MoveAfter = top.duration("lease", 30*time.Second), top.duration("move_after", 10*time.Minute)
	if c.Lease > 0 && c.Lease < shortestLease {
		top.fail("lease", "lease is too short for an agent to be stopped within it", fmt.Sprintf("make it %s or more", shortestLease))
	}
	c.Listen = listenAddress(top.table("web"))
	c.Slack.APIURL = apiURL(top.table("slack"), "https://slack.com/api/")
	c.Discord.APIURL = apiURL(top.table("discord"), "https://discord.com/api/")
}

func listenAddress(web *table) string {
	address := web.text("listen", "127.0.0.1:7878")
	if isDigits(address) {
		address = "127.0.0.1:" + address
	}
	_, port, err := net.SplitHostPort(address)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		web.fail("listen", "listen is not a host and a port", `write it like "127.0.0.1:7878"`)
	}
	return address
}

func apiURL(platform *table, usual string) string {
	address := platform.text("api_url", usual)
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		platform.fail("api_url", "api_url is not an http or https address", fmt.Sprintf("write it like %q, or leave it out", usual))
	}
	return strings.TrimRight(address, "/") + "/"
}

func (r *reader) zone(top *table) *time.Location {
	name := top.text("timezone", "")
	if name == "" {
		return r.machineZone()
	}
	zone, err := when.LoadZone(name)
	if err != nil {
		top.fail("timezone", fmt.Sprintf("%q is not a time zone", name), `use an IANA name such as "Asia/Seoul" or "UTC"`)
	}
	return zone
}

// machineZone prefers a name to time.Local, because a schedule stores its zone's name.
func (r *reader) machineZone() *time.Location {
	name := strings.TrimPrefix(r.getenv("TZ"), ":")
	if name == "" {
		name = "/etc/localtime"
	}
	if target, err := os.Readlink(name); err == nil && filepath.IsAbs(name) {
		name = target
	}
	if _, rest, ok := strings.Cut(name, "zoneinfo/"); ok {
		name = rest
	}
	if zone, err := when.LoadZone(name); err == nil {
		return zone
	}
	return time.Local
}

// resolve makes a path absolute: "~" is the home folder, and the rest start at the config file.
func (r *reader) resolve(line int, path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		home := r.getenv("HOME")
		if home == "" {
			r.fail(line, "HOME is not set, so "+path+" cannot be found", "set HOME, or write the full path")
		}
		path = home + path[1:]
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(r.dir, path)
}

func isDigits(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }
