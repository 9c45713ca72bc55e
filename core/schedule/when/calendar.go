package when

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

// clock is a time of day, in minutes.
type clock int16

func (c clock) String() string       { return fmt.Sprintf("%02d:%02d", c/60, c%60) }
func (c clock) since() time.Duration { return time.Duration(c) * time.Minute }

// set holds small numbers, as robfig/cron does.
type set uint64

func (s set) has(n int) bool { return s>>n&1 == 1 }

func (s set) list(low, high int) []int {
	var list []int
	for n := low; n <= high; n++ {
		if s.has(n) {
			list = append(list, n)
		}
	}
	return list
}

// lastWeek stands for "last" where 1 to 5 count a weekday's turns in its month.
const lastWeek = 6

// calendar is some times of day on some days. A day must fit the day of the
// month and the weekday both: "0 9 13 * 5" is Friday the 13th.
type calendar struct {
	stored   string
	times    []clock // in order
	allHours bool    // it follows the clock, through a repeated hour too
	days     set
	lastDay  bool
	months   set
	weekdays set
	turns    [7]set // for each weekday, which of its turns in the month
}

func (c *calendar) encode() string { return c.stored }

func (c *calendar) next(after time.Time, zone *time.Location) time.Time {
	return nextOnWall(after, zone, !c.allHours, c.firstDue)
}

func (c *calendar) firstDue(from time.Time) time.Time {
	const longestWait = 41 * 366 // days: for 29 February on a given weekday
	date := from.Truncate(day)
	for range longestWait {
		if c.fits(date) {
			if i := slices.IndexFunc(c.times, func(t clock) bool { return t.since() >= from.Sub(date) }); i >= 0 {
				return date.Add(c.times[i].since())
			}
		}
		date = date.Add(day)
	}
	return time.Time{}
}

func (c *calendar) fits(date time.Time) bool {
	_, month, n := date.Date()
	turns := c.turns[date.Weekday()]
	return c.months.has(int(month)) &&
		(c.days.has(n) || c.lastDay && date.Add(day).Month() != month) &&
		(c.weekdays.has(int(date.Weekday())) || turns.has((n+6)/7) || turns.has(lastWeek) && date.Add(week).Month() != month)
}

// calendarAt is the times on the days that three cron fields name.
func calendarAt(times []clock, days, months, weekdays string) (*calendar, error) {
	c, err := parseCalendar([]string{"0", "0", days, months, weekdays})
	if err != nil {
		return nil, err
	}
	c.times = slices.Compact(slices.Sorted(slices.Values(times)))
	c.stored = fmt.Sprintf("at %s %s %s %s", strings.Join(each(c.times, clock.String), ","), days, months, weekdays)
	return c, nil
}

var (
	// cronItem also keeps out what the library would misread ("*-5") or panic on ("TZ=").
	cronItem    = regexp.MustCompile(`^([*?]|\w+(-\w+)?)(/\d{1,4})?$`)
	weekdayTurn = regexp.MustCompile(`^(\w+?)(?:#([1-5])|#?l)$`)
	fieldNames  = [5]string{"minute (0-59)", "hour (0-23)", "day of the month (1-31 or L)", "month (1-12)", "weekday (0-7)"}
	fieldSizes  = [5]int{60, 24, 31, 12, 7}
)

func parseCalendar(fields []string) (*calendar, error) {
	c := &calendar{stored: "cron " + strings.Join(fields, " ")}
	var sets [5]set
	for i, field := range fields {
		for item := range strings.SplitSeq(field, ",") {
			values, ok := set(0), true
			switch {
			case i == 2 && item == "l":
				c.lastDay = true
			case i == 4:
				values, ok = c.weekdayItem(item)
			default:
				values, ok = libraryItem(i, item)
			}
			if !ok {
				return nil, fmt.Errorf("%s is not a cron line's %s", quote(item), fieldNames[i])
			}
			if stepOf(item) > fieldSizes[i] {
				return nil, fmt.Errorf("the step in %s is longer than a cron line's %s allows", quote(item), fieldNames[i])
			}
			sets[i] |= values
		}
	}
	hours := sets[1].list(0, 23)
	for _, hour := range hours {
		for _, minute := range sets[0].list(0, 59) {
			c.times = append(c.times, clock(hour*60+minute))
		}
	}
	c.allHours, c.days, c.months, c.weekdays = len(hours) == 24, sets[2], sets[3], sets[4]
	return c, nil
}

func stepOf(item string) int {
	_, step, _ := strings.Cut(item, "/")
	n, _ := strconv.Atoi(step) // 0 if there is none
	return n
}

// libraryItem has robfig/cron read one item of field i.
func libraryItem(i int, item string) (set, bool) {
	if !cronItem.MatchString(item) {
		return 0, false
	}
	line := []string{"*", "*", "*", "*", "*"}
	line[i] = item
	schedule, err := cron.ParseStandard(strings.Join(line, " "))
	spec, ok := schedule.(*cron.SpecSchedule)
	if err != nil || !ok {
		return 0, false
	}
	return set([]uint64{spec.Minute, spec.Hour, spec.Dom, spec.Month, spec.Dow}[i]), true
}

// weekdayItem adds what the library lacks: 7 for Sunday, ranges through the weekend, "1#1" and "5L".
func (c *calendar) weekdayItem(item string) (set, bool) {
	if m := weekdayTurn.FindStringSubmatch(item); m != nil {
		weekday, ok := cronWeekday(m[1])
		turn, err := strconv.Atoi(m[2])
		if err != nil {
			turn = lastWeek
		}
		c.turns[weekday%7] |= 1 << turn
		return 0, ok
	}
	span, step, stepped := strings.Cut(item, "/")
	low, high, ranged := strings.Cut(span, "-")
	from, okFrom := cronWeekday(low)
	to, okTo := cronWeekday(high)
	switch {
	case !cronItem.MatchString(item):
		return 0, false
	case okFrom && !ranged && !stepped:
		return 1 << (from % 7), true
	case !okFrom || !okTo || stepped && strings.Trim(step, "0") == "":
		return libraryItem(4, item)
	case to < from:
		to += 7
	}
	var values set
	for n := from; n <= to; n += max(stepOf(item), 1) {
		values |= 1 << (n % 7)
	}
	return values, true
}

func cronWeekday(word string) (int, bool) {
	if len(word) == 1 && word[0] >= '0' && word[0] <= '7' {
		return int(word[0] - '0'), true
	}
	return weekdayNamed(word)
}

var cronNames = map[string]string{
	"@yearly": "0 0 1 1 *", "@annually": "0 0 1 1 *", "@monthly": "0 0 1 * *", "@weekly": "0 0 * * 0",
	"@daily": "0 0 * * *", "@midnight": "0 0 * * *", "@hourly": "0 * * * *",
}

// parseCron reads five fields. A step that does not divide its hour or day,
// as in "*/45 * * * *", gives even gaps, which is what its author meant.
func parseCron(fields []string, zone *time.Location, now time.Time) (pattern, error) {
	if len(fields) != 5 {
		return nil, errors.New("a cron line has five fields: minute, hour, day of the month, month and weekday")
	}
	anchor, gap := moment(wall(now, zone).Truncate(day), zone), time.Duration(0)
	uneven := func(i int) bool {
		step := stepOf(fields[i])
		return step > 0 && fields[i] == "*/"+strconv.Itoa(step) && cronItem.MatchString(fields[i]) && fieldSizes[i]%step != 0 &&
			!slices.ContainsFunc(fields[i+1:], func(f string) bool { return f != "*" && f != "?" })
	}
	if minute, err := strconv.ParseUint(fields[0], 10, 8); err == nil && minute < 60 && uneven(1) {
		anchor, gap = anchor.Add(time.Duration(minute)*time.Minute), time.Duration(stepOf(fields[1]))*time.Hour
	} else if uneven(0) {
		gap = time.Duration(stepOf(fields[0])) * time.Minute
	}
	if gap == 0 {
		return parseCalendar(fields)
	}
	return repeating(anchor, gap, zone)
}

// repeating counts whole days on the wall, so that the hour holds, and anything else in real time.
func repeating(anchor time.Time, gap time.Duration, zone *time.Location) (pattern, error) {
	if gap < time.Minute {
		return nil, errors.New("a schedule cannot repeat more often than once a minute")
	}
	anchor = anchor.Truncate(time.Second)
	if gap%day == 0 {
		return dayStep{wall(anchor, zone).Add(gap), int(gap / day)}, nil
	}
	return interval{anchor, gap.Round(time.Second)}, nil
}

func each[T any](list []T, word func(T) string) []string {
	words := make([]string, len(list))
	for i, item := range list {
		words[i] = word(item)
	}
	return words
}
