package when

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Quotes are the marks that people put around words.
const Quotes = "\"'`“”‘’„«»"

const (
	maxBytes = 500
	examples = "Try `weekdays 9:00`, `every 15m`, `tomorrow 2pm Europe/Berlin` or `0 9 * * 1-5`."
)

var (
	tidy = strings.NewReplacer(`\*`, "*", "–", "-", "—", "-", "(", " ", ")", " ", "\u200b", "", "\ufeff", "")
	// Abbreviations that people take for zones. Several name more than one.
	abbreviation = regexp.MustCompile(`^([a-z]{1,2}[sd]t|[ecmp]t|[cew]et|(utc|gmt)[+-].*)$`)
	zoneLike     = regexp.MustCompile(`^(?i)([a-z]+/[a-z].*|utc|gmt)$`)
	cronStart    = regexp.MustCompile(`^[\d*][\d*,/-]* [\d*?][\d*,/-]* ([\d*?l][\d*,/l-]*w?( |$))`)
)

// Parse reads a rule that is due at least once after now. Its times are in
// zone, unless the text names another. An error is Markdown for the person who
// typed it, with the cause and an example.
func Parse(text string, zone *time.Location, now time.Time) (Rule, error) {
	rule, err := parse(text, zone, now)
	if err != nil {
		return Rule{}, withExample(err, examples)
	}
	return rule, nil
}

func withExample(cause error, example string) error {
	return fmt.Errorf("%w. %s", cause, example)
}

func parse(text string, zone *time.Location, now time.Time) (Rule, error) {
	if len(text) > maxBytes {
		return Rule{}, fmt.Errorf("the time is longer than %d characters", maxBytes)
	}
	words := strings.FieldsFunc(tidy.Replace(norm.NFKC.String(strings.ToValidUTF8(text, "?"))), func(c rune) bool {
		return unicode.IsSpace(c) || strings.ContainsRune(Quotes, c)
	})
	words, zone, err := cutZone(words, zone)
	if err != nil {
		return Rule{}, err
	}
	p, err := parsePattern(strings.ToLower(strings.Join(words, " ")), zone, now)
	if err != nil {
		return Rule{}, err
	}
	rule := Rule{zone, p}
	switch due := !rule.Next(now).IsZero(); {
	case due:
		return rule, nil
	case rule.Once():
		return Rule{}, fmt.Errorf("%s has passed in %s", strings.TrimPrefix(rule.String(), "once, on "), zone)
	default:
		return Rule{}, fmt.Errorf("no day is ever %s", strings.TrimSuffix(strings.TrimPrefix(p.(*calendar).dayWords(), "on "), ","))
	}
}

// cutZone takes a zone's name out of the words, wherever it stands.
func cutZone(words []string, usual *time.Location) ([]string, *time.Location, error) {
	if slices.ContainsFunc(words, func(word string) bool { return strings.Contains(strings.ToUpper(word), "TZ=") }) {
		return nil, nil, errors.New("write the zone's name last, without `TZ=`")
	}
	i := slices.IndexFunc(words, func(word string) bool {
		first, _, _ := strings.Cut(strings.ToLower(word), "/")
		_, weekday := weekdayNamed(first) // "mon/wed"
		return zoneLike.MatchString(word) && !weekday
	})
	if i < 0 {
		return words, usual, nil
	}
	zone, err := LoadZone(strings.TrimRight(words[i], ",."))
	if err != nil {
		return nil, nil, notAZone(words[i])
	}
	from := i
	if i > 0 && strings.EqualFold(words[i-1], "in") {
		from--
	}
	return slices.Delete(words, from, i+1), zone, nil
}

func notAZone(word string) error {
	return fmt.Errorf("%s is not a time zone's IANA name, such as `Asia/Seoul` or `America/New_York`", quote(word))
}

func parsePattern(text string, zone *time.Location, now time.Time) (pattern, error) {
	if line, ok := cronNames[text]; ok {
		text = line
	}
	text = strings.TrimPrefix(text, "cron ")
	switch {
	case text == "":
		return nil, errors.New("the time is missing")
	case cronStart.MatchString(text):
		return parseCron(strings.Fields(text), zone, now)
	}
	p := phrase{rest: spaced(strings.TrimPrefix(text, "@")), zone: zone, now: now}
	if err := p.read(); err != nil {
		return nil, err
	}
	return p.pattern()
}

var (
	leadingName = regexp.MustCompile(`^(?i)[\s\pZ` + Quotes + `]*@(every|yearly|annually|monthly|weekly|daily|midnight|hourly)\b`)
	agentSign   = regexp.MustCompile(`(?:^|[\s\pZ` + Quotes + `])([@＠])[^\s\pZ]`)
)

// Cut divides "WHEN @Agent PROMPT" at the agent, and leaves both parts as they
// were typed. Without an agent, rest is empty.
func Cut(line string) (when, rest string) {
	from := len(leadingName.FindString(line))
	if m := agentSign.FindStringSubmatchIndex(line[from:]); m != nil {
		return line[:from+m[2]], line[from+m[2]:]
	}
	return line, ""
}
