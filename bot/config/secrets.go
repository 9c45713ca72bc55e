package config

import (
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/joho/godotenv"
)

const (
	slackBotToken = "SLACK_BOT_TOKEN"
	slackAppToken = "SLACK_APP_TOKEN"
	discordToken  = "DISCORD_BOT_TOKEN"
	databaseURL   = "BATON_DATABASE_URL"

	secretsCure = "secrets stay out of this file: set " + slackBotToken + ", " + slackAppToken + ", " +
		discordToken + " or " + databaseURL + " in the environment, or in a .env beside it"
)

var (
	secretNames  = []string{slackBotToken, slackAppToken, discordToken, databaseURL}
	tokenShape   = regexp.MustCompile(`(?i:\b(?:xox[a-z]|xapp)-\d[\w-]{8,})|\b[MNO][\w-]{22,27}\.[\w-]{6}\.[\w-]{27,}`)
	variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
)

// dotenv is the .env file, and the variables that were taken from it.
type dotenv struct {
	file  string
	lines []string
	taken []string
}

// getenv returns a variable's last value, as a process would see it.
func (r *reader) getenv(name string) string {
	for _, entry := range slices.Backward(r.environ) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// readDotenv adds the file's variables to those that are unset or empty.
func (r *reader) readDotenv(file string) {
	text, err := readText(file)
	if errors.Is(err, fs.ErrNotExist) {
		return
	}
	if err != nil {
		r.report(Problem{file, 0, err.Error(), textCure})
		return
	}
	r.dotenv = dotenv{file: file, lines: strings.Split(text, "\n")}
	values, err := godotenv.Unmarshal(text + "\n")
	if err != nil { // its text quotes the file, secrets and all
		r.report(Problem{file, r.dotenv.brokenLine(), "this line cannot be read", "write NAME=value, and close any quotes"})
		return
	}
	r.environ = slices.Clone(r.environ)
	for _, written := range slices.Sorted(maps.Keys(values)) {
		name := written
		if upper := strings.ToUpper(name); slices.Contains(secretNames, upper) {
			name = upper
		}
		if name == "" || strings.ContainsFunc(name, unicode.IsSpace) {
			r.report(Problem{file, r.dotenv.lineOf(name), "a variable's name is empty or has a space in it", "write NAME=value"})
		} else if r.getenv(name) == "" {
			r.environ = slices.DeleteFunc(r.environ, func(entry string) bool { return entry == name+"=" })
			r.environ = append(r.environ, name+"="+values[written])
			r.dotenv.taken = append(r.dotenv.taken, name)
		}
	}
}

// brokenLine is the first line of the statement that never becomes readable.
func (d dotenv) brokenLine() int {
	const longestValue = 200 // lines
	start := 0
	for end := 1; end <= len(d.lines) && end-start <= longestValue; end++ {
		if _, err := godotenv.Unmarshal(strings.Join(d.lines[start:end], "\n") + "\n"); err == nil {
			start = end
		}
	}
	return start + 1
}

func (d dotenv) lineOf(name string) int {
	for i, line := range slices.Backward(d.lines) {
		before, _, ok := strings.Cut(line, "=")
		if ok && strings.EqualFold(strings.TrimSpace(strings.TrimPrefix(before, "export ")), name) {
			return i + 1
		}
	}
	return 0
}

func (r *reader) failVariable(name, cause, cure string) {
	if slices.Contains(r.dotenv.taken, name) {
		r.report(Problem{r.dotenv.file, r.dotenv.lineOf(name), cause, cure})
		return
	}
	r.report(Problem{"environment", 0, cause, cure})
}

// secret reads a variable without the spaces and quotes that come with pasting it.
func (r *reader) secret(name string) string {
	return strings.TrimFunc(r.getenv(name), func(c rune) bool {
		return unicode.IsSpace(c) || unicode.Is(unicode.Cf, c) || strings.ContainsRune("\"'`“”‘’", c)
	})
}

// token is secret, without the word that an Authorization header puts first.
func (r *reader) token(name string) string {
	words := strings.Fields(r.secret(name))
	if len(words) > 1 && (strings.EqualFold(words[0], "Bot") || strings.EqualFold(words[0], "Bearer")) {
		words = words[1:]
	}
	return strings.Join(words, " ")
}

func (r *reader) secrets(c *Config) {
	bot, app := r.token(slackBotToken), r.token(slackAppToken)
	if strings.HasPrefix(bot, "xapp-") && strings.HasPrefix(app, "xoxb-") {
		bot, app = app, bot // the prefixes leave no doubt
	}
	c.Slack.BotToken, c.Slack.AppToken = bot, app
	c.Discord.Token, c.DatabaseURL = r.token(discordToken), r.secret(databaseURL)

	if bot != "" || app != "" {
		r.requireSlackToken(slackBotToken, bot, "xoxb-", slackAppToken, "copy the Bot User OAuth Token from the Slack app's OAuth & Permissions page")
		r.requireSlackToken(slackAppToken, app, "xapp-", slackBotToken, "make an app-level token with connections:write on the Slack app's Basic Information page")
	}
	if t := c.Discord.Token; isDigits(t) || strings.HasPrefix(t, "xox") || strings.HasPrefix(t, "xapp-") || hasStrayCharacter(t) {
		r.failVariable(discordToken, discordToken+" is not a Discord bot token", "copy it from the Bot page of the application in Discord's developer portal")
	}
}

func (r *reader) requireSlackToken(name, token, prefix, partner, cure string) {
	switch {
	case token == "":
		r.failVariable(partner, partner+" is set but "+name+" is not, and Slack needs both", cure)
	case !strings.HasPrefix(token, prefix):
		r.failVariable(name, name+" does not start with "+prefix, cure)
	case hasStrayCharacter(token):
		r.failVariable(name, name+" holds a space or another character that no token has", cure)
	}
}

func hasStrayCharacter(token string) bool {
	return strings.ContainsFunc(token, func(c rune) bool { return c <= ' ' || c > '~' })
}

// refuseTokens looks at comments too: the file is shared, and agents can read it.
func (r *reader) refuseTokens(text string) {
	masked := strings.Split(r.mask(text), "\n")
	for i, line := range strings.Split(text, "\n") {
		if line != masked[i] {
			r.fail(i+1, "this line holds a chat token or the database's address", secretsCure)
		}
	}
}

// mask hides baton's secrets, and whatever looks like a chat token.
func (r *reader) mask(text string) string {
	const shortest = 12 // anything shorter is a placeholder, and may be an ordinary word
	for _, name := range secretNames {
		if secret := r.token(name); len(secret) >= shortest && !isDigits(secret) {
			text = strings.ReplaceAll(text, secret, "[secret]")
		}
	}
	return tokenShape.ReplaceAllString(text, "[secret]")
}

// copiesSecrets reports whether a `copy` pattern takes in the .env, and that holds one of baton's secrets.
func (r *reader) copiesSecrets(dir, pattern string) bool {
	name, err := filepath.Rel(dir, filepath.Join(r.dir, ".env"))
	if err != nil || !filepath.IsLocal(name) || !slices.ContainsFunc(secretNames, func(secret string) bool { return r.dotenv.lineOf(secret) > 0 }) {
		return false
	}
	return doublestar.MatchUnvalidated(pattern, name) || doublestar.MatchUnvalidated(pattern+"/**", name)
}

// passEnv reads the names of the variables that an agent may see.
func (r *reader) passEnv(t *table) []string {
	var names []string
	for _, item := range t.items("pass_env") {
		name := strings.TrimPrefix(strings.TrimSpace(item.text), "$")
		switch value := r.getenv(name); {
		case !variableName.MatchString(name):
			r.fail(item.line, "pass_env takes only the names of variables", `write it like ["GH_TOKEN"], and set the value in the environment or the .env`)
		case slices.Contains(secretNames, strings.ToUpper(name)) || r.isOwnSecret(value):
			r.fail(item.line, name+" holds one of baton's own secrets, which no agent may see", "remove it from pass_env")
		}
		names = append(names, name)
	}
	return names
}

func (r *reader) isOwnSecret(value string) bool {
	return value != "" && slices.ContainsFunc(secretNames, func(name string) bool { return r.token(name) == value })
}
