package when

import (
	"cmp"
	"errors"
	"strconv"
	"strings"
	"time"
)

var errNoTime = errors.New("the time of day is missing")

// pattern puts the parts together. Each way of doing so uses or refuses every part.
func (p *phrase) pattern() (pattern, error) {
	withinDay := p.gap != nil && (*p.gap == 0 || *p.gap%day != 0)
	switch {
	case p.window != nil && !withinDay:
		return nil, errors.New("a span of the day needs an interval, as in `every 30m from 9:00 to 17:00`")
	case p.next && (p.repeats || p.weekdays == 0), p.repeats && (p.in != nil || p.year != 0), p.gap != nil && p.months != 0:
		return nil, errConflict
	case p.in != nil:
		return p.later()
	case !p.repeats:
		return p.oneOff()
	case withinDay:
		return p.throughTheDay()
	case p.gap != nil && !p.namesDays() && p.times == nil:
		if p.byClock {
			return nil, errNoTime
		}
		return repeating(p.now, *p.gap, p.zone)
	case p.times == nil:
		return nil, errNoTime
	case p.gap != nil && *p.gap != day && (*p.gap != week || p.weekdays == 0):
		return p.everyFewDays()
	case p.gap != nil && (p.dates != nil || p.turns != nil), p.months == 1 && p.month != 0:
		return nil, errConflict
	case p.months == 12 && p.month == 0:
		return nil, errors.New("the date is missing, as in `yearly March 1 9:00`")
	case p.months == 1 && p.dates == nil && p.turns == nil:
		return nil, errors.New("the day is missing, as in `monthly 1st 9:00`")
	case p.turns != nil && p.months == 0:
		return nil, errors.New("say `first Monday of the month`, or `every other Monday`")
	}
	return p.calendar()
}

func (p *phrase) namesDays() bool { return p.weekdays != 0 || p.dates != nil || p.turns != nil }

// dayFields are the last three fields of a cron line.
func (p *phrase) dayFields() (days, months, weekdays string) {
	months = "*"
	if p.month != 0 {
		months = strconv.Itoa(p.month)
	}
	names := append(each(p.weekdays.list(0, 6), strconv.Itoa), p.turns...)
	return cmp.Or(strings.Join(p.dates, ","), "*"), months, cmp.Or(strings.Join(names, ","), "*")
}

func (p *phrase) calendar() (*calendar, error) {
	// "1st and 3rd Monday" would come out as a 1st that is a third Monday.
	if p.turns != nil && p.dates != nil {
		return nil, errors.New("name the weekday each time, as in `first Monday and third Monday of the month`")
	}
	days, months, weekdays := p.dayFields()
	return calendarAt(p.times, days, months, weekdays)
}

// later is "in 2h", or "in 3 days at 9:00".
func (p *phrase) later() (pattern, error) {
	wholeDays := *p.in > 0 && *p.in%day == 0
	switch {
	case p.namesDays() || len(p.times) > 1 || len(p.times) == 1 && !wholeDays:
		return nil, errConflict
	case !wholeDays:
		return once{p.now.Add(*p.in).Truncate(time.Millisecond)}, nil
	}
	at := wall(p.now, p.zone).Add(*p.in).Truncate(time.Second)
	if p.times != nil {
		at = at.Truncate(day).Add(p.times[0].since())
	}
	return once{moment(at, p.zone)}, nil
}

// oneOff is a date, or else the next time that fits.
func (p *phrase) oneOff() (pattern, error) {
	if p.times == nil {
		return nil, errNoTime
	}
	if len(p.times) > 1 || len(p.dates)+len(p.turns) > 1 {
		return nil, errors.New("a one-off has one day and one time; say `every` or `daily` to repeat")
	}
	weekdays := p.weekdays
	if p.month != 0 {
		p.weekdays = 0 // beside a date it is only a check
	}
	c, err := p.calendar()
	if err != nil {
		return nil, err
	}
	from := p.now
	if p.next {
		from = moment(wall(p.now, p.zone).Truncate(day).Add(day), p.zone).Add(-1)
	}
	at := c.next(from, p.zone)
	if p.year != 0 {
		at = moment(c.firstDue(time.Date(p.year, 1, 1, 0, 0, 0, 0, time.UTC)), p.zone)
	}
	if date := at.In(p.zone); weekdays != 0 && !weekdays.has(int(date.Weekday())) {
		return nil, errors.New("that date is " + date.Format(dateWords))
	}
	return once{at}, nil
}

// throughTheDay is "every 15m", perhaps on some days or between two times.
func (p *phrase) throughTheDay() (pattern, error) {
	gap := *p.gap
	switch {
	case p.times != nil:
		return nil, errors.New("an interval takes a span of the day, as in `every 2h from 9:00 to 17:00`, and no single time")
	case gap < time.Minute || p.window == nil && !p.namesDays() && !p.byClock:
		return repeating(p.now, gap, p.zone)
	case gap%time.Minute != 0 || gap > day:
		return nil, errors.New("on chosen days or hours, an interval must be whole minutes and under a day")
	case p.window == nil && gap == time.Hour:
		days, months, weekdays := p.dayFields()
		return parseCalendar([]string{"0", "*", days, months, weekdays})
	case p.window == nil:
		p.window = []clock{0, 24*60 - 1}
	}
	for t := p.window[0]; t <= p.window[1]; t += clock(gap / time.Minute) {
		p.times = append(p.times, t)
	}
	return p.calendar()
}

// everyFewDays is "every 3 days at 9:00" or "every other Monday 9:00", from the next time that fits.
func (p *phrase) everyFewDays() (pattern, error) {
	weekdays := len(p.weekdays.list(0, 6))
	if len(p.times) > 1 || p.dates != nil || p.turns != nil || weekdays > 1 || weekdays == 1 && *p.gap%week != 0 {
		return nil, errors.New("an interval of days takes one time, and an interval of weeks one weekday too")
	}
	c, err := p.calendar()
	if err != nil {
		return nil, err
	}
	return dayStep{c.firstDue(wall(p.now, p.zone).Add(1)), int(*p.gap / day)}, nil
}
