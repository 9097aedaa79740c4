package people

import (
	"slices"
	"time"

	"radio-dm-gateway/adapter/event"
	"radio-dm-gateway/adapter/words"
	"radio-dm-gateway/internal/text/command"
	"radio-dm-gateway/radio"
)

const (
	shortestCheckIn, longestCheckIn = time.Minute, 7 * 24 * time.Hour
	// The reminder comes longestLead before the deadline, or with a third of a shorter span left.
	longestLead = 15 * time.Minute
	// A check-in looks at the clock and the position every lookEvery, and is saved at least every saveEvery.
	lookEvery, saveEvery = time.Minute, 5 * time.Minute
	// warning is the time for a reminder and a /safe, when the clock has jumped past the deadline.
	warning = 2 * time.Minute
	// backlogTime lets a /safe be read that waited in the radio while we were away.
	backlogTime = 10 * time.Second
	// A clock that is further past the deadline than this was wrong when that was set, or is wrong now.
	longestOutage = 30 * 24 * time.Hour
)

// CheckIn is a person's promise to say /safe. It falls due by the wall clock or
// by the time counted off, whichever is sooner, so no wrong clock can put it off.
type CheckIn struct {
	// Due is by the wall clock as it stood when it was set. Left is what remained when it was last saved.
	Due      time.Time     `json:"due"`
	Left     time.Duration `json:"left_ns"`
	Lead     time.Duration `json:"lead_ns"`
	Reminded bool          `json:"reminded,omitempty"`
	Last     Sighting      `json:"last"`

	// deadline is by the program's own clock.
	deadline, lookAt, saveAt time.Time
}

// State is when a node's check-in is due, or zero, and whether it has an alert out.
func (p *People) State(node radio.NodeID) (due time.Time, alarmed bool) {
	if c := p.checkIns[node]; c != nil && p.started {
		due = c.deadline
	} else if c != nil {
		due = c.Due
	}
	return due, slices.Contains(p.alarmed, node)
}

func (p *People) checkIn(c Command) {
	due, _ := p.State(c.Node)
	standing := words.LineNoCheckIn
	if !due.IsZero() {
		standing = words.CheckInDue(due.Sub(p.now))
	}
	if c.Text == "" {
		p.say(c, standing)
	} else if refusal := p.set(c.Node, c.Exchange, c.Text, ""); refusal != "" && !due.IsZero() {
		p.say(c, refusal+" "+standing)
	} else if refusal != "" {
		p.say(c, refusal)
	}
}

// SetForAgent sets a check-in, or says why not. It moves none, since a later one is as good as cleared.
func (p *People) SetForAgent(now time.Time, node radio.NodeID, when string) (refusal string) {
	p.now = now
	if due, alarmed := p.State(node); !due.IsZero() || alarmed {
		return words.OnlyThePerson
	}
	return p.set(node, p.config.Exchange(), when, words.ByAgent)
}

func (p *People) set(node radio.NodeID, exchange event.Exchange, when, lead string) (refusal string) {
	span, ok := command.ReadDeadline(when, p.now)
	if _, reachable := p.everyone(node); !reachable {
		return words.LineNobodyToAlert
	} else if !ok || span < shortestCheckIn || span > longestCheckIn {
		return words.LineCheckInWhen
	}
	deadline := p.now.Add(span)
	p.checkIns[node] = &CheckIn{Due: deadline.Round(0), Left: span, Lead: min(span/3, longestLead), Last: p.sight(node), deadline: deadline}
	p.withdraw(func(post *Post) bool { return post.From == node && post.Safety })
	line := lead + words.CheckInDue(span)
	if slices.Contains(p.alarmed, node) {
		line += " " + words.LineStillAlarmed
	}
	answer := p.note(node, exchange, note, line)
	answer.promises, answer.Safety = true, true
	return ""
}

func (p *People) resumeCheckIns() {
	for _, c := range p.checkIns {
		if c.deadline = p.now.Add(c.Left); p.linkUp {
			c.deadline = p.now.Add(max(c.Left, backlogTime))
		}
	}
}

// look follows the wall clock where that has run ahead: after a power cut, the machine's sleep or a correction.
func (p *People) look(node radio.NodeID, c *CheckIn) {
	byWall := c.Due.Sub(p.now)
	if p.linkUp && byWall > -longestOutage {
		byWall = max(byWall, warning)
	}
	before := c.Last.Position
	if byWall > -longestOutage && byWall < c.deadline.Sub(p.now)-time.Second {
		c.deadline, c.saveAt = p.now.Add(byWall), p.now
		c.Reminded, c.Lead = c.Reminded && c.Due.After(p.now), max(c.Lead, min(byWall, warning))
	}
	c.Last, c.lookAt = p.sight(node), p.now.Add(lookEvery)
	if moved := c.Last.Position != nil && (before == nil || *before != *c.Last.Position); moved || !c.saveAt.After(p.now) {
		c.Left, c.saveAt, p.unsaved = c.deadline.Sub(p.now), p.now.Add(saveEvery), true
	}
}

func (p *People) watch(node radio.NodeID, c *CheckIn) {
	if p.due(c.lookAt) {
		p.look(node, c)
		p.due(c.lookAt)
	}
	if p.due(c.deadline) {
		last := p.sight(node)
		head := words.Missed(p.config.Label(node), p.now.Sub(last.Heard), !last.Heard.IsZero() && !last.Heard.After(p.now), p.linkUp)
		delete(p.checkIns, node)
		p.withdraw(func(post *Post) bool { return post.From == node && post.Safety })
		p.raise(&Post{Exchange: p.config.Exchange(), Kind: missed, From: node, Head: head + " " + last.describe(p.now, nil, "")})
	} else if !c.Reminded && p.due(c.deadline.Add(-c.Lead)) {
		p.do(Locate{node})
		c.Reminded, c.Left = true, c.deadline.Sub(p.now)
		p.note(node, p.config.Exchange(), urgentNote, words.Reminder(c.Left)).Safety = true
	}
}
