package people

import (
	"slices"
	"strings"
	"time"

	"radio-dm-gateway/adapter/delivery"
	"radio-dm-gateway/adapter/event"
	"radio-dm-gateway/adapter/words"
	"radio-dm-gateway/internal/text/parts"
	"radio-dm-gateway/radio"
)

const (
	// keptFor ends just before the outbox's own day, whose word on it would speak of an answer.
	keptFor = 24*time.Hour - time.Minute
	// resendWindow is how long the same text again is taken for the phone's resend.
	resendWindow = 2 * time.Minute
	// A sender hears who has it once all have, or else after so long, and then of each change.
	alertReportAfter, tellReportAfter = 15 * time.Second, 45 * time.Second
	// A chat that did not take an alert is tried again after a wait that doubles.
	firstChatRetry, longestChatRetry = 10 * time.Second, 5 * time.Minute
)

// Kind is what a Post is.
type Kind string

// From a person to others.
const (
	told     Kind = "tell"
	sos      Kind = "sos"
	missed   Kind = "missed"
	allClear Kind = "all_clear"
)

// From the gateway to that person. Only the second may pass a full hour.
const (
	note       Kind = "note"
	urgentNote Kind = "urgent_note"
)

// Post is a text on its way. It leaves only once it is on disk.
type Post struct {
	Exchange event.Exchange `json:"exchange"`
	Kind     Kind           `json:"kind"`
	From     radio.NodeID   `json:"from"`
	// Head is in the gateway's words, and Said in the person's.
	Head   string    `json:"head,omitempty"`
	Said   string    `json:"said,omitempty"`
	Made   time.Time `json:"made"`
	Copies []Copy    `json:"copies"`
	// Report is what its sender last heard of it.
	Report string `json:"report,omitempty"`
	// Safety marks a note that /safe makes untrue.
	Safety bool `json:"safety,omitempty"`

	// ticket is the Save that holds it. promises says that the person must hear if that fails.
	ticket           int
	promises, lifted bool
	reportAt         time.Time
}

// Copy is for one node or one chat.
type Copy struct {
	Node radio.NodeID `json:"node,omitempty"`
	Chat string       `json:"chat,omitempty"`
	// Outcome is empty while it is on its way.
	Outcome event.Kind `json:"outcome,omitempty"`

	handed  bool
	tries   int
	retryAt time.Time
}

// Sound reports whether a post that was read from a file can be used.
func (post *Post) Sound() bool { return len(post.Copies) > 0 && post.Head+post.Said != "" }

func (post *Post) isNote() bool  { return post.Kind == note || post.Kind == urgentNote }
func (post *Post) isAlarm() bool { return post.Kind == sos || post.Kind == missed }

func (post *Post) waits() bool {
	return slices.ContainsFunc(post.Copies, func(c Copy) bool { return c.Outcome == "" })
}

// class puts a word to or from someone who needs help ahead of all else.
func (p *People) class(post *Post, to radio.NodeID) event.Class {
	switch post.Kind {
	case told:
		// Too many would leave the outbox no room for an alert.
		if (slices.Contains(p.alarmed, to) || slices.Contains(p.alarmed, post.From)) && p.waitingFor(to) <= delivery.KeptLimit {
			return event.Alert
		}
		return event.Notice
	case note:
		return event.News
	}
	return event.Alert
}

func (p *People) waitingFor(node radio.NodeID) (count int) {
	for _, post := range p.posts {
		if slices.ContainsFunc(post.Copies, func(c Copy) bool { return c.Node == node && c.Outcome == "" }) {
			count++
		}
	}
	return count
}

func (post *Post) reportAfter() time.Duration {
	if post.Kind == told {
		return tellReportAfter
	}
	return alertReportAfter
}

func (p *People) add(post *Post) *Post {
	post.Made, post.ticket, post.reportAt = p.now, p.saves+1, p.now.Add(post.reportAfter())
	p.posts, p.unsaved = append(p.posts, post), true
	return post
}

// note takes the place of any earlier one of that exchange.
func (p *People) note(node radio.NodeID, exchange event.Exchange, kind Kind, line string) *Post {
	p.withdraw(func(post *Post) bool { return post.isNote() && post.Exchange == exchange })
	return p.add(&Post{Exchange: exchange, Kind: kind, From: node, Head: line, Copies: []Copy{{Node: node}}})
}

func (p *People) withdraw(matches func(*Post) bool) {
	p.posts = slices.DeleteFunc(p.posts, func(post *Post) bool {
		if !matches(post) {
			return false
		}
		p.giveUp(post)
		p.unsaved = true
		return true
	})
}

func (p *People) giveUp(post *Post) {
	for i := range post.Copies {
		if c := &post.Copies[i]; c.Outcome == "" {
			if c.Outcome, p.unsaved = event.Failed, true; c.handed && c.Node != "" {
				p.do(Withdraw{c.Node, post.Exchange})
			}
		}
	}
}

// twin is the latest post in which that person said the same.
func (p *People) twin(post *Post) *Post {
	for _, other := range slices.Backward(p.posts) {
		if other.Kind == post.Kind && other.From == post.From && other.Said == post.Said {
			return other
		}
	}
	return nil
}

func (p *People) fresh(post *Post) bool { return p.now.Sub(post.Made) < resendWindow }

// repeat tries a post again, and tells its sender once more how it stands.
func (p *People) repeat(post *Post) {
	post.Report = ""
	for i, c := range post.Copies {
		if post.Copies[i].retryAt = p.now; c.Outcome == "" && c.Node != "" {
			p.do(delivery.Hurry{Node: c.Node})
		}
	}
}

func (p *People) advance(post *Post) {
	if post.ticket > p.saved {
		return
	}
	if p.due(post.Made.Add(keptFor)) {
		p.giveUp(post)
	}
	// Not before it is saved, or a held answer would go first.
	if post.isAlarm() && !post.lifted && post.waits() {
		post.lifted = true
		p.do(delivery.LiftForAlert{Node: post.From})
		p.do(Locate{post.From})
	}
	for i := range post.Copies {
		p.hand(post, &post.Copies[i])
	}
	waits := post.waits()
	if line := p.report(post); line != post.Report && (!waits || p.due(post.reportAt)) {
		kind := urgentNote
		if post.Kind == told {
			kind = note
		}
		post.Report, post.reportAt = line, p.now.Add(post.reportAfter())
		p.note(post.From, post.Exchange, kind, line).Safety = post.Kind != told
	}
	if !waits && (post.isNote() || p.due(post.Made.Add(resendWindow))) {
		p.withdraw(func(other *Post) bool { return other == post })
	}
}

// hand gives a copy to the outbox or the host.
func (p *People) hand(post *Post, c *Copy) {
	switch {
	case c.Outcome != "" || c.handed:
	case c.Chat == "":
		head := post.Head
		if c.handed = true; post.isAlarm() {
			head = p.config.Bell + head
			p.do(delivery.LiftForAlert{Node: c.Node})
		}
		// Repeat keeps the outbox from cutting it anew to make room for its age.
		p.do(delivery.Text{
			Node: c.Node, Exchange: post.Exchange, Class: p.class(post, c.Node), About: event.BetweenPeople,
			Page: p.page(head, p.config.Label(post.From), post.Said), Made: post.Made, Kept: true, Repeat: true,
		})
	case !p.calling[c.Chat] && p.due(c.retryAt):
		text := words.Passed(post.Head, p.config.Label(post.From), post.Said)
		if !p.fresh(post) {
			text = words.Age(p.now.Sub(post.Made)) + text
		}
		c.handed, p.calling[c.Chat] = true, true
		p.do(Alert{post.Exchange, c.Chat, text})
	}
}

// page starts each part of a person's words with their name, so that none can pass for the gateway's.
func (p *People) page(head, name, said string) (page parts.Page) {
	const label = len("10/12 ")
	bytes := p.config.PartBytes()
	if whole := words.Passed(head, name, said); len(whole) <= bytes {
		return parts.Whole(whole)
	}
	cut := func(lead, text string) {
		for text != "" {
			piece := parts.Layout{Bytes: bytes - label - len(lead), Most: 8}.Split(text)
			for _, span := range piece.Spans {
				from := len(page.Text)
				page.Text += lead + piece.Text[span.From:span.To] + " "
				page.Spans = append(page.Spans, parts.Span{From: from, To: len(page.Text) - 1})
			}
			text = piece.Rest()
		}
	}
	cut("", head)
	cut(words.Says(name), said)
	page.RestAt = len(page.Text)
	return page
}

// report says who has a post and who has not. A note has none.
func (p *People) report(post *Post) string {
	if post.isNote() {
		return ""
	}
	by := map[event.Kind][]string{}
	for _, c := range post.Copies {
		by[c.Outcome] = append(by[c.Outcome], p.label(c))
	}
	reach := words.Reach{Has: by[event.Delivered], Unconfirmed: by[event.Unconfirmed], Trying: by[""], Failed: by[event.Failed]}
	switch post.Kind {
	case told:
		return words.TellReport(reach, post.Said)
	case sos:
		return reach.Report("SOS")
	case missed:
		return words.LineMissed + " " + reach.Report("Alert")
	}
	return words.LineSafe + " " + reach.Report("All-clear")
}

// label names a chat by its platform, and by its end too if there are two of that.
func (p *People) label(c Copy) string {
	if c.Chat == "" {
		return p.config.Label(c.Node) + "'s radio"
	}
	platform, _, _ := strings.Cut(c.Chat, ":")
	if slices.ContainsFunc(p.config.Chats, func(chat string) bool { return chat != c.Chat && strings.HasPrefix(chat, platform) }) {
		return platform + " " + strings.ToValidUTF8(c.Chat[max(len(c.Chat)-4, len(platform)):], "")
	}
	return platform
}

// copy finds one that is on its way.
func (p *People) copy(exchange event.Exchange, node radio.NodeID, chat string) *Copy {
	for _, post := range p.posts {
		for i, c := range post.Copies {
			if post.Exchange == exchange && c.Node == node && c.Chat == chat && c.handed && c.Outcome == "" {
				return &post.Copies[i]
			}
		}
	}
	return nil
}

func (p *People) noteOutcome(outcome delivery.Outcome) {
	ends := outcome.Kind == event.Delivered || outcome.Kind == event.Unconfirmed || outcome.Kind == event.Failed && outcome.Reason != event.Overtaken
	if c := p.copy(outcome.Exchange, outcome.Node, ""); c != nil && ends {
		c.Outcome, p.unsaved = outcome.Kind, true
	}
}

func (p *People) noteAlerted(alerted Alerted) {
	delete(p.calling, alerted.Chat)
	switch c := p.copy(alerted.Exchange, "", alerted.Chat); {
	case c == nil:
	case alerted.Delivered:
		c.Outcome, p.unsaved = event.Delivered, true
	default:
		c.handed, c.tries, c.retryAt = false, c.tries+1, p.now.Add(min(firstChatRetry<<min(c.tries, 8), longestChatRetry))
	}
}

func (p *People) noteSaved(saved Saved) {
	p.saved = max(p.saved, saved.Ticket)
	for _, post := range p.posts {
		if post.promises && post.ticket <= saved.Ticket {
			if post.promises = false; saved.Failed && post.isNote() {
				post.Head += " " + words.LineNotSaved
			} else if saved.Failed {
				p.say(Command{Node: post.From, Exchange: p.config.Exchange()}, words.LineNotSaved)
			}
		}
	}
}
