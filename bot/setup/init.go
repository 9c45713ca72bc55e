package setup

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/term"

	"baton/adapters/worktree"
	"baton/core"
)

// Init carries out the plan. If in is a terminal it asks for what the plan
// leaves open; elsewhere that takes the usual value.
func Init(p *Plan, in *os.File, out io.Writer) error {
	if err := p.Vacant(); err != nil {
		return err
	}
	installed := p.Installed()
	if len(installed) == 0 {
		fmt.Fprintln(out, "None of claude, codex and gemini is on the PATH. `baton doctor` will say how to install one.")
	} else {
		fmt.Fprintln(out, "Found:", strings.Join(installed, ", "))
	}
	if len(installed) == 1 {
		p.Runtime = cmp.Or(p.Runtime, installed[0])
	}

	asking := term.IsTerminal(int(in.Fd()))
	if asking {
		if err := p.interview(&terminal{in: in, out: out}, installed); err != nil {
			return fmt.Errorf("nothing was written: %w", err)
		}
	}
	if err := p.chooseFolder(out); err != nil {
		return err
	}
	p.Runtime, p.Chat = cmp.Or(p.Runtime, slices.Concat(installed, Runtimes)[0]), cmp.Or(p.Chat, "both")
	written, err := p.Write()
	if len(written) > 0 {
		defer fmt.Fprintf(out, "\nWrote %s. The agents use %s.\n%s", strings.Join(written, " and "), p.Runtime, p.Next())
	}
	switch {
	case err != nil:
		return err
	case !asking:
		fmt.Fprint(out, p.Steps())
	case p.wants(core.Discord):
		fmt.Fprint(out, p.discordInvite())
	}
	return nil
}

// chooseFolder gives the agents a subfolder if nobody has named a folder, and the current one holds the config:
// it may well be the home folder. In a repository they get worktrees, so nothing needs doing.
func (p *Plan) chooseFolder(out io.Writer) error {
	dir, err := p.folder(".")
	if p.Dir != "" || err != nil || worktree.Top(dir) != "" {
		return nil // Write says what is wrong with the folder
	}
	if config, err := filepath.Abs(p.Path); err != nil || !core.Holds(dir, config) {
		return err
	}
	p.Dir = filepath.Join(dir, "work")
	fmt.Fprintf(out, "The agents work in %s. Set `dir` in the config for another folder.\n", p.Dir)
	return os.MkdirAll(p.Dir, 0o777)
}

func (p *Plan) interview(t *terminal, installed []string) error {
	for p.Dir == "" && t.err == nil {
		var err error
		if p.Dir, err = p.folder(cmp.Or(t.ask("Which repository or folder should the agents work in? [.] ", false), ".")); err != nil {
			fmt.Fprintln(t.out, err)
			p.Dir = ""
		}
	}
	if len(installed) == 0 {
		installed = Runtimes
	}
	t.choose(&p.Runtime, "Which CLI should they use?", installed)
	t.choose(&p.Team, "A full team (Lead, Backend, QA and Writer), or one agent?", Teams)
	t.choose(&p.Chat, "Which chat?", Chats)
	if t.err != nil {
		return t.err
	}
	// Mistakes in the flags come out before anyone fetches a token.
	text, err := p.render()
	if err == nil {
		err = p.try(text)
	}
	if err != nil {
		return err
	}
	p.tokens = map[string]string{}
	if p.wants(core.Slack) {
		p.askTokens(t, text, p.slackSteps(), slackBotToken, slackAppToken)
	}
	if p.wants(core.Discord) {
		p.askTokens(t, text, p.discordSteps(), discordToken)
	}
	return t.err
}

// askTokens asks until the tokens have the right form, or are skipped.
func (p *Plan) askTokens(t *terminal, config []byte, steps string, names ...string) {
	if t.err != nil {
		return
	}
	fmt.Fprint(t.out, steps)
	if _, err := os.Lstat(p.dotenv()); err == nil || p.getenv(names[0]) != "" {
		return
	}
	for t.err == nil {
		for _, name := range names {
			p.tokens[name] = t.ask("Paste "+name+" (it stays hidden; Enter skips it): ", true)
		}
		err := p.try(config)
		if err == nil {
			return
		}
		fmt.Fprintln(t.out, err)
	}
}

// terminal asks questions until one is broken off.
type terminal struct {
	in    *os.File
	out   io.Writer
	lines *term.Terminal
	err   error
}

// ask reads in raw mode, where Ctrl-C is a key, so the terminal is always put back.
func (t *terminal) ask(prompt string, hidden bool) (answer string) {
	if t.err != nil {
		return ""
	}
	fd := int(t.in.Fd())
	before, err := term.MakeRaw(fd)
	if t.err = err; err != nil {
		return ""
	}
	if t.lines == nil {
		t.lines = term.NewTerminal(struct {
			io.Reader
			io.Writer
		}{t.in, t.out}, "")
	}
	if width, height, err := term.GetSize(fd); err == nil && width > 0 {
		_ = t.lines.SetSize(width, height) // it only redraws
	}
	if t.lines.SetPrompt(prompt); hidden {
		answer, err = t.lines.ReadPassword(prompt)
	} else {
		answer, err = t.lines.ReadLine()
	}
	if errors.Is(err, io.EOF) {
		err = errors.New("you left the questions")
		defer fmt.Fprintln(t.out)
	}
	t.err = errors.Join(err, term.Restore(fd, before))
	return strings.TrimSpace(answer)
}

// choose asks only if the value is still open.
func (t *terminal) choose(value *string, question string, choices []string) {
	for *value == "" && t.err == nil {
		prompt := fmt.Sprintf("%s %s [%s] ", question, strings.Join(choices, ", "), choices[0])
		if answer := strings.ToLower(cmp.Or(t.ask(prompt, false), choices[0])); slices.Contains(choices, answer) {
			*value = answer
		}
	}
}
