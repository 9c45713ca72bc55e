package when

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

const dateWords = "Monday 2 January 2006"

func (o once) words(zone *time.Location) string {
	return "once, on " + o.at.In(zone).Format(dateWords) + " at " + timeOfDay(o.at.In(zone))
}

func (i interval) words(*time.Location) string { return every(i.gap) }

func (d dayStep) words(*time.Location) string {
	words := every(time.Duration(d.days) * day)
	if d.days%7 == 0 {
		words += " on " + d.first.Weekday().String()
	}
	return words + " at " + timeOfDay(d.first)
}

func timeOfDay(t time.Time) string { return strings.TrimSuffix(t.Format("15:04:05"), ":00") }

func every(gap time.Duration) string {
	var parts []string
	for _, unit := range []string{"week", "day", "hour", "minute", "second"} {
		n := gap / units[unit]
		switch {
		case gap == units[unit] && len(parts) == 0:
			return "every " + unit
		case n == 0 || unit == "week" && gap%week != 0:
			continue
		case n == 1:
			parts = append(parts, "1 "+unit)
		default:
			parts = append(parts, fmt.Sprintf("%d %ss", n, unit))
		}
		gap %= units[unit]
	}
	return "every " + strings.Join(parts, " ")
}

func (c *calendar) words(*time.Location) string {
	days, times := c.dayWords(), c.timeWords()
	switch {
	case strings.HasPrefix(times, "at "):
		return days + " " + times
	case days == "every day":
		return times
	}
	return times + ", " + days
}

func (c *calendar) timeWords() string {
	first, last, n := c.times[0], c.times[len(c.times)-1], len(c.times)
	if n <= 4 {
		return "at " + and(each(c.times, clock.String))
	}
	gap, even := c.times[1]-first, true
	var hours, minutes set
	for i, t := range c.times {
		even = even && t == first+clock(i)*gap
		hours, minutes = hours|1<<(t/60), minutes|1<<(t%60)
	}
	hourList, minuteList := hours.list(0, 23), minutes.list(0, 59)
	past := "at " + spans(minuteList, func(m int) string { return fmt.Sprintf(":%02d", m) })
	switch {
	case even && first == 0 && last+gap == 24*60:
		return every(gap.since())
	case c.allHours:
		return "every hour " + past
	case even:
		return fmt.Sprintf("%s from %s to %s", every(gap.since()), first, last)
	case n > 8 && n == len(hourList)*len(minuteList):
		return past + " in the hours " + spans(hourList, func(h int) string { return fmt.Sprintf("%02d", h) })
	}
	return "at " + and(each(c.times, clock.String))
}

func (c *calendar) dayWords() string {
	months := "every month"
	if list := c.months.list(1, 12); len(list) < 12 {
		months = spans(list, func(m int) string { return time.Month(m).String() })
	}
	weekdays, byTurn := c.weekdayWords()
	days := c.days.list(1, 31)
	if len(days) < 31 {
		dates := spanList(days, ordinal)
		if c.lastDay {
			dates = append(dates, "last day")
		}
		words := "on the " + and(dates) + " of " + months
		if months == "every month" && len(days) == 1 && days[0] > 28 && !c.lastDay {
			words += " that has one"
		}
		if len(weekdays) > 0 {
			words += ", if it is " + strings.Join(weekdays, " or ") + ","
		}
		return words
	}
	if byTurn {
		return "on " + and(weekdays) + " of " + months
	}
	words := "every " + and(weekdays)
	switch list := c.weekdays.list(0, 6); {
	case len(list) == 7:
		words = "every day"
	case slices.Equal(list, []int{1, 2, 3, 4, 5}):
		words = "every weekday"
	}
	if months != "every month" {
		words += " in " + months
	}
	return words
}

// weekdayWords is empty if any weekday will do.
func (c *calendar) weekdayWords() (words []string, byTurn bool) {
	if len(c.weekdays.list(0, 6)) == 7 {
		return nil, false
	}
	byTurn = c.turns != [7]set{}
	for _, n := range []int{1, 2, 3, 4, 5, 6, 0} {
		name := time.Weekday(n).String()
		switch {
		case c.weekdays.has(n) && byTurn:
			words = append(words, "each "+name)
		case c.weekdays.has(n):
			words = append(words, name)
		default:
			for _, turn := range c.turns[n].list(1, lastWeek) {
				words = append(words, "the "+turnNames[turn-1]+" "+name)
			}
		}
	}
	return words, byTurn
}

var turnNames = []string{"first", "second", "third", "fourth", "fifth", "last"}

func ordinal(n int) string {
	if last := n % 10; n/10 != 1 && last >= 1 && last <= 3 {
		return fmt.Sprint(n, []string{"st", "nd", "rd"}[last-1])
	}
	return fmt.Sprint(n, "th")
}

// spanList names the numbers, and three or more in a row by their ends.
func spanList(numbers []int, name func(int) string) []string {
	var words []string
	for len(numbers) > 0 {
		n := 1
		for n < len(numbers) && numbers[n] == numbers[0]+n {
			n++
		}
		if n < 3 {
			words, numbers = append(words, name(numbers[0])), numbers[1:]
		} else {
			words, numbers = append(words, name(numbers[0])+" to "+name(numbers[n-1])), numbers[n:]
		}
	}
	return words
}

func spans(numbers []int, name func(int) string) string { return and(spanList(numbers, name)) }

func and(words []string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:len(words)-1], ", ") + " and " + words[len(words)-1]
}

// quote shows a piece of the user's text as Markdown code.
func quote(text string) string { return "`" + text + "`" }
