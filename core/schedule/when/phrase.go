package when

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// phrase is a WHEN in words. Its parts are read in any order; pattern then
// refuses those that do not go together.
type phrase struct {
	rest string // not read yet; each word is followed by one space
	zone *time.Location
	now  time.Time

	repeats  bool
	byClock  bool           // "hourly", "daily": not counted from now
	next     bool           // "next monday": not today
	in       *time.Duration // "in 2h"
	gap      *time.Duration // "every 15m", "daily", "weekly"
	months   int            // 1 for "monthly", 12 for "yearly"
	times    []clock
	window   []clock // "from 9:00 to 17:00"
	weekdays set
	turns    []string // "1#1", as in a cron line
	dates    []string // days of the month, likewise
	month    int
	year     int
}

const (
	clockForm = `(?:\d{1,2}(?:[:.]\d\d(?::00)?)?(?: ?[ap]m)?|noon|midnight)`
	nthForm   = `(first|second|third|fourth|fifth|last|[1-5](?:st|nd|rd|th))`
)

var (
	spacing = strings.NewReplacer("a.m.", "am", "p.m.", "pm", ",", " ", "&amp;", " and ", "&", " and ")
	isoT    = regexp.MustCompile(`(\d)t(\d)`)
	clockAt = regexp.MustCompile(`^(\d+)(?:[:.](\d\d))?(?::00)? ?([ap]m)?$`)
)

func spaced(text string) string {
	text = strings.TrimRight(isoT.ReplaceAllString(spacing.Replace(text), "$1 $2"), ".: ")
	return strings.Join(strings.Fields(text), " ") + " "
}

// part is one thing that a phrase can say. read returns errOther if the words turn out to be something else.
type part struct {
	form func() *regexp.Regexp
	read func(p *phrase, m []string) error
}

var (
	errOther    = errors.New("not this part")
	errConflict = errors.New("its parts contradict each other, or one is given twice")
)

// form compiles at first use, as all of them would slow each start of the program by a tenth.
func form(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:` + pattern + `) `) })
}

var parts = []part{
	{form(`(in|every|each) (?:(an?|other|half an) )?(.*)`), (*phrase).readLength},
	{form(`hourly|daily|everyday|nightly|weekly|fortnightly`), (*phrase).readAdverb},
	{form(`(?:(?:every|each) )?(month|year)(?:ly)?|annually`), (*phrase).readMonthly},
	{form(`every|each`), func(p *phrase, _ []string) error { p.repeats = true; return nil }},
	{form(`next`), func(p *phrase, _ []string) error { p.next = true; return nil }},
	{form(`(?:from |between )?(` + clockForm + `)(?: ?- ?| to | until )(` + clockForm + `)|between (` + clockForm + `) and (` + clockForm + `)`), (*phrase).readWindow},
	{form(`(\d{4})[-/.](\d\d?)[-/.](\d\d?)|today|tomorrow`), (*phrase).readDate},
	{form(nthForm + ` ([a-z]+)`), (*phrase).readTurn},
	{form(`([a-z]+)\.? (\d\d?)(?:st|nd|rd|th)?(?: (\d{4}))?`), func(p *phrase, m []string) error { return p.readDayOf(m[1], m[2], m[3]) }},
	{form(`(\d\d?)(?:st|nd|rd|th)? (?:of )?([a-z]+)(?: (\d{4}))?`), func(p *phrase, m []string) error { return p.readDayOf(m[2], m[1], m[3]) }},
	{form(`(\d\d?)(?:st|nd|rd|th)|day (\d\d?)|(first|last)(?: day)?`), (*phrase).readDayOfMonth},
	{form(`(?:at|@) (` + clockForm + `)|(` + clockForm + `)`), (*phrase).readClock},
	{form(`(week|work|business) ?days?|weekends?`), (*phrase).readWeekPart},
	{form(`([a-z]+)(?: ?- ?| to | through )([a-z]+)`), (*phrase).readWeekdayRange},
	{form(`[a-z/]+`), (*phrase).readWeekdays},
	{form(`at|on|the|of|and|once`), func(*phrase, []string) error { return nil }},
}

func (p *phrase) read() error {
next:
	for p.rest != "" {
		rest := p.rest
		for _, part := range parts {
			if m := part.form().FindStringSubmatch(rest); m != nil {
				p.rest = rest[len(m[0]):]
				m[0] = strings.TrimSpace(m[0])
				if err := part.read(p, m); err == nil {
					continue next
				} else if !errors.Is(err, errOther) {
					return err
				}
			}
		}
		word, _, _ := strings.Cut(rest, " ")
		if abbreviation.MatchString(word) {
			return notAZone(strings.ToUpper(word))
		}
		return fmt.Errorf("%s is not part of a time that baton can read", quote(word))
	}
	return nil
}

func (p *phrase) readLength(m []string) error {
	count := map[string]string{"other": "2 ", "half an": "0.5 "}[m[2]]
	text := m[3] + " "
	if count == "" && !amount.MatchString(text) {
		count = "1 "
	}
	length, rest := cutDuration(count + text)
	if word, _, _ := strings.Cut(text, " "); m[2] == "other" && rest == count+text && isWeekday(word) {
		length, rest = 2*week, text
	}
	if rest == count+text || count == "1 " && strings.HasPrefix(text, "second ") && isWeekday(strings.Fields(rest + " -")[0]) {
		return errOther
	}
	p.rest = rest
	if m[1] == "in" {
		return setOnce(&p.in, length)
	}
	p.repeats = true
	return setOnce(&p.gap, length)
}

func setOnce(slot **time.Duration, length time.Duration) error {
	if *slot != nil {
		return errConflict
	}
	*slot = &length
	return nil
}

func (p *phrase) readAdverb(m []string) error {
	p.repeats, p.byClock = true, true
	if gap, ok := map[string]time.Duration{"hourly": time.Hour, "weekly": week, "fortnightly": 2 * week}[m[0]]; ok {
		return setOnce(&p.gap, gap)
	}
	return setOnce(&p.gap, day)
}

func (p *phrase) readMonthly(m []string) error {
	p.repeats, p.months = true, 12
	if m[1] == "month" {
		p.months = 1
	}
	return nil
}

func parseClock(text string) (clock, error) {
	m := clockAt.FindStringSubmatch(strings.NewReplacer("noon", "12:00", "midnight", "0:00").Replace(text))
	hour, minute := number(m[1]), number(m[2])
	if minute > 59 || hour > 23 || m[3] != "" && (hour == 0 || hour > 12) {
		return 0, fmt.Errorf("%s is not a time of day", quote(text))
	}
	if m[3] != "" {
		hour %= 12
	}
	if m[3] == "pm" {
		hour += 12
	}
	return clock(hour*60 + minute), nil
}

// number is for digits that a form has matched, and 0 for none.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

func (p *phrase) readClock(m []string) error {
	text := m[1] + m[2]
	// Without "at", a number alone could as well be a day.
	if m[1] == "" && strings.Trim(text, "0123456789") == "" {
		return fmt.Errorf("%s could be an hour or a day: write `%[2]s:00` or `%s`", quote(text), text, ordinal(number(text)))
	}
	t, err := parseClock(text)
	p.times = append(p.times, t)
	return err
}

func (p *phrase) readWindow(m []string) error {
	from, err := parseClock(m[1] + m[3])
	to, errTo := parseClock(m[2] + m[4])
	const noon = 12 * 60
	if strings.HasSuffix(m[0], "pm") && !strings.HasSuffix(m[1]+m[3], "m") && from+noon < to { // "1-5pm"
		from += noon
	}
	switch {
	case err != nil || errTo != nil:
		return fmt.Errorf("%s is not a span of the day", quote(m[0]))
	case to <= from:
		return fmt.Errorf("%s must end later in the day than it starts", quote(m[0]))
	case p.window != nil:
		return errConflict
	}
	p.window = []clock{from, to}
	return nil
}

func (p *phrase) readDate(m []string) error {
	if m[1] != "" {
		return p.setDate(number(m[1]), number(m[2]), number(m[3]))
	}
	date := wall(p.now, p.zone)
	if m[0] == "tomorrow" {
		date = date.Add(day)
	}
	return p.setDate(date.Year(), int(date.Month()), date.Day())
}

func (p *phrase) readDayOf(monthName, date, year string) error {
	for month := time.January; month <= time.December; month++ {
		if abbreviates(monthName, month.String()) {
			return p.setDate(number(year), int(month), number(date))
		}
	}
	return errOther
}

func (p *phrase) setDate(year, month, date int) error {
	if p.month != 0 || p.dates != nil {
		return errConflict
	}
	const leapYear = 2000
	test := time.Date(cmp.Or(year, leapYear), time.Month(month), date, 0, 0, 0, 0, time.UTC)
	if int(test.Month()) != month || test.Day() != date {
		return errors.New("the calendar has no such date")
	}
	if year > p.now.Year()+100 {
		return errors.New("the date is more than a hundred years away")
	}
	p.year, p.month, p.dates = year, month, []string{strconv.Itoa(date)}
	return nil
}

func (p *phrase) readDayOfMonth(m []string) error {
	date := m[1] + m[2] + map[string]string{"first": "1", "last": "l"}[m[3]]
	if date != "l" && (number(date) < 1 || number(date) > 31) {
		return fmt.Errorf("no month has a %s", quote(m[0]))
	}
	if p.month != 0 {
		return errConflict
	}
	p.dates = append(p.dates, date)
	return nil
}

func (p *phrase) readTurn(m []string) error {
	weekday, ok := weekdayNamed(m[2])
	if !ok {
		return errOther
	}
	turn := slices.Index(turnNames, m[1]) + 1 + number(m[1][:1])
	p.turns = append(p.turns, strings.Replace(fmt.Sprintf("%d#%d", weekday, turn), "#"+strconv.Itoa(lastWeek), "l", 1))
	return nil
}

func (p *phrase) readWeekPart(m []string) error {
	const workdays, weekend = 0b0111110, 0b1000001
	p.repeats = true
	if m[1] != "" {
		p.weekdays |= workdays
	} else {
		p.weekdays |= weekend
	}
	return nil
}

func (p *phrase) readWeekdayRange(m []string) error {
	if !isWeekday(m[1]) || !isWeekday(m[2]) {
		return errOther
	}
	values, _ := new(calendar).weekdayItem(m[1] + "-" + m[2])
	p.repeats, p.weekdays = true, p.weekdays|values
	return nil
}

func (p *phrase) readWeekdays(m []string) error {
	for name := range strings.SplitSeq(m[0], "/") {
		weekday, ok := weekdayNamed(name)
		if !ok {
			return errOther
		}
		p.weekdays |= 1 << weekday
		p.repeats = p.repeats || strings.HasSuffix(name, "days") || len(p.weekdays.list(0, 6)) > 1
	}
	return nil
}

func weekdayNamed(word string) (int, bool) {
	for n := range 7 {
		if abbreviates(word, time.Weekday(n).String()+"s") || word == "weds" && n == int(time.Wednesday) {
			return n, true
		}
	}
	return 0, false
}

func isWeekday(word string) bool {
	_, ok := weekdayNamed(word)
	return ok
}

func abbreviates(word, name string) bool {
	return len(word) >= 3 && strings.HasPrefix(strings.ToLower(name), word)
}
